"""Opening the database, and bringing it up to this release's schema."""

from pathlib import Path
from typing import Any, TypeVar

from alembic import command
from alembic.config import Config
from sqlalchemy import URL, Engine, create_engine, event
from sqlalchemy.orm import Session, sessionmaker

from app.errors import NotFound
from app.store.schema import Base

Row = TypeVar("Row", bound=Base)
Sessions = sessionmaker[Session]


def open_database(file: Path) -> Engine:
    engine = create_engine(URL.create("sqlite", database=str(file)), connect_args={"timeout": 60}, max_overflow=-1)
    event.listen(engine, "connect", _configure_sqlite)
    config = Config()
    config.set_main_option("script_location", "app.store:migrations")
    with engine.begin() as connection:
        # Python's driver would otherwise commit each CREATE alone, and a crash could leave half a schema.
        connection.exec_driver_sql("BEGIN IMMEDIATE")
        config.attributes["connection"] = connection
        command.upgrade(config, "head")
    return engine


def _configure_sqlite(connection: Any, _: Any) -> None:
    for pragma in ("journal_mode = WAL", "synchronous = FULL", "foreign_keys = ON"):
        connection.execute(f"PRAGMA {pragma}")


def require(session: Session, table: type[Row], id: str, noun: str) -> Row:
    if (row := session.get(table, id)) is None:
        raise NotFound(f"There is no {noun} with the id '{id}'.", "It may have been deleted.")
    return row
