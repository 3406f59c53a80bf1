"""On a cluster of two worker processes on loopback."""

import os
import socket
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from distributed import LocalCluster

from app import cluster, progress
from app.data.dataset import Dataset
from app.data.preparation.scoring import ScoringSteps
from app.errors import Conflict, FitFailed
from app.glm.cross_validation import cross_validate, refitter
from app.glm.fit import fit_model
from app.glm.observations import observe
from app.glm.penalties.path import cross_validated_path
from app.glm.search.stepwise import held_out_deviance, stepwise
from app.glm.spec import ModelSpec
from app.services import scoring
from app.settings import Limits
from app.stats.gini_bootstrap import gini_replicates
from app.stats.ranking import Ranking
from tests.policies import FREQUENCY, policies


@pytest.fixture(scope="module")
def address():
    with LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        scheduler_port=0,
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        memory_limit=0,
    ) as local:
        yield local.scheduler_address


@pytest.fixture(autouse=True)
def _back_to_this_machine():
    yield
    cluster.use(Limits())


def test_results_are_those_of_one_machine(address, tmp_path, monkeypatch):
    book, spec = policies(), ModelSpec(**FREQUENCY, filter=[{"column": "age", "op": ">", "value": 20}])
    # With an id, as if stored, it cannot be sent unless detached.
    dataset = Dataset.of(book.astype({"age": float, "claim_count": float}), id="spread")
    model, rows = fit_model(dataset, spec), observe(dataset, spec, spec.fitted_parts)
    folds, start = np.arange(rows.rows) % 2, fit_model(dataset, spec.replace(terms=spec.terms[:1]))
    book = book.astype({"value": object})
    book.loc[2500, "value"], book.loc[1200, "area"] = "much", "Moon"
    book.to_csv(tmp_path / "book.csv", index=False)

    def score():
        return scoring.score_file(scoring.rater_of(model, ScoringSteps()), tmp_path / "book.csv").frame

    def results():
        path = cross_validated_path(rows, model.distribution, model.terms, folds, 1, 4)
        trail = stepwise(start, rows, spec.terms[1:], "forward", held_out_deviance(folds))
        rankings = [Ranking.by(rows.data.numbers(name), rows.weight) for name in ("age", "value")]
        return (
            cross_validate(rows, folds, refitter(model)),
            path.held_out.tolist(),
            [(step.term, step.value, step.model.coefficients) for step in trail.steps + trail.declined],
            np.array(gini_replicates(rankings, rows.actual, rows.weight)).tolist(),
        )

    here, scored = results(), score()
    assert "cannot be read" in scored.error[2500]
    cluster.use(Limits(scheduler=address))
    monkeypatch.setattr(scoring, "BATCH_ROWS", 1000)
    assert results() == here
    # A batch of another size adds up its terms in another order.
    pd.testing.assert_frame_equal(score(), scored, rtol=1e-14, atol=0)


@pytest.mark.parametrize("is_remote", [False, True])
def test_errors_and_cancellation(address, is_remote):
    cluster.use(Limits(scheduler=address if is_remote else ""))

    def fail(_, item):
        raise FitFailed(f"Fold {item}.", "Group.", field="terms")

    def cancel(fraction, doing):
        if fraction > 0:
            raise progress.Cancelled

    with pytest.raises(FitFailed) as caught:
        cluster.spread(fail, None, [1, 2], "Failing")
    assert (caught.value.cause, caught.value.field) == ("Fold 1.", "terms")
    token = progress.listener.set(cancel)
    with pytest.raises(progress.Cancelled):
        cluster.spread(lambda pause, _: time.sleep(pause), 0.1, range(100), "Sleeping")
    progress.listener.reset(token)


def test_a_killed_worker_loses_nothing(address, tmp_path):
    def square(mark: Path, item):
        if item == 5 and not mark.exists():
            mark.touch()
            os._exit(1)
        return item**2

    cluster.use(Limits(scheduler=address))
    assert cluster.spread(square, tmp_path / "killed", range(10), "Squaring") == [item**2 for item in range(10)]
    assert (tmp_path / "killed").exists()


def test_a_scheduler_that_does_not_answer_is_refused(monkeypatch):
    monkeypatch.setattr(cluster, "SECONDS_TO_CONNECT", 0.3)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        cluster.use(Limits(scheduler=f"tcp://127.0.0.1:{reserved.getsockname()[1]}"))
        with pytest.raises(Conflict, match="cannot be reached"):
            cluster.spread(pow, 2, [1, 2], "Working")
