"""Which encoding a text file is in."""

from pathlib import Path

from charset_normalizer import from_bytes

from app.data.reading.refusals import Mendable

_BLOCK = 1 << 16


def encoding_of(path: Path) -> str:
    # Unrestricted, the library reads £ as Ł. Its test for garbled prose takes a table's € or ≥ for signs of the
    # wrong encoding, so that test is given nothing to weigh.
    match = from_bytes(
        _telling_lines(path),
        cp_isolation=["utf_8", "utf_16", "cp1252"],
        steps=1,
        chunk_size=1,
        threshold=10,
        preemptive_behaviour=False,
    ).best()
    if match is None:
        raise Mendable(
            "The file is not text in UTF-8, UTF-16 or Windows-1252.",
            "Save it as a UTF-8 CSV file, or name its encoding.",
        )
    return match.encoding


def _telling_lines(path: Path) -> bytes:
    """Whole lines from where the file first leaves ASCII, which can be millions of rows down."""
    with path.open("rb") as file:
        while block := file.read(_BLOCK):
            if not block.isascii():
                block += file.readline(16 * _BLOCK)
                # A two-byte line break must not be cut in half.
                return block + b"\0" if len(block) % 2 and file.read(1) == b"\0" else block
        file.seek(0)
        return file.read(_BLOCK)
