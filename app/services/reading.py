"""Taking files in."""

import re
from collections.abc import Callable
from typing import BinaryIO

from app import resources
from app.data.reading.files import read_file
from app.data.reading.options import ReadOptions
from app.services.datasets import store_frame
from app.services.workspace import Workspace
from app.store.datasets import DatasetRecord
from app.store.schema import new_id


def receive_file(
    workspace: Workspace, file: BinaryIO, file_name: str, options: ReadOptions | None = None
) -> Callable[[], DatasetRecord]:
    """Keeps the upload, and returns the work of reading it, which may outlast the request."""
    id = new_id()
    folder = workspace.datasets.folder(id)
    with folder.removed_on_failure():
        folder.write_original(file)
    file_name = re.split(r"[/\\]", file_name)[-1]
    name = re.sub(r"(\.(csv|tsv|txt|gz|zip|parquet|xls[xmb]?|ods|sas7bdat))+$", "", file_name, flags=re.I)

    def read() -> DatasetRecord:
        with folder.removed_on_failure():
            reading = read_file(folder.original, options, workspace.settings)
            details = {"file_name": file_name, "read_with": reading.assumed, "notices": reading.notices}
            return store_frame(workspace, id, name.strip() or "Dataset", reading.frame, details)

    return read


def open_sample(workspace: Workspace) -> DatasetRecord:
    """The simulated motor book."""
    with (resources.SAMPLE_DATA / "motor_policies.csv.gz").open("rb") as file:
        return receive_file(workspace, file, "Sample motor book.csv.gz")()
