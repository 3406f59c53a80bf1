"""A new fit with standard errors through REST, against each peer in its own process, on books of several shapes."""

import json
import math
import sys
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.books import FACTORS, FREQUENCY, NUMERIC, PURE_PREMIUM, SCORES, SEVERITY, USUAL_TERMS, full_book, terms
from benchmarks.measuring import Run, peak_gigabytes, timed
from benchmarks.running import by_peers, running_server

DEVIANCE_TOLERANCE = 1e-6
# Stock statsmodels needs about 100 bytes for each cell of the dense matrix.
MOST_DENSE_CELLS = 3e7
_FEW = terms("factor", *FACTORS[:6])
_SPLINES = [
    *terms("spline", "driver_age", knots=[18, 25, 35, 50, 70, 89]),
    *terms("spline", NUMERIC, knots=[0.01, 0.7, 1, 1.5, 30]),
]
_CROSSED = [{"kind": "interaction", "of": FACTORS[pair : pair + 2]} for pair in (4, 7)]
SHAPES: list[tuple[str, int, dict[str, Any]]] = [
    ("Poisson, 13 factors and a number", 1_000_000, FREQUENCY | {"terms": USUAL_TERMS}),
    ("Tweedie, the same", 1_000_000, PURE_PREMIUM | {"terms": USUAL_TERMS}),
    ("Gamma, the same, on rows with claims", 1_000_000, SEVERITY | {"terms": USUAL_TERMS}),
    ("Poisson, 6 small factors", 1_000_000, FREQUENCY | {"terms": _FEW}),
    ("Poisson, 6 factors and 2 splines", 1_000_000, FREQUENCY | {"terms": _FEW + _SPLINES}),
    (
        "Poisson, 9 factors and 2 interactions",
        1_000_000,
        FREQUENCY | {"terms": terms("factor", *FACTORS[:9]) + _CROSSED},
    ),
    ("Poisson, 8 dense numbers", 1_000_000, FREQUENCY | {"terms": terms("linear", NUMERIC, *SCORES)}),
    ("Poisson, 13 factors and a number", 100_000, FREQUENCY | {"terms": USUAL_TERMS}),
    ("Poisson, 6 small factors", 100_000, FREQUENCY | {"terms": _FEW}),
    ("Poisson, 6 small factors", 10_000, FREQUENCY | {"terms": _FEW}),
]


def run_ratecraft(file: Path, spec: dict[str, Any], repeats: int) -> tuple[Run, dict[str, Any]]:
    """Each timing is the first fit on a new upload, so that nothing from an earlier fit can help."""
    with running_server() as server:
        times, gigabytes = [], math.nan
        for repeat in range(repeats):
            dataset = server.upload(file)
            seconds, model = timed(server.fit, dataset, spec)
            times.append(seconds)
            gigabytes = gigabytes if repeat else peak_gigabytes(server.process_id)
            server.call("DELETE", f"/datasets/{dataset}?cascade=true")
    return Run(min(times), model["fit"]["deviance"], gigabytes), model["fit"]


def compare(name: str, file: Path, spec: dict[str, Any], repeats: int) -> bool:
    ours, fit = run_ratecraft(file, spec, repeats)
    cells = fit["rows"] * fit["parameters"]
    # rustystats also builds the dense matrix.
    names = ["glum", *["rustystats"] * (cells <= 5 * MOST_DENSE_CELLS), *["statsmodels"] * (cells <= MOST_DENSE_CELLS)]
    tries = {peer: repeats if peer == "glum" or cells <= 5e6 else 1 for peer in names}
    peers = {peer: Run(*by_peers("fit", peer, file.resolve(), spec, tries[peer])) for peer in names}
    # Before the peers and after, since a machine's speed drifts and their turn is much the longer.
    ours = min(ours, run_ratecraft(file, spec, repeats)[0])
    print(f"{name}: {fit['rows']:,} rows, {fit['parameters']} parameters")
    agree = {peer: math.isclose(run.deviance, ours.deviance, rel_tol=DEVIANCE_TOLERANCE) for peer, run in peers.items()}
    for peer, run in {"ratecraft": ours, **peers}.items():
        verdict = "" if agree.get(peer, True) else f"  DEVIANCE {run.deviance:.6f} against {ours.deviance:.6f}"
        print(
            f"  {peer:12}{run.seconds:8.3f} s{run.seconds / ours.seconds:7.1f} ×{run.gigabytes:7.2f} GB{verdict}",
            flush=True,
        )
    return all(agree.values())


def main(books: Sequence[Sequence[str]], only: str, repeats: int) -> None:
    agree = [compare(Path(file).name, Path(file), json.loads(Path(spec).read_text()), repeats) for file, spec in books]
    with TemporaryDirectory() as folder:
        for name, rows, spec in SHAPES:
            if only in name:
                used = {spec["response"], spec["exposure"], *(term.get("column") for term in spec["terms"])}
                book, file = full_book(rows), Path(folder, "book.parquet")
                book[[column for column in book if column in used]].to_parquet(file)
                agree.append(compare(name, file, spec, repeats))
    if not all(agree):
        sys.exit("Some deviances differ, so those times are not comparable.")
