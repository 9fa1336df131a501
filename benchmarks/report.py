"""Measured rows: how they are saved, and how they become Markdown."""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from pathlib import Path

from benchmarks.timing import Timing, duration, markdown_header, markdown_row


@dataclass(frozen=True)
class Row:
    table: str
    cells: dict[str, str]
    """By column. The first one names the row."""
    ratio: float | None = None
    target: float | None = None
    """The least ratio that passes, or with ``at_most`` the greatest."""
    at_most: bool = False
    unit: str = "times as fast"

    @property
    def name(self) -> str:
        return next(iter(self.cells.values()))

    @property
    def is_missed(self) -> bool:
        return self.target is not None and (self.ratio > self.target if self.at_most else self.ratio < self.target)

    @property
    def figure(self) -> str:
        """The ratio, with a further digit where rounding would hide a miss."""
        rounded = float(f"{self.ratio:.2g}")
        return f"{self.ratio:.3g}" if self.ratio >= 10 or rounded == self.target else f"{rounded:g}"

    @property
    def columns(self) -> dict[str, str]:
        if self.ratio is None:
            return self.cells
        target = "" if self.target is None else f"{'at most ' * self.at_most}{self.target:.2g}"
        return self.cells | {self.unit: f"**{self.figure}**" if self.is_missed else self.figure, "target": target}


def compared(table: str, what: str, beside: str, ours: Timing, theirs: Timing, target: float | None) -> Row:
    rounds = " and ".join(dict.fromkeys(str(len(timing.seconds)) for timing in (ours, theirs)))
    cells = {"what": what, "hinlabel": duration(ours.median), "beside": beside, "its time": duration(theirs.median)}
    return Row(table, cells | {"rounds": rounds}, ours.speedup_over(theirs), target)


@dataclass
class Record:
    """One part's rows, with what they were measured on."""

    part: str
    hardware: str
    scale: float
    is_complete: bool = False
    rows: list[Row] = field(default_factory=list)

    def save(self, folder: Path) -> None:
        draft = folder / f"{self.part}.draft"
        draft.write_text(json.dumps(asdict(self), indent=1))
        draft.replace(folder / f"{self.part}.json")

    @classmethod
    def load(cls, path: Path) -> "Record":
        saved = json.loads(path.read_text())
        return cls(**saved | {"rows": [Row(**row) for row in saved["rows"]]})


def heading(row: Row) -> str:
    return f"\n### {row.table}\n\n{markdown_header(list(row.columns))}"


def by_table(rows: Iterable[Row]) -> dict[str, list[Row]]:
    tables: dict[str, list[Row]] = {}
    for row in rows:
        tables.setdefault(row.table, []).append(row)
    return tables


def markdown(records: list[Record]) -> str:
    hardware = "; ".join(dict.fromkeys(record.hardware for record in records))
    lines = [f"Measured on {hardware}. **Bold** marks a missed target."]
    for record in records:
        if record.scale != 1:
            lines.append(f"The part `{record.part}` ran at {record.scale:g} of its size.")
        if not record.is_complete:
            lines.append(f"The part `{record.part}` did not finish.")
    for rows in by_table(row for record in records for row in record.rows).values():
        lines += [heading(rows[0]), *(markdown_row(row.columns.values()) for row in rows)]
    return "\n".join(lines) + "\n"
