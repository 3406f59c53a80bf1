"""The bytes that each kind of work needs at its peak, beyond the idle server's. They err a little high."""


def of_file(size: float, cells: float) -> float:
    """`size` is after decompression."""
    return size + 8 * cells


def of_table(rows: int, columns: int) -> int:
    """Every column loaded, with room for new ones or a filtered copy of some."""
    return rows * (40 + 12 * columns)


def of_fit(rows: int, terms: int, parameters: int = 0) -> int:
    return rows * (80 + 6 * terms) + 60 * parameters**2


def of_analysis(rows: int, terms: int = 0, parameters: int = 0) -> int:
    """A refit, beside a copy of most of the rows or their sorted rates."""
    return 80 * rows + of_fit(rows, terms, parameters)


def of_comparison(rows: int, plans: int) -> int:
    return rows * (100 + 50 * plans)


def of_trees(rows: int, columns: int) -> int:
    return rows * (200 + 24 * columns)
