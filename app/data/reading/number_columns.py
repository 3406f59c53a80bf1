"""Whether a column of written cells holds numbers, with which decimal mark, and what is doubtful about it."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc

from app.data.columns import Flags, Floats
from app.data.reading.cells import Cells, flags, matching
from app.data.reading.numbers import CURRENCY, DASH, LARGEST_EXACT, is_missing_word, parse_numbers, plain_numbers
from app.data.reading.options import DecimalMark
from app.errors import counted
from app.result import Notice

_EITHER_MARK = r"^[^\d.,]*(?:kr\.)?[^\d.,]*[1-9]\d{0,2}[.,]\d{3}[^\d]*$"
_MOST_BANDS = 30


@dataclass(frozen=True)
class Numbers:
    """A column read as numbers. The arrays have an entry for each of the cells' values."""

    cells: Cells
    mark: DecimalMark
    values: Floats
    proven: bool
    """Whether the column's own cells show the mark."""
    doubtful: Flags
    """Cells such as 1.234, where the column does not settle the mark."""
    dashes: Flags
    bad: Flags
    plain: bool

    @staticmethod
    def of(cells: Cells, given: DecimalMark | None) -> Numbers:
        mark = given or "."
        none = np.zeros(len(cells.values), bool)
        values = plain_numbers(cells.values, mark)
        plain, proven, doubtful = values is not None, False, none
        if values is None:
            values = parse_numbers(cells.values, mark)
        if given is None and plain and _shows_point(cells):
            proven = True
        elif given is None and _has_marks(cells, plain):
            by_comma = parse_numbers(cells.values, ",")
            points, commas = (
                cells.count(np.isnan(a) & ~np.isnan(b)) for a, b in ((by_comma, values), (values, by_comma))
            )
            proven = points != commas
            if bool(points) == bool(commas):
                doubtful = np.abs(values - by_comma) > 0
            if commas > points:
                mark, values = ",", by_comma
        unread = np.flatnonzero(np.isnan(values) & flags(cells.values.is_valid()))
        dashes, bad = none.copy(), none.copy()
        if len(unread):
            others = cells.values.take(unread)
            dashes[unread] = matching(others, DASH)
            bad[unread] = ~dashes[unread] & ~is_missing_word(others)
        return Numbers(cells, mark, values, proven, doubtful, dashes, bad, plain)

    @property
    def good(self) -> Flags:
        return ~np.isnan(self.values)

    def has_fractions(self) -> bool:
        return any((part > np.floor(part)).any() for part in (self.values[:1000], self.values))

    def either_way(self) -> Flags:
        """Cells such as 1.234, whatever the rest of the column shows."""
        return self.good & matching(self.cells.values, _EITHER_MARK)

    def likeliest_mark(self, separator: str | None) -> DecimalMark:
        """For a column that nothing in the file settles."""
        has_comma = "," in self.cells.example(self.doubtful)
        # Beside 352 and 870, 1.680 is far more likely a large whole number than a small fraction.
        among_hundreds = (np.abs(self.values[self.good & ~self.doubtful]) >= 100).any()
        if has_comma:
            return "," if separator == ";" and not among_hundreds else "."
        return "," if separator != "," and among_hundreds else "."

    def are_codes(self) -> bool:
        """Whether the digits are labels, which would be harmed by being read as numbers."""
        text, good = self.cells.values, self.good
        if self.has_fractions():
            return False
        # Two comparisons find "0" followed by a digit far quicker than a pattern does.
        padded = flags(pc.and_(pc.greater_equal(text, "00"), pc.less(text, "0:")))
        suspects = good & (padded | (np.abs(self.values) >= LARGEST_EXACT))
        return bool(suspects.any() and matching(text.filter(suspects), r"^[-+]?\d+$").any())

    def are_lettered_codes(self) -> bool:
        """Whether the cells that are not numbers belong among them, as 2A004 does, or 4+ among 1, 2 and 3."""
        if not self.bad.any() or self.has_fractions():
            return False
        odd = self.cells.values.filter(self.bad)
        widths = pc.utf8_length(self.cells.values.filter(self.good | self.bad)).unique().to_pylist()
        if len(widths) == 1 and widths[0] > 2 and matching(odd, r"^[A-Za-z]*\d[A-Za-z\d]*$").all():
            return True
        bands = matching(odd, r"^(?:[<>≤≥]=? ?\d+|\d+ ?(?:\+|or more)|\d+ ?[-–] ?\d+)$")
        return bool(bands.all() and np.count_nonzero(self.good) <= _MOST_BANDS)

    def dashes_are_zero(self) -> bool:
        """Accounts write nil as a dash. Elsewhere, as among ages, a dash stands for a value that is not known."""
        if not self.dashes.any():
            return False
        if matching(self.cells.written.filter(self.dashes), rf"\s$|{CURRENCY}").all():
            return True
        amounts = self.cells.values.filter(self.good)
        as_money = matching(amounts, rf"\(|{CURRENCY}|\d[.,' ]\d{{3}}[.,]").any()
        in_cents = len(amounts) > 0 and matching(amounts, r"[.,]\d\d$").all()
        return bool((as_money or in_cents) and not (self.values == 0).any())

    def notices(self, name: str) -> Iterator[Notice]:
        if self.dashes_are_zero():
            rows = counted(self.cells.count(self.dashes), "row")
            message = f"In '{name}', a dash is read as zero, as in accounts ({rows})."
            yield Notice(code="dashes_as_zero", message=message)
        if self.plain:
            return
        text = self.cells.values.filter(self.good & (self.values != 0))
        marked = text.filter(matching(text, f"%|{CURRENCY}"))
        units = pc.struct_field(pc.extract_regex(marked, f"(?P<unit>%|{CURRENCY})"), "unit")
        found = sorted(units.unique().to_pylist())
        if len(found) > 1:
            message = f"'{name}' mixes {' and '.join(found)}, and nothing is converted. Put it in one unit in the file."
            yield Notice(code="mixed_units", message=message)
        elif found == ["%"] and len(units) < len(text):
            message = f"Only some of '{name}' has a percent sign: 5% is read as 0.05, and 5 as 5. Check the file."
            yield Notice(code="mixed_units", message=message)


def _shows_point(cells: Cells) -> bool:
    """Among bare numbers, one point that cannot be a thousands mark settles it. It is usually in the first few."""
    start = cells.values[:1000]
    return bool((matching(start, r"\d\.|\.\d") & ~matching(start, _EITHER_MARK)).any())


def _has_marks(cells: Cells, plain: bool) -> bool:
    return any(pc.any(pc.match_substring(cells.values, mark)).as_py() for mark in ("." if plain else ".,"))
