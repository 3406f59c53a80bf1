"""Simulates the sample motor book from known relativities. Run it to write the two files beside it."""

import gzip
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Floats = NDArray[np.float64]

SEED = 1
YEARS = range(2021, 2026)
POLICIES_PER_YEAR = 10_000

# Frequency: claims per policy year. The base is the risk at which every relativity is 1.
BASE_FREQUENCY = 0.21
FREQUENCY_BY_DRIVER_AGE = {18: 2.4, 25: 1.55, 35: 1.1, 45: 1.0, 60: 0.9, 70: 1.1, 85: 1.9}  # Log-linear in between.
FREQUENCY_BY_VEHICLE_GROUP = {"A": 0.8, "B": 1.0, "C": 1.15, "D": 1.3, "E": 1.55}
FREQUENCY_BY_REGION = {"Capital": 1.45, "Central": 1.0, "East": 0.85, "North": 0.7, "South": 1.2, "West": 0.95}
FREQUENCY_BY_COVER = {"Basic": 0.75, "Standard": 1.0, "Premier": 1.2}
FREQUENCY_PER_VEHICLE_YEAR = 0.975
FREQUENCY_PER_NO_CLAIMS_YEAR = 0.94
FREQUENCY_MILEAGE_POWER = 0.35
BASE_MILEAGE = 10_000
FREQUENCY_TREND = -0.04
# The one interaction: young drivers in powerful cars.
YOUNG_DRIVER_BELOW = 30
POWERFUL_GROUPS = ("D", "E")
YOUNG_AND_POWERFUL = 1.8
# Height, on the log scale, of the smooth pattern between the territories of a region.
TERRITORY_AMPLITUDE = 0.25
# Of each row's unseen Gamma multiplier, which makes counts negative binomial with this alpha.
OVERDISPERSION_ALPHA = 0.6
NOISE_FACTOR = "colour"

# Severity: every relativity scales every claim, large ones included.
SEVERITY_BY_VEHICLE_GROUP = {"A": 0.8, "B": 1.0, "C": 1.15, "D": 1.4, "E": 1.75}
SEVERITY_BY_COVER = {"Basic": 0.85, "Standard": 1.0, "Premier": 1.2}
SEVERITY_PER_VEHICLE_YEAR = 0.97
SEVERITY_TREND = 0.08


class Peril(NamedTuple):
    share: float
    mean: float
    gamma_shape: float


PERILS = {
    "Collision": Peril(0.62, 1_700, 1.8),
    "Glass": Peril(0.22, 400, 5.0),
    "Theft": Peril(0.07, 3_000, 1.5),
    "Injury": Peril(0.09, 4_000, 1.2),
}
# Some injury claims are drawn from a Pareto tail instead.
LARGE_SHARE_OF_INJURIES = 0.05
LARGE_LOSS_FROM = 25_000
LARGE_LOSS_PARETO_SHAPE = 2.5
_LARGE_LOSS_MEAN = LARGE_LOSS_FROM * LARGE_LOSS_PARETO_SHAPE / (LARGE_LOSS_PARETO_SHAPE - 1)
BASE_SEVERITY = sum(peril.share * peril.mean for peril in PERILS.values()) + (
    PERILS["Injury"].share * LARGE_SHARE_OF_INJURIES * (_LARGE_LOSS_MEAN - PERILS["Injury"].mean)
)

# The current tariff: too flat by age, out of date by region, and blind to mileage, territory and the interaction.
BASE_PREMIUM = 680
PREMIUM_BY_DRIVER_AGE = {18: 1.7, 25: 1.3, 35: 1.1, 45: 1.05, 60: 1.05, 85: 1.05}
PREMIUM_BY_VEHICLE_GROUP = {"A": 0.7, "B": 1.0, "C": 1.3, "D": 1.8, "E": 2.5}
PREMIUM_BY_REGION = {"Capital": 1.15, "Central": 1.0, "East": 0.9, "North": 1.0, "South": 1.2, "West": 0.95}
PREMIUM_BY_COVER = {"Basic": 0.65, "Standard": 1.0, "Premier": 1.45}
PREMIUM_PER_VEHICLE_YEAR = 0.95
PREMIUM_PER_NO_CLAIMS_YEAR = 0.93
PREMIUM_TREND = 0.03

