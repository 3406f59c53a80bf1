"""The ways in which numbers are written."""

from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from app.data.columns import Flags, Floats
from app.data.reading.cells import chunks_of, flags, matching
from app.data.reading.options import DecimalMark

LARGEST_EXACT = 2**53
MISSING_WORDS = frozenset(
    {"na", "n/a", "n.a.", "#n/a", "<na>", "nan", "nat", "none", "null", "missing", "(missing)", ".", "?", "\\n"}
)
CURRENCY = r"(?:(?:US|AU|A|CA|C|NZ|HK|R)?\$|[£€¥₹]|EUR|USD|GBP|CHF|SEK|NOK|DKK|PLN|CZK|AUD|CAD|NZD|JPY|ZAR|kr\.?|zł)"
_SPACE = r"[ \x{a0}\x{202f}\x{2009}]"
_MINUS = "[-−–]"
DASH = rf"^(?:{CURRENCY}{_SPACE}*)?[-−–—]{{1,2}}(?:{_SPACE}*{CURRENCY})?$"
_MISSING = pa.array(sorted(MISSING_WORDS))


def is_missing_word(values: pa.Array) -> Flags:
    return flags(pc.is_in(pc.ascii_lower(values), _MISSING))


def parse_numbers(values: pa.Array, mark: DecimalMark) -> Floats:
    """NaN for whatever is not a finite number when written with this decimal mark."""
    numbers = plain_numbers(values, mark)
    if numbers is not None:
        return numbers
    numbers = np.full(len(values), np.nan)
    plain = matching(values, rf"^-?{_ungrouped(mark)}$")
    numbers[plain] = _cast(values.filter(plain), mark)
    others = np.flatnonzero(~plain)
    dressed = others[matching(values.take(others), _dressed(mark))]
    if len(dressed):
        numbers[dressed] = _undress(values.take(dressed), mark)
    return _finite(numbers)


def plain_numbers(values: pa.Array, mark: DecimalMark) -> Floats | None:
    """The quick way, for a column of nothing but bare numbers."""
    if mark == "," and pc.any(pc.match_substring(values, ".")).as_py():
        return None
    with suppress(pa.ArrowInvalid):
        # A cast that fails is slow, so it is tried on a few first.
        if len(values) > 1000:
            _cast(values[:1000], mark)
        return _finite(_cast(values, mark))
    return None


def _ungrouped(mark: DecimalMark) -> str:
    return rf"(?:\d+(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][-+]?\d+)?"


def _dressed(mark: DecimalMark) -> str:
    other = "," if mark == "." else "[.]"
    groups = [rf"[1-9]\d{{0,2}}(?:{between}\d{{3}})+" for between in (other, _SPACE, "['’]")]
    lakhs = [r"[1-9]\d?(?:,\d\d)+,\d{3}"] if mark == "." else []
    digits = rf"(?:(?:{'|'.join(groups + lakhs)})(?:[{mark}]\d*)?|{_ungrouped(mark)})"
    before, after, sign = rf"(?:{CURRENCY}{_SPACE}*)?", rf"(?:{_SPACE}*{CURRENCY})?", rf"(?:{_MINUS}|\+)"
    amount = rf"(?:{before}{digits}{after}|{digits}{_SPACE}*%)"
    return (
        rf"^(?:(?:{sign}{_SPACE}*)?{amount}|{before}{sign}{_SPACE}*{digits}|{amount}{_MINUS}"
        rf"|{before}\({_SPACE}*{amount}{_SPACE}*\){after})$"
    )


def _undress(values: pa.Array, mark: DecimalMark) -> Floats:
    bare = pc.replace_substring_regex(values, rf"{CURRENCY}|{_SPACE}|['’%{',' if mark == '.' else '.'}]", "")
    digits = pc.utf8_trim(bare, "()+-−–")
    numbers = _cast(digits, mark)
    percent = flags(pc.match_substring(values, "%"))
    if percent.any():
        numbers[percent] /= 100
        # Shifted as text where it can be, so that 1.1% is exactly 0.011.
        shifted = percent & ~matching(digits, "[eE]")
        numbers[shifted] = _cast(pc.replace_substring_regex(digits.filter(shifted), "^(.+)$", r"\1e-2"), mark)
    return np.where(matching(bare, rf"^(?:\(|{_MINUS})|{_MINUS}$"), -numbers, numbers)


def _cast(values: pa.Array, mark: DecimalMark) -> Floats:
    numbers, row = np.empty(len(values)), 0
    for chunk in chunks_of(values):
        pointed = chunk if mark == "." else pc.replace_substring(chunk, ",", ".")
        numbers[row : row + len(chunk)] = pointed.cast(pa.float64()).to_numpy(zero_copy_only=False)
        row += len(chunk)
    return numbers


def _finite(numbers: Floats) -> Floats:
    numbers += 0.0  # Adding zero turns -0 into 0.
    numbers[np.isinf(numbers)] = np.nan
    return numbers
