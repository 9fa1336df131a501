"""The parts of ``python -m benchmarks``. Each is a function from a scale to rows, imported only when it runs."""

import signal
import sys
from pathlib import Path
from pkgutil import resolve_name

from benchmarks.machine import hardware
from benchmarks.report import Record, heading
from benchmarks.timing import markdown_row

PARTS = {
    "solver": "benchmarks.shapes:rows",
    "classify": "benchmarks.interfaces:classify_rows",
    "sqlite": "benchmarks.interfaces:sqlite_rows",
    "postgresql": "benchmarks.interfaces:postgresql_rows",
    "features": "benchmarks.features:rows",
    "scale": "benchmarks.scale:rows",
}
GROUPS = {"interfaces": ["classify", "sqlite", "postgresql"]}


def measure(part: str, scale: float, folder: Path) -> None:
    """Print and save each row as soon as it is measured."""
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))  # so that the servers are stopped, and their files removed
    record = Record(part, hardware(), scale)
    record.save(folder)
    for row in resolve_name(PARTS[part])(scale):
        if not record.rows or row.table != record.rows[-1].table:
            print(heading(row))
        print(markdown_row(row.columns.values()), flush=True)
        record.rows.append(row)
        record.save(folder)
    record.is_complete = True
    record.save(folder)
