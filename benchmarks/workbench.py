"""The work that follows a fit, on a million rows, in units of one glum fit; and quotes, alone and under load."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median, quantiles
from tempfile import TemporaryDirectory
from threading import Event
from typing import Any

import pandas as pd

from benchmarks.books import FACTORS, FREQUENCY, NUMERIC, PURE_PREMIUM, USUAL_TERMS, full_book
from benchmarks.measuring import Run, timed
from benchmarks.running import Server, by_peers, running_server

_REPEATS = 3
_EDITS: list[dict[str, Any]] = [
    {"kind": "group", "term": FACTORS[9], "levels": ["L001", "L002", "L003"]},
    {"kind": "drop_term", "term": FACTORS[3]},
    {"kind": "add_term", "term": {"kind": "bands", "column": "driver_age", "cuts": [25, 40, 60]}},
    {"kind": "change_term", "term": "driver_age", "changes": {"cuts": [23, 40, 60]}},
    {"kind": "set_base", "term": FACTORS[5], "levels": ["L000"]},
]


def main() -> None:
    book = full_book(1_000_000)
    with TemporaryDirectory() as folder:
        book.to_parquet(file := Path(folder, "book.parquet"))
        with running_server() as server:
            refits = [_refit_times(server, file) for _ in range(_REPEATS)]
            glum = Run(*by_peers("fit", "glum", file, FREQUENCY | {"terms": USUAL_TERMS}, _REPEATS)).seconds
            refits += [_refit_times(server, file) for _ in range(_REPEATS)]
            _report(server, server.upload(file), book, glum, median(map(min, zip(*refits, strict=True))))


def _refit_times(server: Server, file: Path) -> list[float]:
    """On a new upload, so that nothing from an earlier turn can help."""
    dataset = server.upload(file)
    model, times = server.fit(dataset, FREQUENCY | {"terms": USUAL_TERMS}), []
    for edit in _EDITS:
        seconds, model = timed(server.call, "POST", f"/models/{model['id']}/edits", json=edit)
        times.append(seconds)
    server.call("DELETE", f"/datasets/{dataset}?cascade=true")
    return times


def _report(server: Server, dataset: str, book: pd.DataFrame, glum: float, refit: float) -> None:
    def show(work: str, seconds: float) -> None:
        print(f"  {work:44}{seconds:8.3f} s{seconds / glum:7.3f} glum fits", flush=True)

    print(f"A million rows, where glum's fit takes {glum:.2f} s")
    frequency, tweedie = (
        server.fit(dataset, target | {"terms": USUAL_TERMS})["id"] for target in (FREQUENCY, PURE_PREMIUM)
    )
    show(f"Refit after an edit (median of {len(_EDITS)} kinds)", refit)
    show("Sequential and drop-one tables", timed(server.call, "GET", f"/models/{frequency}/deviance")[0])
    show("Tweedie AIC, with the other key figures", timed(server.call, "GET", f"/models/{tweedie}/figures")[0])
    show("Tweedie power profile", timed(server.call, "GET", f"/models/{tweedie}/tweedie-power")[0])
    plan = server.call("POST", "/plans", json={"models": [tweedie]})["id"]
    show("Rating the book, with the plan's totals", timed(server.call, "GET", f"/plans/{plan}/totals")[0])

    rows = book[[*FACTORS, NUMERIC]].head(300).to_dict("records")

    def latencies(when: str) -> None:
        quotes = [timed(server.call, "POST", f"/plans/{plan}/quote", json={"rows": [row]})[0] for row in rows]
        pages = [timed(server.client.get, f"/models/{frequency}/relativities")[0] for _ in range(20)]
        for name, times in (("A quote", quotes), ("A page seen before", pages)):
            label, usual, slow = f"{name}, {when}", median(times), quantiles(times, n=20)[-1]
            print(f"  {label:44}{1000 * usual:8.1f} ms; 95% within {1000 * slow:.1f} ms")

    server.client.get(f"/models/{frequency}/relativities")
    latencies("alone")
    stop = Event()

    def keep_fitting() -> None:
        for _ in range(200):
            if not stop.is_set():
                server.fit(dataset, PURE_PREMIUM | {"terms": USUAL_TERMS})

    with ThreadPoolExecutor(2) as pool:
        fits = [pool.submit(keep_fitting) for _ in range(2)]
        try:
            latencies("while two fits run")
        finally:
            stop.set()
        for fit in fits:
            fit.result()
