import polars as pl
import pytest

from benchmarks.imports import word
from hinlabel.formats.nearest import nearest_ids

IDS = ["KDD", "SIGIR", "SIGMOD", "José García", "Jiawei Han", "International Conference on Machine Learning", "VLDB"]


@pytest.mark.parametrize("n_others", [0, 20_000])
@pytest.mark.parametrize(
    ("wanted", "meant"),
    [
        ("kdd", "KDD"),
        ("SIGKDD", "KDD"),
        ("KDD 2019", "KDD"),
        ("SIGMDO", "SIGMOD"),
        ("jose garcia", "José García"),
        ("Han, Jiawei", "Jiawei Han"),
        ("J. Han", "Jiawei Han"),
        ("ICML", "International Conference on Machine Learning"),
        ("Int. Conf. Mach. Learn.", "International Conference on Machine Learning"),
        ("Very Large Data Bases", "VLDB"),
    ],
)
def test_the_meant_id_comes_first(wanted, meant, n_others):
    ids = pl.Series([*map(word, range(n_others)), *IDS])

    assert nearest_ids(wanted, ids)[0] == meant


@pytest.mark.parametrize("wanted", ["Quixotry", "", "(?*"])
def test_nothing_is_suggested_that_is_far_off(wanted):
    assert nearest_ids(wanted, pl.Series(IDS)) == []


def test_the_limit_holds():
    assert nearest_ids("p1", pl.Series(["p12", "p11", "p10", "P1"]), limit=2) == ["P1", "p10"]