# Lapses: a policy is cancelled in mid-term at random, or else leaves at renewal with these odds.
CANCELLATION_RATE = 0.07
BASE_LAPSE_ODDS = 0.13
LAPSE_ODDS_IF_YOUNG = 1.6
LAPSE_ODDS_AFTER_CLAIM = 1.5
LAPSE_ODDS_OVERPRICING_POWER = 0.8
FAIR_LOSS_RATIO = 0.7

_MAP_SEED = 2021  # Apart from SEED, so that every simulated book has the same true territories.
_MOST_NO_CLAIMS_YEARS = 9
_TERRITORIES_PER_REGION = 10
# Latitude and longitude of the centre, their spread, and the share of the book. The country is invented.
_REGIONS = {
    "Capital": (47.0, 3.2, 0.15, 0.18),
    "Central": (47.2, 1.9, 0.4, 0.26),
    "East": (47.4, 4.5, 0.45, 0.13),
    "North": (48.5, 2.6, 0.5, 0.14),
    "South": (45.9, 2.7, 0.45, 0.16),
    "West": (47.0, 0.4, 0.5, 0.13),
}
_COLOURS = {"Black": 0.24, "Blue": 0.17, "Green": 0.06, "Red": 0.12, "Silver": 0.22, "White": 0.19}
_POLICY_COLUMNS = [
    *("policy_id", "start_date", "end_date", "year", "exposure", "claim_count", "claim_amount", "current_premium"),
    *("lapsed", "driver_age", "no_claims_years", "vehicle_age", "vehicle_group", "annual_mileage", "cover"),
    *("region", "territory", "latitude", "longitude", "colour"),
]


def territories() -> pd.DataFrame:
    """Each territory's region, place, share of the book and frequency relativity, which averages 1 in each region."""
    random = np.random.default_rng([_MAP_SEED, 0])
    regions = []
    for region, (latitude, longitude, spread, share) in _REGIONS.items():
        north, east = random.uniform(-1.4 * spread, 1.4 * spread, (2, _TERRITORIES_PER_REGION))
        sizes = random.dirichlet(np.full(_TERRITORIES_PER_REGION, 4.0))
        latitudes, longitudes = (latitude + north).round(2), (longitude + east).round(2)
        pattern = np.exp(TERRITORY_AMPLITUDE * (np.sin(2.5 * latitudes) + np.cos(2.5 * longitudes)))
        place = {"region": region, "latitude": latitudes, "longitude": longitudes}
        regions.append(pd.DataFrame({**place, "share": share * sizes, "relativity": pattern / (sizes @ pattern)}))
    table = pd.concat(regions)
    return table.set_axis(pd.Index([f"T{number + 1:02}" for number in range(len(table))], name="territory"))


def age_curve(ages: pd.Series | Floats, knots: dict[int, float] = FREQUENCY_BY_DRIVER_AGE) -> Floats:
    return np.exp(np.interp(ages, list(knots), np.log(list(knots.values()))))


def is_young_and_powerful(policies: pd.DataFrame) -> pd.Series:
    return (policies["driver_age"] < YOUNG_DRIVER_BELOW) & policies["vehicle_group"].isin(POWERFUL_GROUPS)


def true_frequency(policies: pd.DataFrame) -> Floats:
    """Expected claims per policy year, for rows of the policy file."""
    return np.asarray(
        BASE_FREQUENCY
        * age_curve(policies["driver_age"])
        * _looked_up(policies["vehicle_group"], FREQUENCY_BY_VEHICLE_GROUP)
        * _looked_up(policies["region"], FREQUENCY_BY_REGION)
        * _looked_up(policies["territory"], territories()["relativity"].to_dict())
        * _looked_up(policies["cover"], FREQUENCY_BY_COVER)
        * FREQUENCY_PER_VEHICLE_YEAR ** policies["vehicle_age"]
        * FREQUENCY_PER_NO_CLAIMS_YEAR ** policies["no_claims_years"]
        * (policies["annual_mileage"] / BASE_MILEAGE) ** FREQUENCY_MILEAGE_POWER
        * np.where(is_young_and_powerful(policies), YOUNG_AND_POWERFUL, 1)
        * _trended(policies, FREQUENCY_TREND)
    )


