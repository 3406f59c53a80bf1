import numpy as np
import pandas as pd
import pytest

from app.data import sampling
from app.data.candidates import unfit_as_factors
from app.data.dataset import Dataset
from app.data.role_proposal import propose_roles
from app.data.roles import Roles, check_roles
from app.errors import InvalidInput

ROWS = 3000
ROLES = Roles(
    exposure="exposure",
    claim_count="claim_count",
    claim_amount="claim_amount",
    premium="premium",
    date="date",
    policy_id="policy_id",
)


@pytest.fixture
def book():
    random = np.random.default_rng(1)
    exposure = np.minimum(random.uniform(0.05, 1.5, ROWS), 1)
    claims = random.poisson(0.3 * exposure).astype(float)
    return pd.DataFrame(
        {
            "exposure": exposure,
            "claim_count": claims,
            "claim_amount": claims * random.lognormal(7, 1, ROWS),
            "premium": random.lognormal(6, 0.3, ROWS),
            "date": pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(0, 365, ROWS), unit="D"),
            "policy_id": [f"P{row}" for row in range(ROWS)],
            "age": random.integers(18, 80, ROWS).astype(float),
            "area": random.choice(list("ABC"), ROWS),
        }
    )


def proposed(frame):
    return propose_roles(Dataset.of(frame))


def unfit(frame, roles=ROLES, split=None):
    reasons = unfit_as_factors(Dataset.of(frame, split=split), roles)
    return {name: reason for name, reason in reasons.items() if name not in roles.assigned().values()}


def unrelated_counts():
    return np.random.default_rng(2).poisson(0.3, ROWS).astype(float)


@pytest.mark.parametrize(
    ("changes", "field", "words"),
    [
        ({"exposure": "exposur"}, "exposure", "Did you mean 'exposure'"),
        ({"claim_count": "area"}, "claim_count", "text column"),
        ({"date": "age"}, "date", "number column"),
        ({"date": None, "policy_id": "date"}, "policy_id", "date column"),
        ({"premium": "claim_amount"}, "premium", "both the claim amount and the premium"),
    ],
)
def test_an_impossible_role_is_refused_under_its_name(book, changes, field, words):
    check_roles(ROLES, Dataset.of(book))
    with pytest.raises(InvalidInput, match=words) as refusal:
        check_roles(ROLES.replace(**changes), Dataset.of(book))
    assert refusal.value.field == field


@pytest.mark.parametrize(
    "names",
    [
        "Exposure,ClaimNb,ClaimAmount,PremTot,StartDate,IDpol",
        "EARNED_EXPOSURE,NUM_CLAIMS,INCURRED,EARNED_PREMIUM,EFF_DT,POLICY_NO",
        "policy years,No. of claims,Total losses (£),Premium,Inception,Policy number",
        "expo,nclaims,claimcst0,prem,month,id",
        "Exposition,nb_sinistres,Coût des sinistres,Prime acquise,date_effet,num_contrat",
        "Jahreseinheiten,Schadenanzahl,Schadenhöhe,Prämie,Vertragsbeginn,Vertragsnummer",
        "blootstelling,aantal_schades,schadebedrag,premie,ingangsdatum,polisnummer",
        "duration,antskad,skadkost,premie,startdatum,försäkringsnummer",
        "exposición,num_siniestros,importe_siniestros,prima,fecha_inicio,póliza",
        "esposizione,numero sinistri,costo sinistri,premio,data decorrenza,polizza",
    ],
)
def test_roles_are_found_in_any_language_and_spelling(book, names):
    expected = dict(zip(Roles.model_fields, names.split(","), strict=True))
    assert proposed(book.rename(columns=expected)).assigned() == expected


def test_a_claim_flag_is_not_the_count(book):
    book["claim"] = (book["claim_count"] > 0).astype(float)
    assert proposed(book.rename(columns={"claim_count": "claims"})).claim_count == "claims"
    assert proposed(book.drop(columns="claim_count")).claim_count is None


@pytest.mark.parametrize("name", ["prior_claims", "claim_count_5y", "no_claims", "claim_free_years", "claims"])
def test_claims_history_is_a_factor_and_not_the_count(book, name):
    book = book.drop(columns="claim_count").assign(**{name: unrelated_counts()})
    roles = proposed(book)
    assert (roles.claim_count, roles.claim_amount) == (None, "claim_amount")
    assert unfit(book, roles) == {}


def test_a_vague_amount_must_fall_on_the_rows_with_claims(book):
    assert proposed(book.rename(columns={"claim_amount": "cost_eur"})).claim_amount == "cost_eur"
    loans = book.drop(columns="claim_amount").assign(amount=book["premium"] * 50)
    assert proposed(loans) == ROLES.replace(claim_amount=None)


