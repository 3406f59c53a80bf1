"""Times a Poisson fit through REST against glum in process, both with standard errors. Run `make benchmark`."""

import argparse
import math
import os
import re
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import NamedTuple

import httpx2
import numpy as np
import pandas as pd
from glum import GeneralizedLinearRegressor, PoissonDistribution
from threadpoolctl import threadpool_limits

from benchmarks.books import FACTORS, NUMERIC, frequency_book

REPEATS = 3
DEVIANCE_TOLERANCE = 1e-7
SPEC = {
    "family": "poisson",
    "response": "claim_count",
    "exposure": "exposure",
    "terms": [*({"column": name, "kind": "factor"} for name in FACTORS), {"column": NUMERIC, "kind": "linear"}],
}


class Timing(NamedTuple):
    seconds: float
    deviance: float


@contextmanager
def running_server() -> Iterator[httpx2.Client]:
    command = [sys.executable, "-c", "from app.cli.main import cli; cli()", "serve", "--no-browser"]
    with TemporaryDirectory() as folder:
        options = ["--host", "127.0.0.1", "--port", "0", "--data-dir", folder]
        with subprocess.Popen([*command, *options], stdout=subprocess.PIPE, text=True) as server:
            try:
                address = server.stdout and re.search(r"http://\S+", server.stdout.readline())
                if not address:
                    sys.exit("The server did not start.")
                with httpx2.Client(base_url=f"{address[0]}/api/v1", timeout=300, trust_env=False) as client:
                    yield client
            finally:
                server.terminate()


def time_ratecraft(client: httpx2.Client, book: pd.DataFrame, seed: int) -> Timing:
    """The first fit on a new upload. The rows are shuffled, so that no cache can know the file by its content."""
    file = book.sample(frac=1, random_state=seed).to_parquet(index=False)
    dataset = client.post("/datasets", files={"file": ("book.parquet", file)}).raise_for_status().json()
    start = perf_counter()
    model = client.post("/models", json={**SPEC, "dataset": dataset["id"]}).raise_for_status().json()
    return Timing(perf_counter() - start, model["fit"]["deviance"])


def time_glum(book: pd.DataFrame, threads: int) -> Timing:
    """The limit is for BLAS alone: glum's own OpenMP kernels keep every core."""
    columns, claims = book[[*FACTORS, NUMERIC]], book["claim_count"].to_numpy(float)
    offset = np.log(book["exposure"].to_numpy())
    model = GeneralizedLinearRegressor(
        family="poisson", alpha=0, drop_first=True, robust=False, expected_information=True
    )
    with threadpool_limits(threads, user_api="blas"):
        start = perf_counter()
        model.fit(columns, claims, offset=offset, store_covariance_matrix=True)
        seconds = perf_counter() - start
    return Timing(seconds, PoissonDistribution().deviance(claims, model.predict(columns, offset=offset)))


def report(name: str, timings: list[Timing]) -> float:
    seconds = median(timing.seconds for timing in timings)
    runs = ", ".join(f"{timing.seconds:.3f}" for timing in timings)
    print(f"{name:<30} {seconds:7.3f} s  ({runs})  deviance {timings[0].deviance:.6f}")
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    book = frequency_book(parser.parse_args().rows)
    print(f"{len(book):,} rows, {len(FACTORS)} factors and one number; {os.cpu_count()} cores; median of {REPEATS}")

    ours: list[Timing] = []
    theirs: dict[int, list[Timing]] = {1: [], 2: []}
    with running_server() as client:
        # In turns, so that other load on the machine falls on both alike.
        for seed in range(REPEATS):
            ours.append(time_ratecraft(client, book, seed))
            for threads, timings in theirs.items():
                timings.append(time_glum(book, threads))

    seconds = report("Ratecraft, through REST", ours)
    best = min(report(f"glum {version('glum')}, BLAS threads: {count}", runs) for count, runs in theirs.items())
    deviances = [timing.deviance for timings in (ours, *theirs.values()) for timing in timings]
    if not all(math.isclose(deviance, deviances[0], rel_tol=DEVIANCE_TOLERANCE) for deviance in deviances):
        sys.exit(f"The deviances differ, so the times are not comparable: {deviances}")
    print(f"The deviances agree. Ratecraft is {best / seconds:.1f} times as fast as glum at its best.")


if __name__ == "__main__":
    main()
