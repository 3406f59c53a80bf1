from contextlib import closing

from app.services.access import recover_administrator
from app.services.workspace import Workspace
from app.settings import Settings


def administrator(name: str, settings: Settings) -> None:
    with closing(Workspace(settings)) as workspace:
        password = recover_administrator(workspace, name)
    print(f"{name} is an administrator of {settings.data_dir}. Sign in with this password, then change it:\n{password}")
