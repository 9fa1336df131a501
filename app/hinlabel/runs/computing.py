"""Computes a run's result and stages it, in one process or as one member of a team."""

import time
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

import polars as pl

from hinlabel.db.segments import Staging
from hinlabel.methods import dispatch
from hinlabel.methods.diagnostics import Diagnostics
from hinlabel.methods.options import MethodOptions
from hinlabel.methods.outcome import Outcome, Stages
from hinlabel.networks.layout import NetworkData
from hinlabel.results.ranking import ranked
from hinlabel.results.tables import digest_sheet, ranking_sheet, result_sheet
from hinlabel.sheets import Sheets
from hinlabel_core.progress import Progress
from hinlabel_core.team import ALONE, Team

_SEGMENT_BYTES = 256 * 1024


@dataclass(frozen=True)
class Report:
    """What a run's row says of its result. All members of a team have the same, but for the seconds."""

    diagnostics: Diagnostics
    warnings: list[str]


def compute(options: MethodOptions, data: NetworkData, staging: Staging, run_id: int, progress: Progress) -> Report:
    outcome, team = dispatch.run(options, data, Stages(progress)), data.team or ALONE
    progress(0.9)
    began = time.perf_counter()
    with ThreadPoolExecutor(1) as aside:  # writing mostly waits, so the other tables are made meanwhile
        results = aside.submit(staging.add, _result_sheets(run_id, outcome.tables, team))
        others = _other_sheets(run_id, outcome, team)
        results.result()
    progress(0.97)
    staging.add(others)
    outcome.diagnostics.seconds["store"] = round(time.perf_counter() - began, 6)
    return Report(outcome.diagnostics, outcome.warnings)


def _result_sheets(run_id: int, tables: Mapping[str, pl.DataFrame], team: Team) -> Sheets:
    sheets = Sheets()
    for type_name, table in tables.items():
        segment_rows = max(1, int(_SEGMENT_BYTES * len(table) / max(1, table.estimated_size())))
        sheets.fill(replace(result_sheet(run_id, type_name), segment_rows=segment_rows), table, is_first=not team.index)
    return sheets


def _other_sheets(run_id: int, outcome: Outcome, team: Team) -> Sheets:
    sheets = Sheets()
    for name, table in outcome.digest().items():
        sheets.fill(digest_sheet(run_id, name), table, is_first=not team.index)
    for type_name, table in outcome.tables.items():
        if "confidence" in table.columns:
            sheets.fill(ranking_sheet(run_id, type_name), ranked(table, team), is_first=not team.index)
    return sheets
