"""What routes are given: the service's resources, and checked path parameters."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Annotated, TypeVar

from anyio import CapacityLimiter, to_thread
from fastapi import Depends, Header, Path, Request
from prometheus_client import CollectorRegistry

from hinlabel.db.database import Database
from hinlabel.networks.service import Target
from hinlabel.runs.memory import memory_limit_bytes
from hinlabel.schemas import Name
from hinlabel.settings import Settings
from hinlabel.worker.loop import Worker

_MOST_HEAVY_JOBS = 16
_MOST_QUICK_JOBS = 4

_Result = TypeVar("_Result")


@dataclass(frozen=True)
class Service:
    settings: Settings
    database: Database
    workers: Sequence[Worker]
    """Those of this process. Others may work on the same database."""
    metrics: CollectorRegistry
    _heavy_jobs: CapacityLimiter = field(default_factory=lambda: CapacityLimiter(_MOST_HEAVY_JOBS))

    _quick_jobs: CapacityLimiter = field(default_factory=lambda: CapacityLimiter(_MOST_QUICK_JOBS))

    @cached_property
    def memory_bytes(self) -> int:
        return memory_limit_bytes(self.settings)

    @property
    def is_busy(self) -> bool:
        """Whether a heavy job is under way. Work on the event loop would then keep waiting for the GIL."""
        return self._heavy_jobs.borrowed_tokens > 0

    async def quick(self, job: Callable[[], _Result]) -> _Result:
        """Run a short read. Such jobs queue in order, as many threads would fight over the GIL and starve a few."""
        return await to_thread.run_sync(job, limiter=self._quick_jobs)

    async def heavy(self, job: Callable[[], _Result]) -> _Result:
        """Run a job that may take long or wait for a lock, on threads that readers do not depend on."""
        return await to_thread.run_sync(job, limiter=self._heavy_jobs)

    def wake_workers(self, *, to_sweep: bool = False) -> None:
        for worker in self.workers:
            worker.wake(to_sweep=to_sweep)


async def service_of(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


Context = Annotated[Service, Depends(service_of)]
NetworkName = Annotated[Name, Path(examples=["library"])]
TypeName = Annotated[Name, Path(alias="type", examples=["paper"])]
RelationName = Annotated[Name, Path(examples=["paper-author"])]
RunName = Annotated[str, Path(description="A run's id, or `latest`: the newest that succeeded.", examples=["latest"])]

_IF_MATCH = Header(pattern=r'^"?\d{1,18}"?$', description="Write only if the network is at this version; else 412.")


async def _target(network: NetworkName, context: Context, if_match: Annotated[str | None, _IF_MATCH] = None) -> Target:
    return Target(context.database, network, context.settings, None if if_match is None else int(if_match.strip('"')))


WriteTarget = Annotated[Target, Depends(_target)]
