"""A dataset's table as an Arrow file. Codes go to disk and back as they are, where Parquet would code them again."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from typing import Any, BinaryIO

import pandas as pd
import pyarrow as pa

from app.data.columns import expanded
from app.errors import NotFound

_HEAD = 1000
_BATCH = 1 << 20


def write_batches(target: BinaryIO, frame: pd.DataFrame) -> Iterator[None]:
    """Yields after each batch of rows. The first is short, so that a preview reads little."""
    # NaN stays a number, which spares a flag for each row.
    table = pa.table({name: pa.array(column, from_pandas=column.dtype != float) for name, column in frame.items()})
    with pa.ipc.new_file(target, table.schema) as writer:
        for start, end in pairwise([0, *range(_HEAD, len(table), _BATCH), len(table)]):
            writer.write_table(table.slice(start, end - start).combine_chunks())
            yield


def read_column(path: Path, position: int) -> pd.Series[Any]:
    """Perhaps compact."""
    with _opened(path, included_fields=[position]) as file:
        column: pd.Series[Any] = file.read_all().column(0).to_pandas()
    return column


def read_head(path: Path) -> pd.DataFrame:
    with _opened(path) as file:
        batch = file.get_batch(0)
    return pd.DataFrame({name: expanded(batch[name].to_pandas()) for name in batch.column_names})


@contextmanager
def _opened(path: Path, **options: Any) -> Iterator[pa.ipc.RecordBatchFileReader]:
    try:
        file = pa.OSFile(str(path))
    except FileNotFoundError:
        raise NotFound("The dataset's file is gone.", "It may have just been deleted.") from None
    with file:
        yield pa.ipc.open_file(file, options=pa.ipc.IpcReadOptions(use_threads=False, **options))
