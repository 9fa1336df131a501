"""Ids become codes and keys alike, whether they are few or many."""

import numpy as np
import polars as pl
import pytest

from hinlabel.formats.contents import Links
from hinlabel.networks import coding, keys
from hinlabel.networks.coding import CodedIds
from hinlabel.networks.layout import NetworkData, ids_sheet, link_ends, links_sheet
from hinlabel.networks.links import CodedLinks, put_links
from hinlabel.networks.objects import delete_objects
from hinlabel_core.dictionary import Dictionary


@pytest.fixture(params=["few", "many"])
def either_size(request, monkeypatch):
    if request.param == "many":
        monkeypatch.setattr(coding, "MANY_IDS", 5)
        monkeypatch.setattr(keys, "_FEW_IDS", 0)


def random_ids(n_rows, n_ids, seed=0):
    stems = ["", "é", "p/", "https://doi.org/10.1145/" * 3]
    return [f"{stems[n % 4]}{n // 4}" for n in np.random.default_rng(seed).integers(n_ids, size=n_rows)]


@pytest.mark.usefixtures("either_size")
@pytest.mark.parametrize(("n_rows", "n_ids"), [(0, 1), (1, 1), (50, 1), (300, 100), (200_000, 150_000)])
def test_ids_are_numbered_in_the_order_of_their_first_rows(n_rows, n_ids):
    ids = random_ids(n_rows, n_ids)
    column = pl.Series(ids, dtype=pl.String)

    coded = CodedIds.of(column[:2], column[:0], column[2:40], pl.concat([column[40:45], column[45:]]), column[:0])

    assert coded.distinct.to_list() == list(dict.fromkeys(ids))
    assert coded.distinct.gather(coded.codes).to_list() == ids


@pytest.mark.parametrize("shared_hash", [0, 2**64 - 1])
def test_strings_with_one_hash_stay_apart(shared_hash):
    strings = [b"", *(name.encode() for name in random_ids(500, 200)), b""]
    text, offsets = np.frombuffer(b"".join(strings), np.uint8), np.cumsum([0, *map(len, strings)])
    hashes, dictionary = np.full(len(strings), shared_hash, dtype=np.uint64), Dictionary()

    codes = [*dictionary.add(text, offsets[:11], hashes[:10]), *dictionary.add(text, offsets[10:], hashes[10:])]

    distinct = list(dict.fromkeys(strings))
    assert codes == [distinct.index(string) for string in strings]
    assert dictionary.text.tobytes() == b"".join(distinct)


@pytest.mark.usefixtures("either_size")
def test_objects_keep_their_keys_and_a_deleted_key_is_not_used_again():
    data, expected, n_keys = NetworkData(), {}, 0
    for seed, n_rows in enumerate([9_000, 9_000, 30, 0, 9_000]):
        ids = list(dict.fromkeys(random_ids(n_rows, 20_000, seed)))
        new = [name for name in ids if name not in expected]
        expected |= {name: n_keys + place for place, name in enumerate(new)}
        n_keys += len(new)

        found, n_created = keys.make_keys(data, "x", pl.Series(ids, dtype=pl.String))

        assert (found.to_list(), n_created) == ([expected[name] for name in ids], len(new))
        assert keys.find_keys(data, "x", pl.Series(list(expected))).to_list() == list(expected.values())
        delete_objects(data, "x", pl.Series(ids[::7], dtype=pl.String))
        for name in ids[::7]:
            del expected[name]


@pytest.mark.usefixtures("either_size")
def test_links_within_a_type_join_the_objects_that_their_rows_name():
    sources, targets = random_ids(5_000, 900, seed=1), random_ids(5_000, 1_200, seed=2)
    rows, data = pl.DataFrame({"source": sources, "target": targets, "weight": 1.0}), NetworkData()

    put_links(data, "r", CodedLinks.read(Links("x", "x", rows.iter_slices(1_500))))

    ids = data.sheets.read(ids_sheet("x"))["value"]
    stored = zip(*(ids.gather(end) for end in link_ends(data.sheets.read(links_sheet("r"))["key"])), strict=True)
    assert ids.to_list() == list(dict.fromkeys(sources + targets))
    given = map(frozenset, zip(sources, targets, strict=True))
    assert set(map(frozenset, stored)) == {ends for ends in given if len(ends) == 2}
