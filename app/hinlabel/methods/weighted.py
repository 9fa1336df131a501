"""GNetMine and auto: the classifiers that keep types and relations apart, with a weight for each."""

from dataclasses import asdict
from functools import partial

from hinlabel.errors import InvalidRequestError, require_names
from hinlabel.methods.classifiers import check_classifier, classify
from hinlabel.methods.diagnostics import Accuracy
from hinlabel.methods.options import TUNE, AutoOptions, GnetmineOptions, WeightedOptions, Weights
from hinlabel.methods.outcome import Outcome, Stages
from hinlabel.networks.catalog import Catalog
from hinlabel.networks.layout import NetworkData
from hinlabel.networks.snapshot import Snapshot
from hinlabel_core.methods.auto import Settings, auto
from hinlabel_core.methods.gnetmine import fill_weights, gnetmine


def resolve_gnetmine(options: GnetmineOptions, catalog: Catalog) -> GnetmineOptions:
    return options.model_copy(update=_checked_weights(options, catalog))


def run_gnetmine(options: GnetmineOptions, data: NetworkData, stages: Stages) -> Outcome:
    weights = fill_weights(options.relation_weights, data.catalog.relations, "relation")
    used = {name: weight for name, weight in weights.items() if weight > 0}
    with stages.timed("load", 0, 0.1):
        snapshot = Snapshot.load(data, used)
    classifier = partial(gnetmine, snapshot.network, relation_weights=used, label_weights=options.label_weights)
    return classify(classifier, snapshot.network, options, snapshot, stages)[0]


def resolve_auto(options: AutoOptions, catalog: Catalog) -> AutoOptions:
    _checked_weights(options, catalog)
    if options.settings is not None:
        Settings.from_data(options.settings)
    elif options.settings_from not in (None, TUNE):
        raise InvalidRequestError("Only a stored run can take settings_from. Pass the settings themselves.")
    return options


def run_auto(options: AutoOptions, data: NetworkData, stages: Stages) -> Outcome:
    with stages.timed("load", 0, 0.05):
        snapshot = Snapshot.load(data, data.catalog.relations)
    classifier = partial(
        auto,
        snapshot.network,
        relation_weights=options.relation_weights,
        label_weights=options.label_weights,
        settings=None if options.settings is None else Settings.from_data(options.settings),
    )
    outcome, result = classify(classifier, snapshot.network, options, snapshot, stages)
    outcome.diagnostics.accuracy = Accuracy(**asdict(result.accuracy))
    outcome.diagnostics.settings = result.settings.to_data()
    outcome.diagnostics.steps = list(result.steps)
    return outcome


def named(weights: Weights) -> list[str]:
    return list(weights) if isinstance(weights, dict) else []


def _checked_weights(options: WeightedOptions, catalog: Catalog) -> dict[str, dict[str, float]]:
    """Check the options, and return GNetMine's weights for every relation and type."""
    check_classifier(options, catalog, catalog.types)
    require_names(named(options.relation_weights), catalog.relations, "relation")
    require_names(named(options.label_weights), catalog.types, "type")
    return {
        "relation_weights": fill_weights(options.relation_weights, catalog.relations, "relation"),
        "label_weights": fill_weights(options.label_weights, catalog.types, "type"),
    }
