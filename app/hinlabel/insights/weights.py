"""How much each relation counted in a run."""

from collections.abc import Iterable, Mapping

from hinlabel.methods.options import GraphOptions, MethodOptions, WeightedOptions
from hinlabel_core import Network
from hinlabel_core.graph import Graph
from hinlabel_core.insights.links import Links


def whole_graph_name(options: MethodOptions) -> str | None:
    """What stands for the relation in a graph that is not made of merged ones."""
    if not isinstance(options, GraphOptions):
        return None
    return "points" if options.graph else "path" if options.path else None


def relation_factors(
    options: MethodOptions, relations: Iterable[str], learned: Mapping[str, float] | None
) -> dict[str, float]:
    """From resolved options, or from the weights that ``auto`` learned. A relation that was left out has 0."""
    given = learned or (options.relation_weights if isinstance(options, WeightedOptions | GraphOptions) else 1.0)
    chosen = options.relations if isinstance(options, GraphOptions) else None
    return {
        name: (chosen is None or name in chosen) * (given.get(name, 1.0) if isinstance(given, Mapping) else given)
        for name in relations
    }


def links_of(source: Network | Graph, options: MethodOptions, learned: Mapping[str, float] | None) -> Links:
    if isinstance(source, Graph) and (name := whole_graph_name(options)):
        return Links.whole(source, name)
    network = source.network if isinstance(source, Graph) else source
    return Links.of(source, relation_factors(options, network.relations, learned))
