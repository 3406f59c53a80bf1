"""The single claims behind a dataset's totals, kept beside its table so that they can still be capped one by one."""

from collections.abc import Mapping

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from app.data.preparation.step import JoinedClaims
from app.store.dataset_files import DatasetFolder, durable

_FILE = "claims.parquet"


def write_single_claims(folder: DatasetFolder, claims: Mapping[str, JoinedClaims]) -> None:
    if claims:
        columns = [{"column": name, **vars(each)} for name, each in claims.items()]
        with durable(folder.path / _FILE) as target:
            pq.write_table(pa.Table.from_pylist(columns), target)


def read_single_claims(folder: DatasetFolder) -> dict[str, JoinedClaims]:
    if not (folder.path / _FILE).exists():
        return {}
    with pq.ParquetFile(folder.path / _FILE) as file:
        table = file.read()
    return {
        name.as_py(): JoinedClaims(np.asarray(row.values, np.intp), np.asarray(amount.values, float))
        for name, row, amount in zip(table["column"], table["row"], table["amount"], strict=True)
    }
