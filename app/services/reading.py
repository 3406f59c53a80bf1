"""Taking files in, and reading them again with other options."""

import re
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from app import resources
from app.admission import one_turn
from app.data.columns import ColumnType
from app.data.dataset import Dataset
from app.data.reading.archives import DATA_SUFFIXES
from app.data.reading.files import read_file
from app.data.reading.options import ReadOptions
from app.data.reading.questions import Question, questions_of
from app.data.reading.refusals import Mendable, check_size
from app.data.reading.rows import read_rows
from app.data.roles import Roles, check_roles
from app.errors import InvalidInput, NotFound, unknown_name
from app.result import Cell
from app.services import datasets, preparation
from app.services.workspace import Workspace
from app.store.dataset_files import DatasetFolder, Upload
from app.store.datasets import DatasetRecord
from app.store.schema import new_id

_SECONDS_HELD = 24 * 3600


class HowRead(Upload):
    assumed: ReadOptions
    """What was used, whether given or worked out."""
    questions: list[Question]
    replaceable: bool
    """Whether reading again removes this dataset, as nothing depends on it."""


def receive_file(
    workspace: Workspace, file: BinaryIO, file_name: str, options: ReadOptions | None = None
) -> Callable[[], DatasetRecord]:
    """Keeps the upload, and returns the work of reading it, which may outlast the request."""
    folder, upload = _keep(workspace, file), _upload(file_name, options)

    def read() -> DatasetRecord:
        with folder.removed_on_failure():
            return _read(workspace, folder, upload)

    return read


def receive_or_hold(workspace: Workspace, file: BinaryIO, file_name: str) -> Callable[[], DatasetRecord | str]:
    """As `receive_file`, but a file that other options might mend is held for a day, and its id is the answer."""
    folder, upload = _keep(workspace, file), _upload(file_name, None)

    def read() -> DatasetRecord | str:
        with folder.removed_on_failure():
            try:
                return _read(workspace, folder, upload)
            except Mendable as refusal:
                folder.write_upload(_refused(upload, refusal))
                folder.path.rename(_held_files(workspace) / folder.path.name)
                return folder.path.name

    return read


def held_file(workspace: Workspace, id: str) -> Upload:
    return _held(workspace, id).read_upload()


def mend(workspace: Workspace, id: str, options: ReadOptions) -> DatasetRecord | str:
    """Tries a held file again. Answers as `receive_or_hold` does."""
    held = _held(workspace, id)
    upload = held.read_upload().replace(given=options, refusal=None)
    try:
        record = _read_copy(workspace, held, upload)
    except Mendable as refusal:
        held.write_upload(_refused(upload, refusal))
        return id
    held.remove()
    return record


def how_read(workspace: Workspace, id: str) -> HowRead:
    record = datasets.get_dataset(workspace, id)
    upload = workspace.datasets.folder(id).read_upload()
    return HowRead(
        **dict(upload),
        assumed=record.read_with or upload.given,
        questions=questions_of(record.notices, upload.sheets),
        replaceable=_is_replaceable(workspace, id),
    )


def read_again(workspace: Workspace, id: str, changes: ReadOptions) -> DatasetRecord:
    """A new dataset from the kept original. Options that `changes` does not set stay as they were given."""
    old, folder = datasets.get_dataset(workspace, id), workspace.datasets.folder(id)
    upload = folder.read_upload()
    known = [*(column.name for column in old.columns), *upload.given.types]
    if changes.model_fields_set == {"types"} and (unknown := [name for name in changes.types if name not in known]):
        raise unknown_name("column", unknown[0], known, "types")
    given = upload.given.replace(**changes.model_dump(exclude_unset=True))
    record = _read_copy(workspace, folder, upload.replace(given=given), old)
    if not _is_replaceable(workspace, id):
        return record
    preparation.hand_over_drafts(workspace, id, record.id)
    datasets.delete_dataset(workspace, id, cascade=False)
    return datasets.rename_dataset(workspace, record.id, old.name)


