"""The limits that an operator can set. Each is also a setting, and so an environment variable."""

from pydantic import BaseModel, ConfigDict, Field

MIB, GIB = 2**20, 2**30


class Limits(BaseModel):
    model_config = ConfigDict(frozen=True)

    max_upload_bytes: int = Field(16 * GIB, gt=0)
    max_unpacked_bytes: int = Field(16 * GIB, gt=0)
    max_request_bytes: int = Field(64 * MIB, gt=0)
    max_nesting: int = Field(32, gt=0, le=100)
    max_id_bytes: int = Field(2_000, gt=0, le=2_000)  # ids are index keys, and PostgreSQL takes few more bytes
    max_classes: int = Field(2_000, gt=0, le=5_000)
    max_queued_runs: int = Field(1_000, gt=0)
    max_requests_per_second: float = Field(5_000, gt=0)
    max_call_links: int = Field(1_000_000, gt=0)
    max_call_points: int = Field(100_000, gt=0)
    max_call_scores: int = Field(5_000_000, gt=0)
    max_concurrent_calls: int = Field(16, gt=0)
    max_run_seconds: float = Field(6 * 3600, gt=0)
    max_run_memory_bytes: int | None = Field(None, gt=0)
    """By default, what the worker's machine or container has."""


DEFAULT_LIMITS = Limits()
