"""Carries out one claimed run: loads its version, applies the method and publishes the result."""

import logging
from collections.abc import Hashable
from dataclasses import replace
from importlib.util import find_spec
from typing import Any

from sqlalchemy import select
from sqlalchemy.exc import IntegrityError

from hinlabel.db.database import Database
from hinlabel.db.segments import Staging
from hinlabel.db.tables import runs
from hinlabel.errors import ClusterError, HinlabelError, UnavailableError, UnsolvableError
from hinlabel.methods.options import MethodOptions, parse_options
from hinlabel.networks.layout import NetworkData
from hinlabel.runs import queue
from hinlabel.runs.computing import Report, compute
from hinlabel.runs.engines import Capacity
from hinlabel.runs.reruns import version_of, with_earlier_settings
from hinlabel_core.progress import Progress

logger = logging.getLogger(__name__)

_matrices: dict[Hashable, Any] = {}
"""The relations of this process's last run, which a rerun need not load again."""


class ClaimLostError(Exception):
    """The run was cancelled, deleted or taken over, so its work is of no use."""


def carry_out(database: Database, claim: queue.Claim, progress: Progress, capacity: Capacity | None = None) -> None:
    """End the run as succeeded or failed. If the database is away, the run is left for another start."""
    try:
        try:
            _run_and_publish(database, claim, progress, capacity or Capacity())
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


def _run_and_publish(database: Database, claim: queue.Claim, progress: Progress, capacity: Capacity) -> None:
    with database.reading() as connection:
        run = connection.execute(select(runs).where(runs.c.id == claim.run_id)).first()
    if run is None:
        raise ClaimLostError
    data, staging = version_of(database, run), Staging(database, run.network_id, run.id)
    options = with_earlier_settings(database, run, parse_options(run.request))
    options = options.model_copy(update={"engine": capacity.choose_engine(options, data.catalog)})
    if capacity.scheduler and options.engine == "dask":
        _matrices.clear()
        report = _compute_on_cluster(capacity.scheduler, options, data, staging, run.id, progress)
    else:
        report = compute(options, replace(data, matrices=_matrices), staging, run.id, progress)

    with staging.publishing(version=0) as connection:
        success = {
            "status": "succeeded",
            "progress": 1,
            "parameters": options.shown(),
            "finished_at": database.now,
            "diagnostics": report.diagnostics.model_dump(mode="json"),
            "warnings": report.warnings,
        }
        if not queue.update_if_held(connection, claim, success):
            raise ClaimLostError


def _compute_on_cluster(
    scheduler: str, options: MethodOptions, data: NetworkData, staging: Staging, run_id: int, progress: Progress
) -> Report:
    if find_spec("distributed") is None:
        raise ClusterError("This worker has a Dask scheduler's address, but not Dask. Install hinlabel's extra `dask`.")
    from hinlabel.cluster.coordinator import compute_on_cluster

    return compute_on_cluster(scheduler, options, data.catalog, staging, run_id, progress)
