"""A classifier that finds its own settings from the links and the known labels."""

from hinlabel_core.methods.auto.classifier import AutoClassification, auto
from hinlabel_core.methods.auto.settings import Settings

__all__ = ["AutoClassification", "Settings", "auto"]
