"""Reads another classifier's output, from a request or from the objects' attributes."""

import json
import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from hinlabel.errors import InvalidDataError, InvalidRequestError, require_names
from hinlabel.methods.graphs import LoadedGraph
from hinlabel.methods.options import HarmonicOptions
from hinlabel.networks.catalog import Catalog
from hinlabel.networks.layout import detail_sheets
from hinlabel_core.arrays import Floats


def check_external(options: HarmonicOptions, catalog: Catalog) -> None:
    if options.external is not None and options.external_attribute is not None:
        raise InvalidRequestError("Give external or external_attribute, not both.")
    if options.shares_of is not None and (options.external or options.external_attribute):
        raise InvalidRequestError(
            "shares_of divides scores among the known objects alone. Leave out the external output."
        )
    outputs = (options.external or {}).values()
    require_names({name for output in outputs for name in _as_shares(output)}, catalog.classes, "class")


def external_outputs(options: HarmonicOptions, loaded: LoadedGraph) -> dict[str, Floats] | None:
    """Return objects x classes for each type. An object with no output has a row of zeros."""
    if options.external:
        given = zip(loaded.rows_of(list(options.external), "external"), options.external.values(), strict=True)
        return _stacked(loaded, ((row, output) for row, output in given if row >= 0))
    if options.external_attribute is None:
        return None
    outputs = []
    for type_name, rows in loaded.graph.network.rows.items():
        for row, text in zip(*loaded.snapshot.read(detail_sheets(type_name)["attributes"], type_name), strict=True):
            if (output := json.loads(text).get(options.external_attribute)) is not None:
                outputs.append((rows.start + row, output))
    if not loaded.graph.network.team.any(len(outputs)):
        raise InvalidRequestError(f"No object of the graph has the attribute {options.external_attribute!r}.")
    return _stacked(loaded, outputs)


def _stacked(loaded: LoadedGraph, outputs: Iterable[tuple[int, Any]]) -> dict[str, Floats]:
    columns = {name: column for column, name in enumerate(loaded.snapshot.classes)}
    stacked = np.zeros((loaded.graph.n_objects, len(columns)))
    for row, output in outputs:
        for name, share in _as_shares(output).items():
            if name not in columns:
                require_names([name], columns, "class")
            stacked[row, columns[name]] = share
    return loaded.graph.network.split(stacked)


def _as_shares(output: Any) -> dict[str, float]:
    if type(output) in (str, int):
        return {str(output): 1}
    if isinstance(output, dict) and all(type(v) in (int, float) and 0 <= v < math.inf for v in output.values()):
        return output
    raise InvalidDataError(f"The external output {output!r:.200} is neither a class nor a map of class to probability.")
