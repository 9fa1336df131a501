"""Applies a method to a network in memory, for callers that store nothing."""

from dataclasses import dataclass

from hinlabel.errors import InvalidRequestError
from hinlabel.methods import dispatch
from hinlabel.methods.options import MethodOptions
from hinlabel.methods.outcome import Outcome, Stages
from hinlabel.networks.layout import NetworkData
from hinlabel.paging import Listing
from hinlabel.results.tables import present
from hinlabel_core.progress import Progress, silent

_PIECE_ROWS = 100_000


@dataclass(frozen=True, eq=False)
class Answer:
    data: NetworkData
    options: MethodOptions
    outcome: Outcome

    def listing(self, type_name: str) -> Listing:
        table, classes = self.outcome.tables[type_name], self.outcome.diagnostics.classes
        return Listing(
            lambda start: list(table[start:].iter_slices(_PIECE_ROWS)) or [table.clear()],
            lambda rows: present(self.data, type_name, classes, rows),
        )


def answer(options: MethodOptions, data: NetworkData, progress: Progress = silent) -> Answer:
    if options.engine == "dask":
        raise InvalidRequestError("The dask engine works on stored networks. Store this one and start a run.")
    resolved = dispatch.resolve(options, data.catalog).model_copy(update={"engine": "local"})
    return Answer(data, resolved, dispatch.run(resolved, data, Stages(progress)))
