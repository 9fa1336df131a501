"""Where a run works: in one worker, or spread over a Dask cluster."""

from dataclasses import dataclass

from hinlabel.errors import InvalidRequestError, TooLargeError
from hinlabel.limits import GIB
from hinlabel.methods.options import ClassifierOptions, GraphOptions, HarmonicOptions, MethodOptions
from hinlabel.networks.catalog import Catalog
from hinlabel.runs.memory import estimate_memory_bytes, memory_limit_bytes
from hinlabel.runs.schemas import Engine
from hinlabel.settings import Settings
from hinlabel_core.propagation import MAX_LINKS

_SPREAD_METHODS = ("auto", "gnetmine", "harmonic")


@dataclass(frozen=True)
class Capacity:
    """What a worker has."""

    memory_bytes: int | None = None
    """None if it is not known, or not limited."""
    scheduler: str | None = None
    is_known: bool = True
    """False in an API process whose workers run elsewhere. They may have a cluster that it has not been told of."""

    @classmethod
    def of_worker(cls, settings: Settings) -> "Capacity":
        return cls(memory_limit_bytes(settings), settings.dask_scheduler)

    @classmethod
    def seen_by_api(cls, settings: Settings) -> "Capacity":
        """This machine's memory says nothing of workers that run elsewhere. Each of those checks for itself."""
        if settings.workers:
            return cls.of_worker(settings)
        return cls(settings.max_run_memory_bytes, settings.dask_scheduler, is_known=False)

    def fits(self, options: MethodOptions, catalog: Catalog) -> bool:
        return self.memory_bytes is None or estimate_memory_bytes(options, catalog) <= self.memory_bytes

    def choose_engine(self, options: MethodOptions, catalog: Catalog) -> Engine:
        """Raise if the run can work nowhere."""
        obstacle = _obstacle(options)
        if options.engine == "dask":
            if self.is_known and not self.scheduler:
                raise InvalidRequestError(
                    "The dask engine needs the operator's setting HINLABEL_DASK_SCHEDULER. Leave the engine out."
                )
            if obstacle:
                raise InvalidRequestError(f"The dask engine does not take {obstacle}. Leave one of the two out.")
            return "dask"
        fits, n_links = self.fits(options, catalog), sum(entry.n_links for entry in catalog.relations.values())
        if options.engine == "auto" and self.scheduler and not obstacle and (not fits or n_links > MAX_LINKS):
            return "dask"
        if fits:
            return "local"
        advice = "Use a larger worker, fewer classes, or the method gnetmine, which needs the least."
        if self.scheduler:
            advice += f" The dask engine does not take {obstacle}." if obstacle else " Or leave the engine out."
        raise TooLargeError(
            f"This run needs about {estimate_memory_bytes(options, catalog) / GIB:,.2f} GiB of memory, and a worker "
            f"has {(self.memory_bytes or 0) / GIB:,.2f} GiB. {advice}"
        )


def _obstacle(options: MethodOptions) -> str | None:
    """What in a run needs the whole network in one process."""
    if options.method not in _SPREAD_METHODS:
        return f"the method {options.method}"
    if isinstance(options, ClassifierOptions) and options.solver == "closed_form":
        return "the solver closed_form"
    if isinstance(options, GraphOptions) and (options.path or options.graph):
        return "a path" if options.path else "a graph of points"
    if isinstance(options, HarmonicOptions) and options.shares_of is not None:
        return "shares_of"
    return None
