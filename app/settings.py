"""Settings, each of which is also a RATECRAFT_* environment variable."""

from pathlib import Path

from platformdirs import user_data_path
from pydantic import Field, PositiveInt, SecretStr
from pydantic_settings import BaseSettings, SettingsConfigDict


class Limits(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="RATECRAFT_", frozen=True)

    max_file_bytes: PositiveInt = 4 * 1024**3
    max_rows: PositiveInt = 50_000_000
    max_columns: PositiveInt = 2_000
    max_request_bytes: PositiveInt = 64 * 1024**2
    cache_bytes: PositiveInt = 2 * 1024**3
    work_bytes: PositiveInt | None = None
    """For all the work under way. A share of the machine's or container's memory unless given."""
    scheduler: str = ""
    """The address of a Dask scheduler."""


class Settings(Limits):
    host: str = "127.0.0.1"
    port: int = Field(default=8000, ge=0, le=65535)
    data_dir: Path = Field(default_factory=lambda: user_data_path("ratecraft", appauthor=False))
    database_url: SecretStr = SecretStr("")
    no_browser: bool = False
    allowed_hosts: str = ""
    trusted_proxies: str = "127.0.0.1,::1"
    session_hours: float = Field(default=12, gt=0, le=8760)
