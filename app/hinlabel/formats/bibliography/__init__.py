"""Bibliographies. Each format's ``read`` gives `Records`, and `network` maps those onto objects and links."""
