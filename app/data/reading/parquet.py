"""A Parquet file as a grid."""

from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from app.data.reading.cells import CODED_CELLS
from app.data.reading.footprint import reserve_for_cells
from app.data.reading.grid import Grid
from app.data.reading.numbers import LARGEST_EXACT
from app.data.reading.options import ReadOptions
from app.data.reading.refusals import check_size, refusal
from app.settings import Limits
from app.threads import in_parallel


def parquet_grid(path: Path, options: ReadOptions, limits: Limits) -> Grid:
    try:
        with pq.ParquetFile(path) as file:
            about = file.metadata
            size = sum(about.row_group(group).total_byte_size for group in range(about.num_row_groups))
            check_size(limits, size=size, rows=about.num_rows, columns=about.num_columns)
            reserve_for_cells(size, about.num_rows * about.num_columns)
            # pandas stores the row labels of a filtered frame as a column.
            fields = [each for each in file.schema_arrow if not each.name.startswith("__index_level_")]
            for each in fields:
                if pa.types.is_nested(each.type):
                    raise refusal(
                        f"The column '{each.name}' holds nested values ({each.type}).",
                        "Flatten it or leave it out, and save the file again.",
                    )
            repeating = _repeating_text(about, fields)
        with pq.ParquetFile(path, read_dictionary=list(repeating)) as file:
            table = file.read()
    except (pa.ArrowException, OSError) as error:
        raise refusal("The Parquet file is damaged or cut short.", "Save it again and upload it.") from error
    names = [each.name for each in fields]
    kept = [column for each, column in zip(table.schema, table.columns, strict=True) if each.name in names]

    def plain(name: str, column: pa.ChunkedArray) -> pa.ChunkedArray:
        if name not in repeating:
            return _plain(name, column)
        return column.cast(pa.string() if column.null_count else CODED_CELLS)

    return Grid(names, in_parallel(lambda pair: plain(*pair), zip(names, kept, strict=True)), options)


def _repeating_text(about: pq.FileMetaData, fields: list[pa.Field]) -> set[str]:
    """Text columns that are stored as codes. Read as codes, they take a fraction of the time and memory."""
    if not about.num_row_groups:
        return set()
    group = about.row_group(0)
    chunks = (group.column(place) for place in range(group.num_columns))
    small = {chunk.path_in_schema for chunk in chunks if chunk.total_uncompressed_size < 3 * group.num_rows}
    return {each.name for each in fields if each.type in (pa.string(), pa.large_string()) and each.name in small}


def _plain(name: str, column: pa.ChunkedArray) -> pa.ChunkedArray:
    kind = column.type
    try:
        if pa.types.is_dictionary(kind):
            if kind.value_type in (pa.string(), pa.large_string()) and not column.null_count:
                return column.cast(pa.dictionary(kind.index_type, pa.large_string()))
            values = _plain(name, column.cast(kind.value_type))
            return values.dictionary_encode() if values.type == pa.large_string() else values
        if pa.types.is_timestamp(kind):
            return (pc.local_timestamp(column) if kind.tz else column).cast(pa.date32())
        if pa.types.is_date(kind):
            return column.cast(pa.date32(), safe=False)
        if pa.types.is_float64(kind):
            return column
        if pa.types.is_float16(kind):
            return pa.chunked_array([column.to_numpy().astype(str)], pa.string()).cast(pa.float64())
        if pa.types.is_floating(kind) or (pa.types.is_decimal(kind) and kind.scale > 0):
            # Through the shortest decimal, so that a float32 0.1 is 0.1 and not 0.10000000149.
            return column.cast(pa.string()).cast(pa.float64())
        if pa.types.is_integer(kind) or pa.types.is_decimal(kind):
            numbers = column.cast(pa.float64(), safe=False)
            if (pc.max(pc.abs(numbers)).as_py() or 0) < LARGEST_EXACT:
                return numbers
        if pa.types.is_duration(kind):
            return pc.divide(column.cast(pa.int64()).cast(pa.float64(), safe=False), _TICKS_A_DAY[kind.unit])
        if kind == pa.uuid():
            return pa.chunked_array([[each and str(each) for each in column.to_pylist()]], pa.large_string())
        return column.cast(pa.large_string())
    except pa.ArrowException as error:
        raise refusal(
            f"The column '{name}' holds {kind} values, which are not numbers, text or dates.",
            "Convert it or leave it out, and save the file again.",
        ) from error


_TICKS_A_DAY = {"s": 86400.0, "ms": 86400e3, "us": 86400e6, "ns": 86400e9}
