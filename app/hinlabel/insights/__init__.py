"""What the labelling loop asks of a run: why this class, what is typical, what to label next, what changed."""
