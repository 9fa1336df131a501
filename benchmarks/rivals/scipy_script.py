"""GNetMine in plain SciPy, from integer arrays in memory: normalise, assemble, and run conjugate gradients."""

import numpy as np
from scipy.sparse import coo_array, diags_array
from scipy.sparse.linalg import cg


def classify(links: list[tuple[np.ndarray, np.ndarray]], denominators: np.ndarray, known: np.ndarray) -> np.ndarray:
    """``links`` has each relation's two ends, numbered over all objects."""
    n_objects, values = len(known), []
    for sources, targets in links:
        values.append(-0.2 / np.sqrt(np.bincount(sources)[sources] * np.bincount(targets)[targets]))
    ends = [np.concatenate(arrays) for arrays in zip(*links, strict=True)]
    upper = coo_array((np.concatenate(values), ends), shape=(n_objects, n_objects)).tocsr()
    matrix, preconditioner = upper + upper.T + diags_array(denominators), diags_array(1 / denominators)
    scores = [cg(matrix, 0.1 * (known == label), rtol=1e-6, M=preconditioner)[0] for label in range(known.max() + 1)]
    return np.argmax(scores, axis=0)
