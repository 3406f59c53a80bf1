"""How a fit's time and the server's peak memory, upload included, grow with the rows."""

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.books import FREQUENCY, USUAL_TERMS, frequency_book
from benchmarks.measuring import peak_gigabytes, timed
from benchmarks.running import running_server


def main(millions: Sequence[int]) -> None:
    first = None
    for size in millions:
        with TemporaryDirectory() as folder:
            file, parts = Path(folder, "book.parquet"), (frequency_book(1_000_000, seed % 10) for seed in range(size))
            table = pa.Table.from_pandas(next(parts))
            with pq.ParquetWriter(file, table.schema) as writer:
                writer.write_table(table)
                for part in parts:
                    writer.write_table(pa.Table.from_pandas(part))
            with running_server() as server:
                uploading, dataset = timed(server.upload, file)
                seconds, _ = timed(server.fit, dataset, FREQUENCY | {"terms": USUAL_TERMS})
                first = first or seconds
                memory = peak_gigabytes(server.process_id)
        fit = f"fit {seconds:6.2f} s ({seconds / first:.1f} ×)"
        print(f"{size:3} million rows: upload {uploading:6.1f} s, {fit}, peak {memory:.2f} GB", flush=True)
