"""Hands a run to a Dask cluster, with one member of a team on each of its workers, and watches over it.

Members trade rows at every step, so none can go on without the others. When one is lost, all start again, as the same
number of members: the sums then come out bit for bit as they would have.
"""

import asyncio
import logging
import math
import secrets
import time
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Mapping
from concurrent.futures import CancelledError
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any, TypeVar

from distributed import Client, Future, KilledWorker, Lock

from hinlabel.cluster import member
from hinlabel.cluster.post import BrokenTeamError
from hinlabel.db.segments import Staging
from hinlabel.errors import ClusterError, HinlabelError, TooLargeError
from hinlabel.limits import GIB
from hinlabel.methods.options import MethodOptions
from hinlabel.networks.catalog import Catalog
from hinlabel.runs.computing import Report
from hinlabel.runs.memory import estimate_memory_bytes
from hinlabel.runs.queue import MAX_STARTS
from hinlabel_core.progress import Progress

logger = logging.getLogger(__name__)

_Reply = TypeVar("_Reply")

_POLL_SECONDS = 0.05
_CONNECT_SECONDS = 10
_REPLY_SECONDS = 60
_WAIT_FOR_WORKERS_SECONDS = 30
_STEADY_SECONDS = 5  # a cluster that has gained no worker for this long is taken to be whole
_USABLE_SHARE = 0.95  # of a worker's memory limit; past it, Dask's nanny kills the worker
_LOST_SCHEDULER = "The Dask scheduler was lost, and nothing was stored. Restart it and its workers, then run again."


def compute_on_cluster(
    scheduler: str, options: MethodOptions, catalog: Catalog, staging: Staging, run_id: int, progress: Progress
) -> Report:
    """The members stage the result themselves. ``staging`` only learns where their segments lie."""

    async def coordinate() -> list[member.Delivery]:
        async with _connected(scheduler) as client:
            database_url = staging.database.url.render_as_string(hide_password=False)
            return await _Coordinator(client, options, catalog, database_url, run_id, progress).run()

    deliveries = asyncio.run(coordinate())
    staging.placed += [placement for delivery in deliveries for placement in delivery.placed]
    return deliveries[0].report


@asynccontextmanager
async def _connected(scheduler: str) -> AsyncIterator[Client]:
    """Leaving the block cancels whatever tasks are left."""
    try:
        client = await Client(scheduler, asynchronous=True, timeout=_CONNECT_SECONDS, name="hinlabel")
    except (OSError, ValueError) as error:
        logger.error("The Dask scheduler at %s cannot be reached: %s", scheduler, error)
        raise ClusterError("The Dask scheduler cannot be reached. Check it, and HINLABEL_DASK_SCHEDULER.") from error
    try:
        yield client
    finally:
        with suppress(OSError):
            await asyncio.wait_for(client.close(), _CONNECT_SECONDS)