def true_severity(policies: pd.DataFrame) -> Floats:
    """Expected cost of a claim, for rows of the policy file."""
    return np.asarray(
        BASE_SEVERITY
        * _looked_up(policies["vehicle_group"], SEVERITY_BY_VEHICLE_GROUP)
        * _looked_up(policies["cover"], SEVERITY_BY_COVER)
        * SEVERITY_PER_VEHICLE_YEAR ** policies["vehicle_age"]
        * _trended(policies, SEVERITY_TREND)
    )


def annual_premium(policies: pd.DataFrame) -> Floats:
    """The current tariff's price for a whole year."""
    return np.asarray(
        BASE_PREMIUM
        * age_curve(policies["driver_age"], PREMIUM_BY_DRIVER_AGE)
        * _looked_up(policies["vehicle_group"], PREMIUM_BY_VEHICLE_GROUP)
        * _looked_up(policies["region"], PREMIUM_BY_REGION)
        * _looked_up(policies["cover"], PREMIUM_BY_COVER)
        * PREMIUM_PER_VEHICLE_YEAR ** policies["vehicle_age"]
        * PREMIUM_PER_NO_CLAIMS_YEAR ** policies["no_claims_years"]
        * (1 + PREMIUM_TREND) ** (policies["year"] - YEARS[0])
    )