def receive_rows(
    workspace: Workspace, name: str, rows: Sequence[Mapping[str, Cell]], types: Mapping[str, ColumnType]
) -> DatasetRecord:
    names = dict.fromkeys(name for row in rows for name in row)
    check_size(workspace.settings, rows=len(rows), columns=len(names))
    if unknown := [name for name in types if name not in names]:
        raise unknown_name("column", unknown[0], names, "types")
    if not all(name.strip() and name.isprintable() for name in names):
        raise InvalidInput("A column's name is blank or cannot be printed.", "Name every column.", field="rows")
    reading = read_rows(rows, types, every_column=True)
    return datasets.store_frame(workspace, new_id(), name, reading.compact, {"notices": reading.notices})


def open_sample(workspace: Workspace) -> DatasetRecord:
    """The simulated motor book."""
    with (resources.SAMPLE_DATA / "motor_policies.csv.gz").open("rb") as file:
        return receive_file(workspace, file, "Sample motor book.csv.gz")()


def _upload(file_name: str, options: ReadOptions | None) -> Upload:
    return Upload(file_name=re.split(r"[/\\]", file_name)[-1], given=options or ReadOptions())


def _keep(workspace: Workspace, file: BinaryIO) -> DatasetFolder:
    for held in _held_files(workspace).iterdir():
        with suppress(FileNotFoundError):
            if held.stat().st_mtime < time.time() - _SECONDS_HELD:
                DatasetFolder(held).remove()
    folder = workspace.datasets.folder(new_id())
    with folder.removed_on_failure():
        folder.write_original(file)
    return folder


@one_turn()
def _read(
    workspace: Workspace, folder: DatasetFolder, upload: Upload, old: DatasetRecord | None = None
) -> DatasetRecord:
    with folder.saving_original():
        reading = read_file(folder.original, upload.given, workspace.settings)
    folder.write_upload(upload.replace(sheets=reading.sheets, members=reading.members))
    name = re.sub(rf"(\.({'|'.join(DATA_SUFFIXES)}))+$", "", upload.file_name, flags=re.I).strip() or "Dataset"
    # Roles that were only proposed are proposed again, now that the columns may be better typed.
    roles = _roles_that_fit(old.roles, Dataset.of(reading.compact)) if old and old.roles_confirmed else None
    details = {
        "file_name": upload.file_name,
        "read_with": reading.assumed,
        "notices": reading.notices,
        "roles_confirmed": old is not None and roles == old.roles,
    }
    return datasets.store_frame(workspace, folder.path.name, old.name if old else name, reading.compact, details, roles)


def _read_copy(
    workspace: Workspace, source: DatasetFolder, upload: Upload, old: DatasetRecord | None = None
) -> DatasetRecord:
    with source.original.open("rb") as file:
        folder = _keep(workspace, file)
    with folder.removed_on_failure():
        return _read(workspace, folder, upload, old)


def _roles_that_fit(roles: Roles, dataset: Dataset) -> Roles | None:
    fitting = {}
    for role, column in roles.assigned().items():
        with suppress(InvalidInput):
            check_roles(Roles(**{role: column}), dataset)
            fitting[role] = column
    return Roles(**fitting) if fitting or not roles.assigned() else None


def _is_replaceable(workspace: Workspace, id: str) -> bool:
    is_source = any(each.source == id for each in datasets.list_datasets(workspace))
    return not is_source and not datasets.dependents_of_dataset(workspace, id)


def _refused(upload: Upload, refusal: Mendable) -> Upload:
    return upload.replace(refusal=str(refusal), sheets=refusal.sheets, members=refusal.members or upload.members)


def _held_files(workspace: Workspace) -> Path:
    path = workspace.settings.data_dir / "refused"
    path.mkdir(exist_ok=True)
    return path


def _held(workspace: Workspace, id: str) -> DatasetFolder:
    if not (id.isascii() and id.isalnum() and len(id) < 100):
        raise NotFound("There is no such file.", "Upload it again.")
    return DatasetFolder(_held_files(workspace) / id)
