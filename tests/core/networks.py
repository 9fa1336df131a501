"""Small networks for tests, and slow, plain answers that share no code with the product."""

import numpy as np
from hypothesis import strategies as st
from scipy.sparse import coo_array, csr_array

from hinlabel_core import NO_LABEL, Network, Relation


def graph(n_objects, links):
    """A network of one type, "x", from (source, target) or (source, target, weight) tuples."""
    rows = np.array([(*link, 1)[:3] for link in links], dtype=float).reshape(-1, 3)
    weights = coo_array((rows[:, 2], rows[:, :2].T.astype(int)), shape=(n_objects, n_objects))
    return Network({"x": n_objects}, {"x-x": Relation("x", "x", weights + weights.T)})


def known(n_objects, classes):
    """Labels for ``graph``, from a map of object to class."""
    labels = np.full(n_objects, NO_LABEL)
    labels[list(classes)] = list(classes.values())
    return {"x": labels}


def path(n_objects):
    return graph(n_objects, [(index, index + 1) for index in range(n_objects - 1)])


def clique_links(members):
    return [(a, b) for a in members for b in members if a < b]


def random_network(seed, *, n_types=3, n_relations=4, n_classes=3, max_size=25):
    """Any schema: relations within a type, several between two types, cycles, and types with none."""
    rng = np.random.default_rng(seed)
    sizes = {f"t{index}": int(rng.integers(n_classes + 1, n_classes + max_size)) for index in range(n_types)}
    relations = {}
    for index in range(n_relations):
        source, target = map(str, rng.choice(list(sizes), 2))
        shape = sizes[source], sizes[target]
        weights = rng.lognormal(size=shape) * (rng.random(shape) < rng.uniform(0.03, 0.3))
        if source == target:
            weights = np.triu(weights, 1) + np.triu(weights, 1).T
        relations[f"r{index}"] = Relation(source, target, csr_array(weights))
    labels = {
        name: np.where(rng.random(n) < 0.1, rng.integers(n_classes, size=n), NO_LABEL) for name, n in sizes.items()
    }
    labels["t0"][:n_classes] = range(n_classes)
    return Network(sizes, relations), labels


def random_networks(**fixed):
    options = {"n_types": st.integers(1, 4), "n_relations": st.integers(1, 5), "n_classes": st.integers(1, 5)}
    return st.builds(random_network, st.integers(0, 10**6), **(options | fixed))


def stacked(result, field):
    return np.concatenate([getattr(part, field) for part in result.types.values()])


def normalized(weights):
    dense = weights.toarray()
    scale = np.sqrt(np.outer(dense.sum(axis=1), dense.sum(axis=0)))
    return np.divide(dense, scale, out=np.zeros_like(dense), where=scale > 0)


def indicators(network, labels):
    n_classes = max(np.max(classes) for classes in labels.values()) + 1
    return {
        name: (np.asarray(labels.get(name, np.full(size, NO_LABEL)))[:, None] == np.arange(n_classes)).astype(float)
        for name, size in network.sizes.items()
    }


def paper_iteration(network, labels, lambdas, alphas, n_steps):
    """The update rule as the paper gives it."""
    y = indicators(network, labels)
    ends = [
        (lambdas[name], r.source_type, r.target_type, normalized(r.weights)) for name, r in network.relations.items()
    ]
    f = y
    for _ in range(n_steps):
        above, below = {name: alphas[name] * y[name] for name in y}, dict(alphas)
        for weight, source, target, s in ends:
            above[source] += weight * s @ f[target]
            above[target] += weight * s.T @ f[source]
            below[source] += weight
            below[target] += weight
        f = {name: above[name] / below[name] for name in y}
    return np.vstack(list(f.values()))


def dense_solve(network, labels, lambdas, alphas):
    """Minimise the objective by solving (H + α) F = α Y."""
    alpha = np.concatenate([np.full(size, alphas[name]) for name, size in network.sizes.items()])
    matrix = np.diag(alpha)
    for name, relation in network.relations.items():
        i, j, s = network.rows[relation.source_type], network.rows[relation.target_type], normalized(relation.weights)
        matrix[i, i] += lambdas[name] * np.eye(s.shape[0])
        matrix[j, j] += lambdas[name] * np.eye(s.shape[1])
        matrix[i, j] -= lambdas[name] * s
        matrix[j, i] -= lambdas[name] * s.T
    return np.linalg.solve(matrix, alpha[:, None] * np.vstack(list(indicators(network, labels).values())))


def dense_weights(network):
    """All relations merged into one symmetric matrix."""
    weights = np.zeros((network.n_objects,) * 2)
    for relation in network.relations.values():
        i, j = network.rows[relation.source_type], network.rows[relation.target_type]
        weights[i, j] += relation.weights.toarray()
        if not relation.is_within_type:
            weights[j, i] += relation.weights.toarray().T
    return weights
