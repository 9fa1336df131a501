"""What the API says about runs."""

from datetime import datetime
from typing import Any, Literal

from pydantic import Field

from hinlabel.methods.diagnostics import Diagnostics
from hinlabel.schemas import Problem, Reply, Request

MAX_WAIT_SECONDS = 3600

RunStatus = Literal["queued", "running", "succeeded", "failed", "cancelled"]
Engine = Literal["local", "dask"]
OPEN_STATUSES = ("queued", "running")


class Run(Reply):
    id: str
    network: str
    network_version: int
    status: RunStatus
    progress: float
    """From 0 to 1."""
    parameters: dict[str, Any]
    """The request as it is used, with the defaults filled in."""
    diagnostics: Diagnostics | None
    warnings: list[str]
    error: Problem | None
    n_starts: int
    """More than 1 if a worker died and another took over."""
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None

    @property
    def is_over(self) -> bool:
        return self.status not in OPEN_STATUSES


class WaitQuery(Request):
    wait: float = Field(0, ge=0, le=MAX_WAIT_SECONDS)
    """How many seconds to wait for the run to end."""


class Estimate(Reply):
    memory_bytes: int
    """The peak memory of the worker's process. It errs on the high side."""
    limit_bytes: int | None
    """What a worker has; null if the workers run elsewhere and no limit is set."""
    fits: bool | None
    """Whether it fits in one worker."""
    engine: Engine | None
    """Where it would work, as far as this process knows; null if it would be refused."""
