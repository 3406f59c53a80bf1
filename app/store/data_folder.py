"""The data folder: its layout, the version of that layout, and which database goes with it."""

import json

from sqlalchemy import Engine

from app.errors import InvalidInput
from app.settings import Settings
from app.store.database import from_newer_release, open_database
from app.store.dataset_files import durable, save_listing

FORMAT_VERSION = 1
"""Of the layout and of the files in a dataset's folder."""


class DataFolder:
    def __init__(self, settings: Settings) -> None:
        self.path = settings.data_dir
        self.url = settings.database_url.get_secret_value()
        self.sqlite = self.path / "ratecraft.sqlite"
        self.datasets = self.path / "datasets"
        self.label = self.path / "workspace.json"
        self.restoring = self.path / "restoring"
        self._database = "PostgreSQL" if self.url else "SQLite"

    def open(self) -> Engine:
        self.check()
        engine = open_database(self.sqlite, self.url)
        if not self.label.exists():
            self.write_label()
        return engine

    def check(self) -> None:
        """Changes nothing."""
        if self.restoring.exists():
            raise InvalidInput(
                f"A restore into {self.path} has not finished.", "If it was stopped, restore into a new folder."
            )
        database = self._labelled() if self.label.exists() else "SQLite" if self.sqlite.exists() else self._database
        # The other database would be empty: the work would seem lost, and there would be no accounts.
        if database != self._database:
            raise InvalidInput(
                f"The workspace in {self.path} keeps its records in {database}.",
                f"{'Unset' if self.url else 'Set'} RATECRAFT_DATABASE_URL. To change database, back up and restore.",
            )

    def write_label(self) -> None:
        draft = self.label.with_suffix(".partial")
        with durable(draft) as file:
            file.write(json.dumps({"format_version": FORMAT_VERSION, "database": self._database}).encode())
        draft.replace(self.label)
        save_listing(self.path)

    def _labelled(self) -> str:
        try:
            label = json.loads(self.label.read_bytes())
            if label["format_version"] > FORMAT_VERSION:
                raise from_newer_release("workspace")
            return str(label["database"])
        except ValueError, KeyError, TypeError:
            raise InvalidInput(f"{self.label} is damaged.", "Restore the workspace from a backup.") from None
