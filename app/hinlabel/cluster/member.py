"""The tasks that run on a Dask worker: getting ready for an attempt, and computing one part of a run."""

import gc
import logging
import time
from contextlib import closing
from dataclasses import dataclass, field, replace
from importlib.metadata import version
from typing import Any

from distributed import get_worker, secede
from sqlalchemy import select
from sqlalchemy.exc import IntegrityError

from hinlabel.cluster.post import BrokenTeamError, Office, Post
from hinlabel.db.database import Database
from hinlabel.db.segments import Staging
from hinlabel.db.tables import runs
from hinlabel.errors import ClusterError, HinlabelError, UnavailableError, UnsolvableError
from hinlabel.methods.options import MethodOptions
from hinlabel.runs.computing import Report, compute
from hinlabel.runs.reruns import version_of
from hinlabel_core import CoreError
from hinlabel_core.team import Team
from hinlabel_core.threads import limit_threads

logger = logging.getLogger(__name__)

PROGRESS_TOPIC = "hinlabel-progress"

_REPORT_SECONDS = 0.25


@dataclass(frozen=True)
class Order:
    """One attempt at a run."""

    attempt: str
    run_id: int
    addresses: list[str]
    """The worker of each member. After a loss, one worker may have several."""
    options: MethodOptions = field(repr=False)
    database_url: str = field(repr=False)  # Dask logs the arguments of a task that fails


@dataclass(frozen=True)
class Delivery:
    report: Report
    placed: list[dict[str, Any]]
    """The segments that this member has staged."""


def get_ready(attempt: str) -> str:
    """Start to take this attempt's mail, and return the release that this worker has."""
    worker = get_worker()
    limit_threads(worker.state.nthreads)
    Office.of(worker).open(attempt)
    return version("hinlabel")


def work(order: Order, index: int) -> Delivery | HinlabelError | BrokenTeamError:
    """An error is returned, and not raised: Dask would keep its frames, and with them the run's arrays."""
    secede()  # members wait for each other, so none may wait for a thread
    outcome = _try_part(order, index)
    gc.collect()
    return outcome


def _try_part(order: Order, index: int) -> Delivery | HinlabelError | BrokenTeamError:
    try:
        with (
            Post(get_worker(), order.attempt, order.addresses, index) as post,
            closing(Database(order.database_url)) as database,
        ):
            return _compute_part(order, Team(index, len(order.addresses), post.exchange), post, database)
    except UnavailableError as error:
        return UnavailableError(f"On a Dask worker: {error}")
    except CoreError as error:
        return ClusterError(str(error))
    except HinlabelError as error:
        return type(error)(str(error))
    except (BrokenTeamError, IntegrityError):  # staging breaks a foreign key once the run is deleted
        return BrokenTeamError()
    except MemoryError:
        return UnsolvableError("A Dask worker has too little memory for this run.")
    except Exception:
        logger.exception("Run %d failed.", order.run_id)
        return HinlabelError("The run failed on a fault in hinlabel. A Dask worker's log has the details.")


def _compute_part(order: Order, team: Team, post: Post, database: Database) -> Delivery:
    with database.reading() as connection:
        run = connection.execute(select(runs).where(runs.c.id == order.run_id)).first()
    if run is None:
        raise ClusterError("A Dask worker does not find the run. The database URL must lead to one database from all.")
    worker, reported_at = get_worker(), 0.0

    def progress(share: float) -> None:
        nonlocal reported_at
        post.require_wanted()
        if team.index == 0 and time.monotonic() - reported_at > _REPORT_SECONDS:
            reported_at = time.monotonic()
            worker.log_event(PROGRESS_TOPIC, {"attempt": order.attempt, "share": float(share)})

    team.meet()  # so the first report of progress says that all have begun
    staging = Staging(database, run.network_id, run.id)
    report = compute(order.options, replace(version_of(database, run), team=team), staging, run.id, progress)
    staging.flush()
    team.meet()
    return Delivery(report, staging.placed)
