"""Carries out one claimed run: loads its version, applies the method and publishes the result."""

import logging
import sys
import time
from collections.abc import Hashable
from dataclasses import replace
from typing import Any

from sqlalchemy import select
from sqlalchemy.exc import IntegrityError

from hinlabel.db.database import Database
from hinlabel.db.segments import saving
from hinlabel.db.tables import runs
from hinlabel.errors import HinlabelError, UnavailableError, UnsolvableError
from hinlabel.methods import dispatch
from hinlabel.methods.options import parse_options
from hinlabel.methods.outcome import Stages
from hinlabel.results.tables import fill_results
from hinlabel.runs import queue
from hinlabel.runs.memory import require_fit
from hinlabel.runs.reruns import version_of, with_earlier_settings
from hinlabel.sheets import Sheets
from hinlabel_core.progress import Progress

logger = logging.getLogger(__name__)

_matrices: dict[Hashable, Any] = {}
"""The relations of this process's last run, which a rerun need not load again."""


class ClaimLostError(Exception):
    """The run was cancelled, deleted or taken over, so its work is of no use."""


def carry_out(database: Database, claim: queue.Claim, progress: Progress, *, memory_bytes: int = sys.maxsize) -> None:
    """End the run as succeeded or failed. If the database is away, the run is left for another start."""
    try:
        try:
            _run_and_publish(database, claim, Stages(progress), memory_bytes)
        except (ClaimLostError, IntegrityError):  # staging results breaks a foreign key once the run is deleted
            logger.info("Run %d is no longer this worker's.", claim.run_id)
        except UnavailableError as error:
            if claim.attempt < queue.MAX_STARTS:
                raise
            queue.fail(database, claim, error)
        except Exception as error:
            queue.fail(database, claim, _explain(claim, error))
    except UnavailableError as error:
        logger.warning("Run %d could not end. %s", claim.run_id, error)


def _explain(claim: queue.Claim, error: Exception) -> HinlabelError:
    if isinstance(error, HinlabelError):
        return error
    if isinstance(error, MemoryError):
        return UnsolvableError("The worker has too little memory for this run.")
    logger.error("Run %d failed.", claim.run_id, exc_info=error)
    return HinlabelError("The run failed on a fault in hinlabel. The worker's log has the details.")


def _run_and_publish(database: Database, claim: queue.Claim, stages: Stages, memory_bytes: int) -> None:
    with database.reading() as connection:
        run = connection.execute(select(runs).where(runs.c.id == claim.run_id)).first()
    if run is None:
        raise ClaimLostError
    data = replace(version_of(database, run), matrices=_matrices)
    options = with_earlier_settings(database, run, parse_options(run.request))
    require_fit(options, data.catalog, memory_bytes)
    outcome = dispatch.run(options, data, stages)

    stages.progress(0.9)
    began, results = time.perf_counter(), Sheets()
    fill_results(results, run.id, outcome)
    with saving(database, results, network_id=run.network_id, version=0, run_id=run.id) as connection:
        outcome.diagnostics.seconds["store"] = round(time.perf_counter() - began, 6)
        success = {
            "status": "succeeded",
            "progress": 1,
            "parameters": options.shown(),
            "finished_at": database.now,
            "diagnostics": outcome.diagnostics.model_dump(mode="json"),
            "warnings": outcome.warnings,
        }
        if not queue.update_if_held(connection, claim, success):
            raise ClaimLostError
