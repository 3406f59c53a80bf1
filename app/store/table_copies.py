"""A database's rows as lines of JSON that either database can take back.

The tables are read from the database itself, so a copy of an older schema loads into that schema.
"""

import json
from base64 import b64decode, b64encode
from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import batched
from typing import Any

from sqlalchemy import JSON, Connection, DateTime, LargeBinary, MetaData, Table, Text, cast, column, func, select, table

_BATCH = 50


def tables_of(connection: Connection) -> list[Table]:
    """Each after those that it refers to."""
    found = MetaData()
    found.reflect(connection)
    return [each for each in found.sorted_tables if each.name != "alembic_version"]


def copy_out(connection: Connection, source: Table) -> Iterator[bytes]:
    # JSON travels as its text, which keeps every digit and the order of keys.
    columns = [cast(each, Text).label(each.name) if isinstance(each.type, JSON) else each for each in source.c]
    query = select(*columns).order_by(*source.primary_key).execution_options(yield_per=_BATCH)
    with connection.execute(query) as rows:
        for row in rows.mappings():
            yield json.dumps(dict(row), default=_as_text).encode() + b"\n"


def copy_in(connection: Connection, target: Table, lines: Iterable[bytes]) -> None:
    columns = [column(each.name, None if isinstance(each.type, JSON) else each.type) for each in target.c]
    rows = ({each.name: _value(each.type, row[each.name]) for each in target.c} for row in map(json.loads, lines))
    connection.execute(target.delete())
    insert = table(target.name, *columns).insert()
    for batch in batched(rows, _BATCH, strict=False):
        connection.execute(insert, batch)
    if connection.dialect.name == "postgresql" and (counter := target.autoincrement_column) is not None:
        sequence = func.pg_get_serial_sequence(target.name, counter.name)
        connection.execute(select(func.setval(sequence, func.max(counter))))


def _as_text(value: datetime | bytes) -> str:
    return value.isoformat() if isinstance(value, datetime) else b64encode(value).decode()


def _value(kind: object, stored: Any) -> Any:
    if stored is not None and isinstance(kind, DateTime):
        return datetime.fromisoformat(stored)
    return b64decode(stored) if stored is not None and isinstance(kind, LargeBinary) else stored
