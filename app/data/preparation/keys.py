"""Matching the keys of two tables, and naming the columns that a join adds."""

from collections.abc import Iterable, Sequence
from itertools import chain, count
from typing import Any

import numpy as np
import pandas as pd

from app.data.columns import Positions, label_of, level_key, type_of


def key_codes(pairs: Sequence[tuple[pd.Series[Any], pd.Series[Any]]]) -> tuple[Positions, Positions]:
    """A code for each row of both tables, equal where every key matches, and -1 where a key is missing."""
    columns = [_shared_codes(left, right) for left, right in pairs]
    codes = np.where(np.min(columns, axis=0) < 0, -1, joint_codes(columns))
    return codes[: len(pairs[0][0])], codes[len(pairs[0][0]) :]


def joint_codes(columns: Sequence[Positions]) -> Positions:
    """One code for each combination of codes, numbered in order of first appearance if there are several."""
    joint = columns[0]
    for codes in columns[1:]:
        joint = pd.factorize((joint + 1) * (codes.max(initial=0) + 2) + codes + 1)[0]
    return joint


def first_rows(codes: Positions, size: int) -> Positions:
    """The first row that has each code, or -1. Indexing the answer by the code -1 gives -1."""
    first = np.full(size + 1, len(codes))
    np.minimum.at(first, codes, np.arange(len(codes)))
    first[-1] = len(codes)
    return np.where(first == len(codes), -1, first)


def _shared_codes(left: pd.Series[Any], right: pd.Series[Any]) -> Positions:
    types = {type_of(left), type_of(right)}
    if types in ({"number"}, {"date"}):
        return np.asarray(pd.concat([left, right]).factorize()[0])
    (left_codes, left_values), (right_codes, right_values) = left.factorize(), right.factorize()
    spell = _as_numbers if types == {"number", "text"} else _as_levels
    shared = pd.concat([spell(pd.Series(left_values)), spell(pd.Series(right_values))]).factorize()[0]
    sides = zip(np.split(shared, [len(left_values)]), (left_codes, right_codes), strict=True)
    return np.concatenate([np.append(side, -1)[codes] for side, codes in sides])


def _as_numbers(values: pd.Series[Any]) -> pd.Series[Any]:
    """The text 00123 matches the number 123, which has lost its zeros. 1E3 is a code, and does not match 1000."""
    if type_of(values) == "text":
        text = values.astype("str").str.strip()
        values = text.where(text.str.fullmatch(r"-?[0-9]+(\.[0-9]+)?")).astype(float)
    # Past this, different keys round to one number.
    return values.where(values.abs() < 2**53)


def _as_levels(values: pd.Series[Any]) -> pd.Series[Any]:
    text = (values if type_of(values) == "text" else values.map(label_of)).astype("str").str.strip()
    text = text.str.lower() if text.str.isascii().all() else text.str.casefold()
    return text.where(text != "")


def free_name(taken: Iterable[str], *wanted: str) -> str:
    """The first of these names that no column has, or else the last with a number."""
    keys = set(map(level_key, taken))
    return next(name for name in chain(wanted, (f"{wanted[-1]}_{n}" for n in count(2))) if level_key(name) not in keys)