def simulate(seed: int = SEED) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The policy file and the claims file."""
    random = np.random.default_rng([seed, 1])
    years: list[pd.DataFrame] = []
    issued = 0
    for year in YEARS:
        renewals = [_renewed(years[-1], random)] if years else []
        wanted = POLICIES_PER_YEAR - sum(map(len, renewals))
        in_force = pd.concat([*renewals, _new_business(issued, wanted, year, random)], ignore_index=True)
        issued += wanted
        years.append(_with_experience(in_force, random))
    policies = pd.concat(years).sort_values(["policy_id", "year"], ignore_index=True)
    claims = _claims_of(policies, random)
    policies["claim_amount"] = claims.groupby("row")["amount"].sum().round(2).reindex(policies.index, fill_value=0)
    return policies[_POLICY_COLUMNS], claims.drop(columns="row")


def as_csv(table: pd.DataFrame) -> bytes:
    return table.to_csv(index=False, lineterminator="\n", float_format="%.10g").encode()


def write_files(folder: Path) -> None:
    for name, table in zip(("motor_policies", "motor_claims"), simulate(), strict=True):
        # No time stamp, so that an unchanged book gives unchanged bytes.
        (folder / f"{name}.csv.gz").write_bytes(gzip.compress(as_csv(table), mtime=0))


def _looked_up(levels: pd.Series, relativities: dict[str, float]) -> Floats:
    return levels.map(relativities).to_numpy(dtype=np.float64)


def _trended(policies: pd.DataFrame, trend: float) -> Floats:
    elapsed = pd.to_datetime(policies["start_date"]) - pd.Timestamp(YEARS[0], 1, 1)
    return np.asarray((1 + trend) ** (elapsed.dt.days / 365.25))


def _new_business(issued: int, count: int, year: int, random: np.random.Generator) -> pd.DataFrame:
    places = territories()
    place = places.iloc[random.choice(len(places), count, p=places["share"])].reset_index()
    in_capital = (place["region"] == "Capital").to_numpy()
    # New customers are younger than the book that they join, which keeps its mix steady as it ages.
    driver_age = (18 + 70 * random.beta(1.25 if issued else 1.5, np.where(in_capital, 2.9, 2.3))).astype(int)
    # Wealth is never seen. It is what ties newer, larger cars to wider cover and longer journeys.
    wealth = random.normal(size=count) + 0.4 * in_capital - np.abs(driver_age - 50) / 40 + 0.3
    vehicle_age = random.gamma(2.2, 3 * np.exp(-0.25 * wealth)).astype(int).clip(max=20)
    group = np.digitize(0.6 * wealth + random.normal(0, 0.8, count), [-0.9, 0, 0.65, 1.3])
    cover = np.digitize(0.3 * wealth - 0.1 * vehicle_age + random.normal(0, 0.8, count), [-1.3, 0.1])
    mileage = random.lognormal(9.25 + 0.12 * wealth - 0.3 * in_capital - 0.3 * (driver_age >= 68), 0.45)
    no_claims_years = np.minimum(driver_age - 18, random.geometric(0.14, count) - 1)
    return place[["region", "territory", "latitude", "longitude"]].assign(
        policy_id=[f"P{issued + number + 1:06}" for number in range(count)],
        start_date=pd.Timestamp(year, 1, 1) + pd.to_timedelta(random.integers(0, 365, count), unit="D"),
        year=year,
        driver_age=driver_age,
        no_claims_years=no_claims_years.clip(max=_MOST_NO_CLAIMS_YEARS),
        vehicle_age=vehicle_age,
        vehicle_group=np.array(list(FREQUENCY_BY_VEHICLE_GROUP))[group],
        annual_mileage=(np.round(mileage / 500) * 500).clip(1_000, 50_000).astype(int),
        cover=np.array(list(FREQUENCY_BY_COVER))[cover],
        colour=random.choice(list(_COLOURS), count, p=list(_COLOURS.values())),
    )


def _renewed(last_year: pd.DataFrame, random: np.random.Generator) -> pd.DataFrame:
    stayed = last_year[last_year["lapsed"] == 0]
    changes_car = random.random(len(stayed)) < 0.03 + 0.015 * stayed["vehicle_age"]
    step = np.where(stayed["claim_count"] > 0, -2 * stayed["claim_count"], 1)
    return stayed.assign(
        start_date=stayed["end_date"] + pd.Timedelta(days=1),
        year=stayed["year"] + 1,
        driver_age=stayed["driver_age"] + 1,
        vehicle_age=np.where(changes_car, random.integers(0, 5, len(stayed)), stayed["vehicle_age"] + 1),
        no_claims_years=(stayed["no_claims_years"] + step).clip(0, _MOST_NO_CLAIMS_YEARS),
    )


def _with_experience(policies: pd.DataFrame, random: np.random.Generator) -> pd.DataFrame:
    count, start = len(policies), policies["start_date"]
    term_days = (start + pd.DateOffset(years=1) - start).dt.days.to_numpy()
    cancelled = random.random(count) < CANCELLATION_RATE
    days = np.where(cancelled, random.integers(14, term_days), term_days)
    exposure = (days / term_days).round(4)
    frequency, premium = true_frequency(policies), annual_premium(policies)
    proneness = random.gamma(1 / OVERDISPERSION_ALPHA, OVERDISPERSION_ALPHA, count)
    claim_count = random.poisson(frequency * exposure * proneness)
    lapse_odds = (
        BASE_LAPSE_ODDS
        * np.where(policies["driver_age"] < YOUNG_DRIVER_BELOW, LAPSE_ODDS_IF_YOUNG, 1)
        * np.where(claim_count > 0, LAPSE_ODDS_AFTER_CLAIM, 1)
        * (premium * FAIR_LOSS_RATIO / (frequency * true_severity(policies))) ** LAPSE_ODDS_OVERPRICING_POWER
    )
    return policies.assign(
        end_date=start + pd.to_timedelta(days - 1, unit="D"),
        exposure=exposure,
        claim_count=claim_count,
        current_premium=(premium * exposure).round(2),
        lapsed=(cancelled | (random.random(count) < lapse_odds / (1 + lapse_odds))).astype(int),
    )


def _claims_of(policies: pd.DataFrame, random: np.random.Generator) -> pd.DataFrame:
    claimants = policies.loc[policies.index.repeat(policies["claim_count"])].reset_index(names="row")
    count = len(claimants)
    shares, means, shapes = np.array(list(PERILS.values())).T
    drawn = random.choice(len(PERILS), count, p=shares)
    peril = np.array(list(PERILS))[drawn]
    base_cost = np.where(
        (peril == "Injury") & (random.random(count) < LARGE_SHARE_OF_INJURIES),
        LARGE_LOSS_FROM * (1 + random.pareto(LARGE_LOSS_PARETO_SHAPE, count)),
        random.gamma(shapes[drawn], means[drawn] / shapes[drawn]),
    )
    days_covered = (claimants["end_date"] - claimants["start_date"]).dt.days + 1
    claims = claimants[["row", "policy_id"]].assign(
        loss_date=claimants["start_date"] + pd.to_timedelta(random.integers(0, days_covered), unit="D"),
        peril=peril,
        amount=(base_cost * true_severity(claimants) / BASE_SEVERITY).round(2).clip(min=1),
    )
    claims = claims.sort_values(["loss_date", "policy_id", "amount"], ignore_index=True)
    claims.insert(0, "claim_id", [f"C{number + 1:06}" for number in range(count)])
    return claims


if __name__ == "__main__":
    write_files(Path(__file__).parent)
