import numpy as np
import pandas as pd
import pytest

from app.data.dataset import Dataset
from app.data.role_proposal import propose_roles
from app.data.roles import Roles
from app.glm.fit import fit_model
from app.glm.predict import predict
from app.glm.proposal import propose
from app.glm.search.automatic import choose_terms
from app.glm.spec import ModelSpec
from sample_data.simulate import simulate, true_frequency
from tests.glm.books import TARGETS, book, table


def suggest(frame, target, split=None):
    return choose_terms(Dataset.of(frame, split=split), Roles(), ModelSpec(**target))


@pytest.mark.parametrize("seed", [11, 12])
def test_the_samples_truth_is_found_on_other_seeds(seed):
    policies = simulate(seed=seed)[0]
    data = Dataset.of(table(**policies))
    roles = propose_roles(data)
    default = propose(data, roles, "frequency").spec
    terms, choices = choose_terms(data, roles, default)
    verdicts = {choice.name: choice.verdict for choice in choices}
    assert verdicts["colour"] == "left_out"
    assert verdicts.keys() >= set(data.types)
    assert {term.title: term.kind for term in terms}["driver_age"] == "piecewise"
    assert [set(term.of) for term in terms if term.builds_on] == [{"driver_age from 30", "vehicle_group"}]

    def error(spec):
        return np.std(np.log(predict(fit_model(data, spec), data).rate / true_frequency(policies)))

    assert error(default.replace(terms=terms)) < error(default)


@pytest.mark.parametrize("family", ["poisson", "gamma", "tweedie"])
def test_noise_is_seldom_chosen_despite_overdispersion_and_large_losses(family):
    chosen = 0
    for seed in range(12):
        random, rows = np.random.default_rng(seed), 3000
        claims = random.poisson(random.gamma(0.2, 1.5, rows))
        noise = {f"number_{n}": random.integers(0, 60, rows) for n in range(3)}
        noise |= {f"text_{n}": random.choice(list("abcdefgh"), rows) for n in range(3)}
        frame = table(claims=claims, years=np.ones(rows), amount=claims * random.lognormal(6, 1.5, rows), **noise)
        target = TARGETS[family]
        chosen += len(suggest(frame[[target["response"], target["exposure"], *noise]], target)[0])
    assert chosen <= 3


def test_a_step_is_cut_where_it_is_and_equal_levels_are_grouped():
    random, rows = np.random.default_rng(0), 20_000
    age, zone = random.integers(18, 80, rows).astype(float), random.choice(list("abcd"), rows)
    claims = random.poisson(0.3 * np.where(age < 40, 2, 1) * np.where(np.isin(zone, ["a", "c"]), 1.5, 1))
    age[:50] = np.nan
    terms, _ = suggest(table(claims=claims, years=np.ones(rows), age=age, zone=zone), TARGETS["poisson"])
    assert terms[0].cuts == (40,)
    assert set() < set(terms[1].groups.values()) <= {("a", "c"), ("b", "d")}


def test_numbered_levels_are_grouped_only_with_their_neighbours():
    random, rows = np.random.default_rng(0), 20_000
    zone = random.choice(6, rows, p=[0.3, 0.2, 0.2, 0.2, 0.0995, 0.0005])
    claims = random.poisson(np.array([0.2, 0.2, 0.4, 0.2, 0.4, 0.4])[zone])
    frame = table(claims=claims, years=np.ones(rows), zone=[f"Zone {each + 1}" for each in zone])
    [term], _ = suggest(frame, TARGETS["poisson"])
    assert set(term.groups.values()) == {("Zone 1", "Zone 2"), ("Zone 5", "Zone 6")}


def test_a_first_model_prices_no_level_from_a_claim_or_two():
    rows = np.arange(3000)
    doors, fuel = (
        np.where(rows < 9, 7, 2 + rows % 3),
        np.where(rows % 500, np.where(rows % 3, "Petrol", "Diesel"), "Gas"),
    )
    data = Dataset.of(table(claims=(rows % 7 == 0) * 1, doors=doors, fuel=fuel))
    terms = propose(data, Roles(claim_count="claims"), "frequency").spec.terms
    assert [list(term.groups.values()) for term in terms] == [[("4", "7")], [("Gas", "Petrol")]]


def test_a_first_model_of_a_wide_book_leaves_out_noise_and_repeats():
    random, rows = np.random.default_rng(1), 8000
    noise = {f"text_{n}": random.choice(list("abcdefgh"), rows) for n in range(12)}
    second = random.choice(["none", "old", "young"], rows)
    claims = random.poisson(np.select([second == "none", second == "old"], [0.1, 0.5], 0.7))
    data = Dataset.of(table(claims=claims, has_second=np.where(second == "none", "no", "yes"), second=second, **noise))
    proposal = propose(data, Roles(claim_count="claims"), "frequency")
    chosen = [term.title for term in proposal.spec.terms]
    assert chosen[0] == "second"
    assert len(chosen) <= 3
    assert proposal.candidates[0].reason == "The chosen terms already hold it."


def test_a_first_severity_model_keeps_what_matters_and_gives_reasons():
    random, rows = np.random.default_rng(0), 3000
    noise = {f"number_{n}": random.integers(0, 60, rows) for n in range(4)}
    cover = random.choice(["Basic", "Full"], rows)
    amount = random.lognormal(6, 1, rows) * np.where(cover == "Full", 1.5, 1)
    data = Dataset.of(table(claims=np.ones(rows), amount=amount, cover=cover, **noise))
    proposal = propose(data, Roles(claim_count="claims", claim_amount="amount"), "severity")
    assert [term.title for term in proposal.spec.terms] == ["cover"]
    assert [each.reason.count("(p ") for each in proposal.candidates] == [1] * 5


@pytest.mark.parametrize("amounts", [[100], [100] * 40, [100, 250, 0, -5], list(range(1, 9))])
def test_severity_is_proposed_whatever_the_claims(amounts):
    rows = np.arange(len(amounts))
    data = Dataset.of(table(claims=rows * 0 + 1, amount=amounts, long_term=rows % 2, age=rows * 7 % 11))
    assert propose(data, Roles(claim_count="claims", claim_amount="amount"), "severity").spec.terms == ()


def test_held_out_claims_change_nothing():
    frame = book(4000).drop(columns="amount").assign(part=["training", "training", "validation", "test"] * 1000)
    changed = frame.assign(claims=frame.claims.where(frame.part == "training", 9 * (frame.prior == 2)))
    first, second = (suggest(each, TARGETS["poisson"], "part") for each in (frame, changed))
    assert first[0]
    assert first == second


@pytest.mark.parametrize("rows", [15, 300])
@pytest.mark.parametrize("family", list(TARGETS))
def test_a_thin_and_awkward_book_gives_a_model_that_rates_its_rows(family, rows):
    frame = book(rows, seed=3).assign(constant=1.0, empty=np.nan, copy=lambda each: each.zone)
    frame["gappy"] = frame.value.where(frame.age > 40)
    frame = frame.drop(columns={"amount", "claims"} - set(TARGETS[family].values()))
    terms, _ = suggest(frame, TARGETS[family])
    data = Dataset.of(frame)
    assert pd.notna(predict(fit_model(data, ModelSpec(**TARGETS[family], terms=terms)), data).rate).all()
