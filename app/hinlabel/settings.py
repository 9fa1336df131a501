"""The operator's settings. Each is also an environment variable, ``HINLABEL_<NAME>``."""

import re
from ipaddress import ip_address
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, SecretStr, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from hinlabel.limits import Limits
from hinlabel.validation import explained

_CommaList = Annotated[
    tuple[str, ...],
    NoDecode,
    BeforeValidator(lambda given: given.replace(",", " ").lower().split() if isinstance(given, str) else given),
]


class Settings(BaseSettings, Limits):
    model_config = SettingsConfigDict(env_prefix="HINLABEL_", env_ignore_empty=True, frozen=True)

    host: str = "127.0.0.1"
    port: int = Field(8000, ge=0, le=65535)
    data_dir: Path = Path("hinlabel-data")
    database_url: SecretStr | None = None
    workers: int = Field(1, ge=0)
    api_key: SecretStr | None = None
    allowed_hosts: _CommaList = ()
    cors_origins: _CommaList = ()
    dask_scheduler: str | None = None
    lease_seconds: float = Field(10, gt=0)
    keep_runs_days: float | None = Field(None, gt=0)
    log_format: Literal["auto", "json", "text"] = "auto"

    @field_validator("api_key")
    @classmethod
    def _fit_for_a_header(cls, key: SecretStr | None) -> SecretStr | None:
        if key is not None and not re.fullmatch(r"\s*[!-~]+\s*", key.get_secret_value()):
            raise ValueError("A key is one word of ASCII. Make one with `openssl rand -hex 32`")
        return key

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


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
