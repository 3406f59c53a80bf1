import pytest

from app.data.reading.files import read_file
from app.data.reading.options import ReadOptions
from app.errors import InvalidInput


@pytest.fixture
def read(tmp_path):
    """Reads text or bytes as a file, and checks that what was assumed gives the same frame again."""

    def read(content, limits=None, **options):
        path = tmp_path / "original"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        reading = read_file(path, ReadOptions(**options), limits)
        assert read_file(path, reading.assumed, limits).frame.equals(reading.frame)
        return reading

    return read


@pytest.fixture
def refused(read):
    def refused(content, limits=None, **options):
        with pytest.raises(InvalidInput) as caught:
            read(content, limits, **options)
        assert caught.value.field == "file"
        assert caught.value.remedy
        return str(caught.value)

    return refused


@pytest.fixture
def column(read):
    """Reads cells as one column of a file: its values, with None for missing, and the notices by code."""

    def column(*cells, name="x", separator=";", **options):
        rows = [f'P{row}{separator}"{cell}"' for row, cell in enumerate(cells)]
        reading = read("\n".join([f"policy{separator}{name}", *rows]), **options)
        values = reading.frame[name]
        values = values.astype("str") if values.dtype.kind == "M" else values
        plain = [value if known else None for value, known in zip(values, values.notna(), strict=True)]
        return plain, {notice.code: notice.message for notice in reading.notices}

    return column
