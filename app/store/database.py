"""Opening the database, SQLite or PostgreSQL, and bringing it up to this release's schema."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from alembic import command
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import URL, Connection, Engine, create_engine, event, func, make_url, select
from sqlalchemy.exc import ArgumentError, DBAPIError
from sqlalchemy.orm import Session, sessionmaker

from app import __version__
from app.errors import InvalidInput, NotFound
from app.store.schema import Base

Sessions = sessionmaker[Session]


def open_database(file: Path, url: str = "") -> Engine:
    """The PostgreSQL database at `url` if there is one, or else the SQLite file."""
    engine = engine_of(file, url)
    try:
        with explained(), changing_schema(engine) as connection:
            revision_of(connection)
            migrate(connection)
    except BaseException:
        engine.dispose()
        raise
    return engine


def engine_of(file: Path, url: str = "") -> Engine:
    # Values stay out of error messages, and so out of the log.
    options: dict[str, Any] = {"max_overflow": -1, "hide_parameters": True}
    if url:
        arguments = {"connect_timeout": 10, "client_encoding": "utf8"}
        engine = create_engine(_postgresql(url), connect_args=arguments, pool_pre_ping=True, **options)
        event.listen(engine, "before_cursor_execute", _replace_nul, retval=True)
    else:
        engine = create_engine(URL.create("sqlite", database=str(file)), connect_args={"timeout": 60}, **options)
        event.listen(engine, "connect", _configure_sqlite)
    return engine


@contextmanager
def explained() -> Iterator[None]:
    """For commands, whose user runs the server and may see what the database says."""
    try:
        yield
    except DBAPIError as error:
        said = str(error.orig).partition("\n")[0].rstrip(".")
        remedy = "Check the data folder, its free space and RATECRAFT_DATABASE_URL."
        raise InvalidInput(f"The database cannot be used: {said}.", remedy) from error


@contextmanager
def changing_schema(engine: Engine) -> Iterator[Connection]:
    """One transaction, in one process at a time."""
    with engine.begin() as connection:
        if engine.name == "sqlite":
            # Python's driver would otherwise commit each CREATE alone, and a crash could leave half a schema.
            connection.exec_driver_sql("BEGIN IMMEDIATE")
        take_turn(connection, "schema")
        yield connection


def migrate(connection: Connection, revision: str = "head") -> None:
    config = _migrations()
    config.attributes["connection"] = connection
    command.upgrade(config, revision)


def revision_of(connection: Connection) -> str | None:
    """The last migration applied, which is the version of every row's format. A newer one is refused."""
    revision = MigrationContext.configure(connection).get_current_revision()
    if revision and not is_known(revision):
        raise from_newer_release("workspace")
    return revision


def is_known(revision: str) -> bool:
    return any(each.revision == revision for each in ScriptDirectory.from_config(_migrations()).walk_revisions())


def from_newer_release(noun: str) -> InvalidInput:
    cause = f"This {noun} was saved by a newer release of Ratecraft than this one, {__version__}."
    return InvalidInput(cause, "Upgrade Ratecraft to open it. Nothing has been changed.")


def take_turn(connection: Connection, subject: str) -> None:
    """Waits for other transactions on the subject to end. SQLite has one writer at a time anyway."""
    if connection.dialect.name == "postgresql":
        connection.execute(select(func.pg_advisory_xact_lock(func.hashtext(subject))))


def require[Row: Base](session: Session, table: type[Row], id: str, noun: str) -> Row:
    if (row := session.get(table, id)) is None:
        raise missing(noun, id)
    return row


def _migrations() -> Config:
    config = Config()
    config.set_main_option("script_location", "app.store:migrations")
    return config


def _postgresql(text: str) -> URL:
    # The URL holds a password, so no message repeats it.
    try:
        url = make_url(text)
    except ArgumentError, ValueError:
        url = None
    if url is None or url.get_backend_name() not in ("postgresql", "postgres"):
        remedy = "Write it as postgresql://user:password@host/database, or leave it unset for SQLite."
        raise InvalidInput("RATECRAFT_DATABASE_URL is not a PostgreSQL URL.", remedy)
    if not find_spec("psycopg"):
        raise InvalidInput("PostgreSQL's driver is not installed.", "Install Ratecraft with its postgresql extra.")
    return url.set(drivername="postgresql+psycopg")


def _configure_sqlite(connection: Any, _: Any) -> None:
    for pragma in ("journal_mode = WAL", "synchronous = FULL", "foreign_keys = ON"):
        connection.execute(f"PRAGMA {pragma}")


def _replace_nul(_connection: Any, _cursor: Any, statement: str, parameters: Any, *_: Any) -> tuple[str, Any]:
    """PostgreSQL's text cannot hold NUL. Its json, unlike jsonb, keeps the escape, so levels stay exact."""

    def mended(value: Any) -> Any:
        if isinstance(value, dict):
            return {name: mended(each) for name, each in value.items()}
        if isinstance(value, list):
            return [mended(each) for each in value]
        return value.replace("\0", "\ufffd") if isinstance(value, str) else value

    return statement, mended(parameters)


def missing(noun: str, id: str) -> NotFound:
    return NotFound(f"There is no {noun} with the id '{id}'.", "It may have been deleted.")
