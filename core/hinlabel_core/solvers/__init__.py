"""Linear algebra that knows nothing of labels. Every solver returns its residual or raises."""
