"""A CSV file's way to a dataset that is ready to fit, against plain pandas.read_csv."""

import gc
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

from app.cli.process import keep_freed_memory
from app.services.reading import receive_file
from app.services.workspace import Workspace
from app.settings import Settings
from benchmarks.books import NUMERIC, frequency_book
from benchmarks.measuring import peak_gigabytes
from benchmarks.running import in_fresh_process


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float


def write_extract(path: Path, rows: int) -> None:
    """Twenty columns: an id, two dates, ten factors and seven numbers."""
    random = np.random.default_rng(1)
    book = frequency_book(rows).iloc[:, 3:]
    start = np.datetime64("2019-01-01") + random.integers(0, 1826, rows).astype("timedelta64[D]")
    columns = {
        "policy_id": np.strings.add("P", (10_000_000 + random.permutation(rows)).astype("U8")),
        "start_date": start,
        "end_date": start + (365 * book["exposure"].to_numpy()).astype("timedelta64[D]"),
        **book,
        NUMERIC: (15_000 * book[NUMERIC]).round(),
        "exposure": book["exposure"].round(6),
        "driver_age": random.integers(18, 90, rows),
        "bonus_malus": random.integers(50, 200, rows),
        "premium": random.lognormal(6, 0.5, rows).round(2),
        "claim_amount": (book["claim_count"] * random.lognormal(7, 1, rows)).round(2),
    }
    csv.write_csv(pa.table(columns), path, csv.WriteOptions(quoting_style="none"))


def by_pandas(path: Path) -> Cost:
    return _cost_of(lambda: pd.read_csv(path))


def by_ratecraft(path: Path) -> Cost:
    keep_freed_memory()
    with TemporaryDirectory() as folder, path.open("rb") as file:
        workspace = Workspace(Settings(data_dir=Path(folder)))
        return _cost_of(lambda: receive_file(workspace, file, path.name)())


def _cost_of(work: Callable[[], object]) -> Cost:
    # As in the server, what was loaded is left out of garbage collection.
    gc.freeze()
    before = peak_gigabytes()
    start, cpu_start = time.perf_counter(), time.process_time()
    work()
    return Cost(time.perf_counter() - start, time.process_time() - cpu_start, 1000 * (peak_gigabytes() - before))


def main(repeats: int, rows: int = 5_000_000) -> None:
    costs = []
    with TemporaryDirectory() as folder:
        path = Path(folder, "extract.csv")
        for size in (rows // 10, rows):
            in_fresh_process(write_extract, path, size)
            # By turns, so that both meet the same state of the machine.
            runs = [[in_fresh_process(way, path) for way in (by_pandas, by_ratecraft)] for _ in range(repeats)]
            plain, ours = map(min, zip(*runs, strict=True))
            print(f"{size:,} rows, {path.stat().st_size / 1e6:,.0f} MB")
            for name, cost in (("pandas.read_csv", plain), ("ready to fit", ours)):
                print(f"  {name:16}{cost.seconds:6.2f} s{cost.cpu_seconds:7.2f} s of CPU{cost.megabytes:7,.0f} MB")
            print(f"  {'ratio':16}{ours.seconds / plain.seconds:6.2f}  {ours.cpu_seconds / plain.cpu_seconds:7.2f}")
            costs.append(ours)
    seconds, cpu_seconds, megabytes = np.divide(costs[1], costs[0])
    print(f"Ten times the rows: {seconds:.1f} times the time, {cpu_seconds:.1f} the CPU, {megabytes:.1f} the memory")
