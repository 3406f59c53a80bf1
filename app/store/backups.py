"""A whole workspace as one ZIP file, the same for both databases."""

import json
import shutil
from collections.abc import Iterator
from compression.zstd import ZstdError
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Literal
from zipfile import ZIP_ZSTANDARD, BadZipFile, ZipFile

from pydantic import Field
from sqlalchemy import Connection, Engine, inspect, select

from app import __version__
from app.errors import Conflict, InvalidInput
from app.frozen import Frozen
from app.settings import Settings
from app.store import database
from app.store.data_folder import DataFolder
from app.store.dataset_files import TABLE, DatasetFolder, durable, save_listing
from app.store.schema import DatasetRow
from app.store.table_copies import copy_in, copy_out, tables_of

FORMAT_VERSION = 1
_ATTEMPTS = 5
_Id = Annotated[str, Field(pattern=r"^[0-9a-z]+$")]
_FileName = Annotated[str, Field(pattern=r"^[a-z][a-z_.]*$")]


class Manifest(Frozen):
    format: Literal["ratecraft-backup"]
    format_version: int
    release: str
    revision: str
    """The database's last migration."""
    datasets: dict[_Id, list[_FileName]]


def back_up(settings: Settings, archive: Path) -> Manifest:
    """The workspace as it was at one moment. It only reads, so a server may be running."""
    folder = DataFolder(settings)
    if archive.exists():
        raise Conflict(f"{archive} already exists.", "Choose another name.")
    if not (folder.label.exists() or folder.sqlite.exists()):
        raise _no_workspace(folder)
    folder.check()
    with _engine(folder) as engine, TemporaryDirectory(dir=archive.parent, prefix=".partial-") as scratch:
        draft = Path(scratch) / "backup"
        # It holds policy data and password hashes.
        draft.touch(0o600)
        for _ in range(_ATTEMPTS):
            with durable(draft) as file, ZipFile(file, "w", ZIP_ZSTANDARD, compresslevel=1) as target:
                manifest = _write(engine, folder, target)
            if manifest:
                draft.rename(archive)
                save_listing(archive.parent)
                return manifest
    raise Conflict("Datasets kept being deleted during the backup.", "Try again.")


def restore(settings: Settings, archive: Path) -> Manifest:
    """Into an empty folder and an empty database. If it fails, they are empty again."""
    folder = DataFolder(settings)
    if folder.path.exists() and any(each.name != "lost+found" for each in folder.path.iterdir()):
        raise Conflict(f"{folder.path} is not empty.", "Restore into a new folder, with --data-dir.")
    with _refusing_damage(archive), ZipFile(archive) as source:
        manifest = _manifest(source)
        with _filling(folder), _engine(folder) as engine, database.changing_schema(engine) as connection:
            if inspect(connection).get_table_names():
                raise Conflict("The database is not empty.", "Restore into a new database.")
            database.migrate(connection, manifest.revision)
            for table in tables_of(connection):
                with source.open(f"tables/{table.name}.jsonl") as lines:
                    copy_in(connection, table, lines)
            database.migrate(connection)
            for id, names in manifest.datasets.items():
                (folder.datasets / id).mkdir(parents=True)
                for name in names:
                    with source.open(f"datasets/{id}/{name}") as file, durable(folder.datasets / id / name) as target:
                        shutil.copyfileobj(file, target, 1 << 20)
                DatasetFolder(folder.datasets / id).save()
            folder.write_label()
    return manifest


def _write(engine: Engine, folder: DataFolder, target: ZipFile) -> Manifest | None:
    """None if a dataset was deleted meanwhile."""
    with _snapshot(engine) as connection:
        if not (revision := database.revision_of(connection)):
            raise _no_workspace(folder)
        ids = set(connection.scalars(select(DatasetRow.id)))
        for table in tables_of(connection):
            with target.open(f"tables/{table.name}.jsonl", "w", force_zip64=True) as lines:
                lines.writelines(copy_out(connection, table))
    copied = {id: _copy_files(DatasetFolder(folder.datasets / id), target) for id in sorted(ids)}
    # A dataset's files never change, and they go only after its row. So if the row is still there, they were whole.
    with engine.connect() as connection:
        if not ids <= set(connection.scalars(select(DatasetRow.id))):
            return None
    if lost := [id for id, names in copied.items() if TABLE not in names]:
        cause = f"The files of the dataset '{lost[0]}' are missing from {folder.datasets}."
        raise InvalidInput(cause, "Check --data-dir, or delete that dataset.")
    manifest = Manifest(
        format="ratecraft-backup",
        format_version=FORMAT_VERSION,
        release=__version__,
        revision=revision,
        datasets=copied,
    )
    target.writestr("manifest.json", manifest.model_dump_json(indent=1))
    return manifest


def _copy_files(dataset: DatasetFolder, target: ZipFile) -> list[str]:
    try:
        files = dataset.files()
        for file in files:
            target.write(file, f"datasets/{dataset.path.name}/{file.name}")
    except FileNotFoundError:
        return []
    return [file.name for file in files]


def _manifest(source: ZipFile) -> Manifest:
    content = json.loads(source.read("manifest.json"))
    if content["format_version"] > FORMAT_VERSION or not database.is_known(content["revision"]):
        raise database.from_newer_release("backup")
    return Manifest.model_validate(content)


def _no_workspace(folder: DataFolder) -> InvalidInput:
    return InvalidInput(f"There is no workspace in {folder.path}.", "Check --data-dir and RATECRAFT_DATABASE_URL.")


@contextmanager
def _engine(folder: DataFolder) -> Iterator[Engine]:
    engine = database.engine_of(folder.sqlite, folder.url)
    try:
        with database.explained():
            yield engine
    finally:
        engine.dispose()


@contextmanager
def _snapshot(engine: Engine) -> Iterator[Connection]:
    with engine.connect() as connection:
        is_sqlite = engine.name == "sqlite"
        connection.exec_driver_sql("BEGIN" if is_sqlite else "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
        yield connection


@contextmanager
def _filling(folder: DataFolder) -> Iterator[None]:
    """Marks the folder meanwhile, so that no server opens what a crash left."""
    with ExitStack() as on_failure:
        if not folder.path.exists():
            folder.path.mkdir(mode=0o700, parents=True)
            on_failure.callback(folder.path.rmdir)
        folder.restoring.touch(exist_ok=False)
        sqlite_files = [Path(f"{folder.sqlite}{suffix}") for suffix in ("", "-wal", "-shm")]
        for file in (folder.restoring, folder.label, folder.label.with_suffix(".partial"), *sqlite_files):
            on_failure.callback(file.unlink, missing_ok=True)
        on_failure.callback(shutil.rmtree, folder.datasets, ignore_errors=True)
        yield
        on_failure.pop_all()
    folder.restoring.unlink()
    save_listing(folder.path)


@contextmanager
def _refusing_damage(archive: Path) -> Iterator[None]:
    """Each member's checksum is tested as it is read."""
    try:
        yield
    except (BadZipFile, ZstdError, EOFError, KeyError, TypeError, ValueError, RuntimeError) as error:
        cause = f"{archive} is damaged, or is not a Ratecraft backup."
        raise InvalidInput(cause, "Use another copy. Nothing has been restored.") from error
