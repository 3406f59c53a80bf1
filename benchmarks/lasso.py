"""A 5-fold, 50-lambda lasso path on a million rows, against glum's on the same lambdas."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.books import FREQUENCY, USUAL_TERMS, frequency_book
from benchmarks.measuring import timed
from benchmarks.running import by_peers, running_server

SPEC = FREQUENCY | {"terms": [term | {"base": "L000"} if term["kind"] == "factor" else term for term in USUAL_TERMS]}
OBJECTIVE_TOLERANCE = 1e-5


def main() -> None:
    with TemporaryDirectory() as folder:
        frequency_book(1_000_000).to_parquet(file := Path(folder, "book.parquet"))
        with running_server() as server:
            dataset = server.upload(file)
            seconds, result = timed(server.call, "GET", f"/models/{server.fit(dataset, SPEC)['id']}/penalty")
            chosen = result["summary"]["lambda_min"]
            model = server.fit(dataset, SPEC | {"penalty": {"alpha": 1, "lambda": chosen}})
            coefficients = server.call("GET", f"/models/{model['id']}/export")["coefficients"]
        ours = model["fit"]["deviance"] / 2 / model["fit"]["exposure"] + chosen * np.abs(coefficients[1:]).sum()
        glum, theirs = by_peers(
            "lasso", file, SPEC, [row["lambda"] for row in result["tables"]["path"]["rows"]], chosen
        )
    print(f"ratecraft {seconds:.1f} s, glum {glum:.1f} s: {glum / seconds:.1f} ×")
    print(f"Objectives at the best lambda: {ours:.9f} and {theirs:.9f}")
    if abs(ours / theirs - 1) > OBJECTIVE_TOLERANCE:
        sys.exit("The objectives differ, so the times are not comparable.")
