"""GNetMine."""

from functools import partial

from hinlabel.errors import require_names
from hinlabel.methods.classifiers import check_classifier, classify
from hinlabel.methods.options import GnetmineOptions, Weights
from hinlabel.methods.outcome import Outcome, Stages
from hinlabel.networks.catalog import Catalog
from hinlabel.networks.layout import NetworkData
from hinlabel.networks.snapshot import Snapshot
from hinlabel_core.methods.gnetmine import fill_weights, gnetmine


def resolve(options: GnetmineOptions, catalog: Catalog) -> GnetmineOptions:
    check_classifier(options, catalog)
    require_names(named(options.relation_weights), catalog.relations, "relation")
    require_names(named(options.label_weights), catalog.types, "type")
    filled = {
        "relation_weights": fill_weights(options.relation_weights, catalog.relations, "relation"),
        "label_weights": fill_weights(options.label_weights, catalog.types, "type"),
    }
    return options.model_copy(update=filled)


def run(options: GnetmineOptions, data: NetworkData, stages: Stages) -> Outcome:
    weights = fill_weights(options.relation_weights, data.catalog.relations, "relation")
    used = {name: weight for name, weight in weights.items() if weight > 0}
    with stages.timed("load", 0, 0.1):
        snapshot = Snapshot.load(data, used)
    classifier = partial(gnetmine, snapshot.network, relation_weights=used, label_weights=options.label_weights)
    return classify(classifier, options, snapshot, stages)


def named(weights: Weights) -> list[str]:
    return list(weights) if isinstance(weights, dict) else []