def test_claims_that_are_money_are_the_amount(book):
    roles = proposed(book.drop(columns="claim_count").rename(columns={"claim_amount": "claims"}))
    assert (roles.claim_count, roles.claim_amount) == (None, "claims")


def test_perils_are_not_chosen_between(book):
    book = book.assign(claims_fire=book["claim_count"], claims_theft=book["claim_count"] * 2)
    assert proposed(book).claim_count == "claim_count"
    assert proposed(book.drop(columns="claim_count")).claim_count is None


@pytest.mark.parametrize("name", ["pol_duration", "years", "vehicle_years"])
@pytest.mark.parametrize("fraction", [0, 0.37])
def test_time_as_a_customer_is_not_exposure(book, name, fraction):
    assert proposed(book.drop(columns="exposure").assign(**{name: book["age"] - 17 + fraction})).exposure is None


def test_the_size_of_a_group_is_its_exposure():
    cells = pd.DataFrame({"Holders": [200.0, 950, 40, 3100, 610], "Claims": [31.0, 120, 9, 350, 88]})
    assert proposed(cells) == Roles(exposure="Holders", claim_count="Claims")


def test_lookalikes_get_no_role(book):
    lookalikes = book[["age"]].assign(
        birth_date=book["date"],
        pure_premium=book["premium"],
        log_exposure=np.log(book["exposure"]),
        policy=book["area"],
        business=unrelated_counts(),
        exposure="high",
    )
    assert proposed(lookalikes) == Roles()


@pytest.mark.parametrize("rows", [0, 1, 2])
def test_tiny_and_empty_columns_are_judged_without_error(book, rows):
    frame = book.head(rows).assign(claims=np.nan, loss=np.nan)
    roles = proposed(frame)
    check_roles(roles, Dataset.of(frame))
    assert "claims" in unfit(frame, roles)


def test_leaks_are_found_by_their_values(book):
    amount, claimed = book["claim_amount"], book["claim_count"] > 0
    leaks = {
        "a": claimed.astype(float),
        "b": amount / book["claim_count"],
        "c": amount.clip(upper=500),
        "d": (amount - 8000).clip(lower=0),
        "e": book["area"].where(claimed),
        "f": book["area"].where(claimed, "none").astype("category"),
        "g": book["date"].where(claimed),
        "h": (book["exposure"] * 365).round(),
        "i": book["premium"] * 1.2,
    }
    assert list(unfit(book.assign(**leaks))) == list(leaks)


def test_copies_are_found_where_every_row_has_claims(book):
    claims = book[book["claim_count"] > 0]
    amount = claims["claim_amount"]
    copies = {"a": amount.clip(upper=amount.median()), "b": np.log(amount), "c": amount / claims["claim_count"]}
    assert list(unfit(claims.assign(**copies))) == list(copies)


def test_ids_constants_the_split_and_later_outcomes_are_unfit(book):
    others = {
        "x": np.arange(ROWS, dtype=float),
        "plate": book["policy_id"] + "X",
        "id_vehicle": book["area"],
        "country": "BE",
        "part": np.where(book["age"] % 2, "training", "validation"),
        "Lapsed": book["age"] % 2,
        "market_premium": book["premium"].to_numpy()[::-1],
        "end_date": book["date"],
    }
    assert list(unfit(book.assign(**others), split="part")) == list(others)


def test_real_factors_stay_however_strong(book):
    random = np.random.default_rng(3)
    factors = {
        "bonus_malus": 50 + 20 * book["claim_count"] + random.integers(0, 60, ROWS),
        "convicted": (random.random(ROWS) < np.where(book["claim_count"] > 0, 0.1, 0.01)).astype(float),
        "sum_insured": random.lognormal(12, 1, ROWS).round(),
        "region_id": book["age"] // 10,
        "postcode": random.integers(1000, 1600, ROWS).astype(str),
        "premium_frequency": random.choice([1.0, 4, 12], ROWS),
        "previously_lapsed": book["age"] % 2,
    }
    assert unfit(book.assign(**factors)) == {}


def test_a_long_file_is_judged_on_a_sample_that_cannot_hide_a_rare_level(book, monkeypatch):
    monkeypatch.setattr(sampling, "MOST_ROWS", 300)
    book = book.assign(flag=(book["claim_count"] > 0).astype(float), rare=(book.index == 7).astype(float))
    assert sampling.sample_of(Dataset.of(book)).rows == 300
    assert proposed(book) == ROLES
    assert list(unfit(book)) == ["flag"]
