"""Compiles the kernels of the default methods, or loads them from their cache, before any user waits for them."""

from hinlabel_core import gnetmine
from hinlabel_core.insights.links import Links
from hinlabel_core.insights.typical import typicalities
from hinlabel_core.methods.auto import auto
from hinlabel_core.solvers.sweep import BLOCK_WIDTHS
from hinlabel_core.synthetic import generate_bibliography


def warm_up() -> None:
    for n_classes in BLOCK_WIDTHS:
        generated = generate_bibliography(2_000, n_areas=n_classes)
        gnetmine(generated.network, {"paper": generated.draw_labels("paper", 2)})
    generated = generate_bibliography(2_000, n_areas=2)
    result = auto(generated.network, {"paper": generated.draw_labels("paper", 10)})
    links = Links.of(generated.network, result.settings.relation_weights)
    typicalities(links, {name: part.labels for name, part in result.types.items()}, n_classes=2)