@dataclass
class _Coordinator:
    client: Client
    options: MethodOptions
    catalog: Catalog
    database_url: str
    run_id: int
    progress: Progress
    attempt: str = ""
    share: float | None = None
    """The attempt's progress, once all its members have begun."""

    async def run(self) -> list[member.Delivery]:
        self.client.subscribe_topic(member.PROGRESS_TOPIC, self._note_progress)
        async with self._turn():
            n_members = None
            for _ in range(MAX_STARTS):
                addresses = await self._find_room(n_members)
                with suppress(BrokenTeamError):
                    return await self._attempt(addresses)
                logger.warning("Run %d lost a Dask worker, and starts again.", self.run_id)
                n_members = len(addresses)
        raise ClusterError(
            f"The run lost a Dask worker {MAX_STARTS} times. They may lack memory, or be unable to reach each other."
        )

    @asynccontextmanager
    async def _turn(self) -> AsyncIterator[None]:
        """A run may need all the cluster's memory, so runs take turns. The lock of a dead worker lapses."""
        lock = Lock("hinlabel")
        if not await self._ask(lock.acquire(timeout=0)):
            logger.info("Run %d waits for its turn on the Dask cluster.", self.run_id)
            while not await self._ask(lock.acquire(timeout=0.25)):
                self.progress(0)
        try:
            yield
        finally:
            with suppress(ClusterError, RuntimeError):
                await self._ask(lock.release(), _CONNECT_SECONDS)

    async def _find_room(self, n_members: int | None) -> list[str]:
        """Choose a worker for each member; at first, one member for each worker. Workers may still be starting."""
        deadline, self.share = time.monotonic() + _WAIT_FOR_WORKERS_SECONDS, None
        n_seen = 0
        while True:
            limits = await self._usable_workers()
            addresses = ([*limits] * (n_members or 1))[: n_members or len(limits)]
            n_bytes = estimate_memory_bytes(self.options, self.catalog, n_members=len(addresses) or 1)
            short = [limits[name] for name, count in Counter(addresses).items() if limits[name] < count * n_bytes]
            if addresses and not short:
                return addresses
            if n_members is None and len(limits) > n_seen:
                deadline, n_seen = time.monotonic() + _STEADY_SECONDS, len(limits)
            if time.monotonic() > deadline:
                raise _no_room(len(limits), n_bytes, min(short, default=0), is_retry=n_members is not None)
            await self._pause()

    async def _attempt(self, addresses: list[str]) -> list[member.Delivery]:
        self.attempt, self.share = secrets.token_hex(8), None
        releases = await self._call(member.get_ready, [(address, self.attempt) for address in {*addresses}])
        if others := {*releases} - {version("hinlabel")}:
            raise ClusterError(
                f"A Dask worker has hinlabel {others.pop()}, not {version('hinlabel')}. Install the same."
            )
        order = member.Order(self.attempt, self.run_id, addresses, self.options, self.database_url)
        return await self._call(member.work, [(address, order, index) for index, address in enumerate(addresses)])

    async def _call(self, task: Any, calls: list[tuple[Any, ...]]) -> list[Any]:
        """Run a task on each worker that a call begins with. The first that fails ends them all."""
        futures = [self.client.submit(task, *rest, workers=[address], pure=False) for address, *rest in calls]
        results: dict[Future[Any], Any] = {}
        try:
            while len(results) < len(futures):
                await self._pause()
                if {address for address, *_ in calls} - (await self._usable_workers()).keys():
                    raise BrokenTeamError
                for future in futures:
                    if future.done() and future not in results:
                        results[future] = await self._result_of(future)
        finally:
            for future in futures:
                future.release()
        return [results[future] for future in futures]

    async def _result_of(self, future: Future[Any]) -> Any:
        """A result whose worker has just died would never come."""
        try:
            result = await asyncio.wait_for(future.result(), _REPLY_SECONDS)
        except (KilledWorker, TimeoutError, asyncio.CancelledError, CancelledError) as error:
            await self._usable_workers()
            raise BrokenTeamError from error
        except ImportError as error:
            raise ClusterError(f"A Dask worker lacks hinlabel or a part of it ({error}). Install it there.") from error
        if isinstance(result, HinlabelError | BrokenTeamError):
            raise result
        return result

    async def _usable_workers(self) -> dict[str, float]:
        """The memory of each. One that Dask has paused for lack of memory starts no task, but finishes what it has."""
        if self.client.status != "running" or self.client.scheduler is None:
            raise ClusterError(_LOST_SCHEDULER)
        workers = (await self._ask(self.client.scheduler.identity(n_workers=-1)))["workers"]
        return {
            address: _USABLE_SHARE * (facts["memory_limit"] or math.inf)
            for address, facts in sorted(workers.items())
            if facts["status"] == "running" or self.share is not None
        }

    async def _ask(self, request: Awaitable[_Reply], seconds: float = _REPLY_SECONDS) -> _Reply:
        """Await the scheduler's reply. A client that has lost it tries to connect again, but its tasks are gone."""
        asking, deadline = asyncio.ensure_future(request), time.monotonic() + seconds
        try:
            while (await asyncio.wait([asking], timeout=_POLL_SECONDS))[1]:
                if self.client.status != "running" or time.monotonic() > deadline:
                    raise ClusterError(_LOST_SCHEDULER)
            return asking.result()
        except OSError as error:
            raise ClusterError(_LOST_SCHEDULER) from error
        finally:
            asking.cancel()

    async def _pause(self) -> None:
        self.progress(self.share or 0)
        await asyncio.sleep(_POLL_SECONDS)

    def _note_progress(self, event: tuple[float, Mapping[str, Any]]) -> None:
        if event[1]["attempt"] == self.attempt:
            self.share = event[1]["share"]


def _no_room(n_workers: int, n_bytes: int, limit_bytes: float, *, is_retry: bool) -> HinlabelError:
    if n_workers == 0:
        return ClusterError(
            "The Dask cluster has no worker, or all are paused for lack of memory. Start or restart some."
        )
    if is_retry:
        return ClusterError("The run lost a Dask worker, and the rest have too little memory for it. Replace that one.")
    return TooLargeError(
        f"On {n_workers} Dask workers this run needs about {n_bytes / GIB:,.2f} GiB of memory in each, and one has "
        f"{limit_bytes / GIB:,.2f} GiB. Add workers, or give them more memory."
    )
