"""Every REST route, page and command, on a small and a large book, slowest first."""

import json
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from benchmarks.books import FACTORS, FREQUENCY, USUAL_TERMS, full_book
from benchmarks.measuring import timed
from benchmarks.running import RATECRAFT, running_server
from benchmarks.tour import Times, Tour

SIZES = (10_000, 1_000_000)
_SHOWN = 30


def _commands(file: Path, data_dir: Path) -> Iterator[tuple[str, float]]:
    spec, model, backup = map(file.with_name, ("spec.json", "model.json", "backup.zip"))
    spec.write_text(json.dumps(FREQUENCY | {"terms": USUAL_TERMS}))
    for command in (
        ["--help"],
        ["fit", file, spec, "--save", model],
        ["score", model, file, "-o", file.with_name("rated.csv")],
        ["backup", backup, "--data-dir", data_dir],
        ["restore", backup, "--data-dir", file.with_name("restored")],
        ["administrator", "keeper", "--data-dir", data_dir],
    ):
        yield (
            f"ratecraft {command[0]}",
            timed(subprocess.run, [*RATECRAFT, *command], check=True, stdout=subprocess.DEVNULL)[0],
        )


def _times_for(rows: int) -> Times:
    book = full_book(rows).assign(
        renewed=lambda book: (book["score_1"] > 0) * 1,
        year=lambda book: 2020 + book.index % 5,
        start_date=lambda book: pd.to_datetime(book["year"].astype(str)) + pd.to_timedelta(book.index % 363, "D"),
        longitude=lambda book: book[FACTORS[-1]].cat.codes % 25 / 10,
        latitude=lambda book: 50 + book[FACTORS[-1]].cat.codes // 25 / 10,
    )
    with TemporaryDirectory() as folder, running_server() as server:
        book.to_parquet(file := Path(folder, "book.parquet"))
        paths = server.client.get("/openapi.json").json()["paths"]
        routes = [f"{method.upper()} {path.removeprefix('/api/v1')}" for path in paths for method in paths[path]]
        tour = Tour(server, file, json.loads(book.head(1).to_json(orient="records"))[0])
        tour.make_things()
        tour.read_everything([route[4:] for route in routes if route.startswith("GET")])
        tour.visit_pages()
        tour.manage_accounts()
        if missed := [route for route in routes if route not in tour.times]:
            print(f"Not timed: {', '.join(missed)}", file=sys.stderr)
        return (
            tour.times | dict(_commands(file, server.data_dir)) | {"start to first page": server.seconds_to_first_page}
        )


def main() -> None:
    small, large = map(_times_for, SIZES)
    kinds = {
        "REST": ("GET", "POST", "PUT", "PATCH", "DELETE"),
        "REST, seen again": ("again",),
        "First paint": ("page",),
        "Commands": ("ratecraft", "start"),
    }
    for title, starts in kinds.items():
        names = sorted((name for name in large if name.startswith(starts)), key=lambda name: -large[name])
        print(f"{f'{title}: the slowest of {len(names)}':56}" + "".join(f"{rows:>11,}" for rows in SIZES))
        for name in names[: _SHOWN if title == "REST" else 8]:
            print(f"  {name:54}{small.get(name, float('nan')):9.3f} s{large[name]:9.3f} s")
