"""The books that R scripts are given, and the numbers that they wrote."""

import json
from functools import cache
from pathlib import Path

from tests.glm.books import book

FOLDER = Path(__file__).parent
# The large book has more rows with claims than the likelihood's grid has nodes.
BOOKS = {"small": lambda: book(300, seed=1), "large": lambda: book(12_000, seed=2)}


@cache
def from_r(script):
    return json.loads((FOLDER / f"{script}.json").read_text())
