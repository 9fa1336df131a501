"""The operator's settings. Each is also an environment variable, ``HINLABEL_<NAME>``."""

from pathlib import Path
from typing import Any, Self

from pydantic import Field, SecretStr
from pydantic_settings import BaseSettings, SettingsConfigDict

from hinlabel.validation import explained

MIB = 2**20


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="HINLABEL_", env_ignore_empty=True, frozen=True)

    host: str = "127.0.0.1"
    port: int = Field(8000, ge=0, le=65535)
    data_dir: Path = Path("hinlabel-data")
    database_url: SecretStr | None = None
    workers: int = Field(1, ge=0)
    lease_seconds: float = Field(10, gt=0)
    max_upload_bytes: int = Field(16 * 1024 * MIB, gt=0)
    max_request_bytes: int = Field(64 * MIB, gt=0)

    @classmethod
    def load(cls, **given: Any) -> Self:
        """Read the settings that are not given from the environment."""
        with explained():
            return cls(**given)

    @property
    def url(self) -> str:
        """The database's URL: the given one, or else a SQLite file in the data folder."""
        if self.database_url:
            return self.database_url.get_secret_value()
        return f"sqlite:///{self.data_dir.resolve() / 'hinlabel.db'}"
