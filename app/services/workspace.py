"""One data folder, open."""

from secrets import token_urlsafe

from sqlalchemy.orm import sessionmaker

from app import admission, cluster
from app.errors import InvalidInput
from app.services.attempts import Attempts
from app.services.jobs import Jobs
from app.settings import Settings
from app.store.accounts import AccountStore
from app.store.audit import AuditStore
from app.store.challengers import ChallengerStore
from app.store.data_folder import DataFolder
from app.store.datasets import DatasetStore
from app.store.jobs import JobStore
from app.store.models import ModelStore
from app.store.openings import OpeningStore
from app.store.plans import PlanStore
from app.store.trends import TrendStore


class Workspace:
    def __init__(self, settings: Settings) -> None:
        try:
            # Policy data is confidential, so other users of the machine get no access.
            settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            cause = f"The data folder {settings.data_dir} cannot be made: {error.strerror}."
            raise InvalidInput(cause, "Choose another with --data-dir.") from error
        self.settings = settings
        folder = DataFolder(settings)
        self._engine = folder.open()
        sessions = sessionmaker(self._engine, expire_on_commit=False)
        self.datasets = DatasetStore(sessions, folder.datasets)
        self.datasets.sweep()
        self.models = ModelStore(sessions)
        self.challengers = ChallengerStore(sessions)
        self.plans = PlanStore(sessions)
        self.trends = TrendStore(sessions)
        self.openings = OpeningStore(sessions)
        self.accounts = AccountStore(sessions)
        self.audit = AuditStore(sessions)
        self.attempts = Attempts()
        self.set_up_code = token_urlsafe(24)
        self.jobs = Jobs(JobStore(sessions, settings.data_dir / "runners"))
        admission.use(settings)
        cluster.use(settings)

    def close(self) -> None:
        self.jobs.close()
        self._engine.dispose()
