import numpy as np
import pytest
from scipy.sparse import coo_matrix, csr_array

from hinlabel_core import InputError, Network, Relation
from hinlabel_core.synthetic import generate_bibliography
from tests.core.networks import path


@pytest.mark.parametrize("weight", [-1, np.nan, np.inf])
def test_a_bad_weight_is_refused_by_row_and_column(weight):
    with pytest.raises(InputError, match="row 1, column 0"):
        Relation("a", "b", csr_array([[1, 2], [weight, 1]]))


def test_a_directed_relation_within_a_type_is_refused():
    with pytest.raises(InputError, match="symmetric"):
        Relation("a", "a", csr_array([[0, 1], [0, 0]]))


def test_loops_and_zeros_are_no_links_and_repeats_add_up():
    given = coo_matrix(([5, 1, 2, 3, 0, 0], ([0, 0, 0, 1, 1, 2], [0, 1, 1, 0, 2, 1])), shape=(3, 3))

    relation = Relation("a", "a", given)

    assert relation.n_links == 1
    assert relation.weights.toarray().tolist() == [[0, 3, 0], [3, 0, 0], [0, 0, 0]]
    assert given.nnz == 6


def test_matrices_must_agree_on_the_size_of_a_type():
    with pytest.raises(InputError, match=r"'ac' has shape \(3, 2\).*2 and 2"):
        Network.from_relations({"ab": Relation("a", "b", np.ones((2, 2))), "ac": Relation("a", "c", np.ones((3, 2)))})


@pytest.mark.parametrize("labels", [[0, 1], [0.0, 1.0, 0.0], ["a", "b", "c"], [0, 1, -2]])
def test_labels_must_be_one_class_number_for_each_object(labels):
    with pytest.raises(InputError, match="3 integers"):
        path(3).stack_labels({"x": labels})


def test_generated_networks_have_the_asked_size_skewed_degrees_and_planted_areas():
    generated = generate_bibliography(100_000, n_areas=3, area_shares=[6, 3, 1])

    authors = generated.network.relations["paper-author"].weights
    papers, linked = authors.nonzero()
    assert generated.network.n_links == pytest.approx(100_000, rel=0.05)
    assert authors.sum(axis=0).max() > 10 * np.median(authors.sum(axis=0))
    assert np.mean(generated.areas["paper"][papers] == generated.areas["author"][linked]) > 0.9
    assert np.bincount(generated.areas["paper"]) / authors.shape[0] == pytest.approx([0.6, 0.3, 0.1], abs=0.01)
