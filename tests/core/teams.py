"""Runs a method as a team of threads, each of which has only its own part of a network."""

import pickle
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier, BrokenBarrierError, get_ident

import numpy as np
from scipy.sparse import coo_array, triu

from hinlabel_core import Network, Relation
from hinlabel_core.parts import Band, Part
from hinlabel_core.team import Team


def as_team(work, n_members):
    """Call ``work(team)`` for each member, and return the results. Messages are copied, as between processes."""
    barrier, board = Barrier(n_members, timeout=60), [None] * n_members

    def member(index):
        thread = get_ident()

        def exchange(messages):
            assert get_ident() == thread
            board[index] = list(map(pickle.dumps, messages))
            barrier.wait()
            received = [pickle.loads(sent[index]) for sent in board]
            barrier.wait()
            return received

        try:
            result = work(team := Team(index, n_members, exchange))
            team.meet()
            return result
        except BaseException:
            barrier.abort()
            raise

    with ThreadPoolExecutor(n_members) as pool:
        futures = [pool.submit(member, index) for index in range(n_members)]
    for future in futures:
        if future.exception() and not isinstance(future.exception(), BrokenBarrierError):
            raise future.exception()
    return [future.result() for future in futures]


def part_of(network, labels, team, seed):
    """Deal the links out at random, and cut each type at random places, so that some members get nothing."""
    rng = np.random.default_rng(seed)
    bounds = {name: np.sort([0, *rng.integers(n + 1, size=team.n_members - 1), n]) for name, n in network.sizes.items()}
    own = {name: np.arange(*cuts[team.index : team.index + 2]) for name, cuts in bounds.items()}
    keys, links = dict(own), {}
    for name, relation in network.relations.items():
        entries = (triu(relation.weights) if relation.is_within_type else relation.weights).tocoo()
        is_here = rng.integers(team.n_members, size=entries.nnz) == team.index
        links[name] = entries.data[is_here], entries.row[is_here], entries.col[is_here]
        for end, touched in zip((relation.source_type, relation.target_type), links[name][1:], strict=True):
            keys[end] = np.union1d(keys[end], touched)
    relations = {}
    for name, (weights, *ends) in links.items():
        types = network.relations[name].source_type, network.relations[name].target_type
        places = [np.searchsorted(keys[end], touched) for end, touched in zip(types, ends, strict=True)]
        matrix = coo_array((weights, places), shape=[len(keys[end]) for end in types]).tocsr()
        relations[name] = Relation(*types, matrix + matrix.T if types[0] == types[1] else matrix)
    part = Part(team, {name: Band.agreed(team, keys[name], bounds[name][:-1]) for name in keys})
    own_labels = {name: np.asarray(classes)[own[name]] for name, classes in labels.items()}
    return Network({name: len(rows) for name, rows in own.items()}, relations, part=part), own_labels


def classify_in_parts(method, network, labels, n_members, *, seed=0):
    return as_team(lambda team: method(*part_of(network, labels, team, seed)), n_members)


def joined(results, field):
    """One field of the members' results, in the order of the whole network."""
    return np.concatenate([getattr(result[name], field) for name in results[0].types for result in results])
