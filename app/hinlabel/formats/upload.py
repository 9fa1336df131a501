"""A file that a caller sent."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Upload:
    """The bytes as they arrived, gzip included, and what the caller said of them."""

    path: Path
    media_type: str
    """In lower case, without parameters; empty if the caller named none."""
    charset: str | None = None
