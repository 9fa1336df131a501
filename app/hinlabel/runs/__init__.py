"""Runs: one method applied to one version of a network, from the queue to its end."""
