"""Graph files. Each format's ``read`` gives a `Graph`, and `network` maps that onto objects, links and labels."""
