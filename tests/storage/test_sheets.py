import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sqlalchemy import func, select

from hinlabel.db import segments as stored
from hinlabel.db.tables import segments
from hinlabel.networks import service
from hinlabel.sheets import Sheet, Sheets

KEYS = {
    pl.UInt32(): st.integers(0, 25),
    pl.UInt64(): st.integers(0, 60),
    pl.String(): st.text("aB é𝄞", min_size=1, max_size=2),
}


def n_segments(database):
    with database.reading() as connection:
        return connection.scalar(select(func.count()).select_from(segments))


def small_sheet(key_type):
    return Sheet("test", pl.Schema({"key": key_type, "value": pl.Int64()}), segment_rows=3)


def put(sheets, sheet, changes):
    keys = sorted(changes)
    return sheets.put(
        sheet, pl.Series(keys, dtype=sheet.schema["key"]), pl.Series([changes[k] for k in keys], dtype=pl.Int64)
    )


@pytest.mark.parametrize("key_type", KEYS)
@given(st.data())
def test_a_stored_sheet_behaves_like_a_dict(database, key_type, data):
    sheet, keys, model = small_sheet(key_type), KEYS[key_type], {}
    changes = st.dictionaries(keys, st.none() | st.integers(0, 2), max_size=20)
    service.create_network(database, "n")
    service.delete_network(database, "n")  # with whatever the example before left
    assert n_segments(database) == 0
    service.create_network(database, "n")

    for write in data.draw(st.lists(st.lists(changes, min_size=1, max_size=3), min_size=1, max_size=4)):
        with service.writing(database, "n") as draft:
            for change in write:
                assert put(draft.data.sheets, sheet, change).to_list() == [model.get(key) for key in sorted(change)]
                model = {key: value for key, value in (model | change).items() if value is not None}
            assert draft.data.sheets.read(sheet).rows() == sorted(model.items())
        with service.reading(database, "n") as current:
            wanted = data.draw(st.lists(keys, max_size=5))
            assert current.sheets.values(sheet, pl.Series(wanted, dtype=key_type)).to_list() == list(
                map(model.get, wanted)
            )
            start = data.draw(keys) if key_type.is_integer() else 0
            assert pl.concat(current.sheets.scan(sheet, start)).rows() == sorted(
                i for i in model.items() if not start or i[0] >= start
            )

    assert n_segments(database) <= len(model) + 1


def test_a_small_change_replaces_one_segment(database):
    sheet = small_sheet(pl.UInt64())
    service.create_network(database, "n")
    with service.writing(database, "n") as draft:
        put(draft.data.sheets, sheet, dict.fromkeys(range(3000), 1))

    with service.writing(database, "n") as draft:
        put(draft.data.sheets, sheet, {1: 1, 1500: 2})

        assert (len(draft.data.sheets.replaced_ids()), len(list(draft.data.sheets.new_segments()))) == (1, 1)


def test_a_reader_keeps_its_version_while_a_write_is_published(database):
    sheet = small_sheet(pl.UInt64())
    service.create_network(database, "n")
    with service.writing(database, "n") as draft:
        put(draft.data.sheets, sheet, {1: 1})

    with service.reading(database, "n") as earlier:
        with service.writing(database, "n") as draft:
            put(draft.data.sheets, sheet, {1: 2})
        database.cache.clear()

        assert earlier.sheets.read(sheet).rows() == [(1, 1)]


def test_what_a_dead_writer_staged_is_never_seen_and_is_swept(database):
    sheet = Sheet("test", pl.Schema({"key": pl.UInt64(), "value": pl.Int64()}), segment_rows=1_000_000)
    service.create_network(database, "n")
    keys = pl.int_range(5_000_000, eager=True)

    def die_before_publishing():
        with service.writing(database, "n") as draft:
            draft.data.sheets.put(sheet, keys, keys)
            with stored.saving(database, draft.data.sheets, network_id=1, version=1):
                raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        die_before_publishing()

    with service.reading(database, "n") as current:
        assert current.sheets.read(sheet).is_empty()
    with database.lock(1):
        stored.sweep(database)
        assert n_segments(database) > 0, "a writer that holds the lock may still publish"
    stored.sweep(database)
    assert n_segments(database) == 0


@given(
    st.sets(st.integers(0, 40), max_size=4),
    st.lists(st.integers(0, 45), max_size=30) | st.builds(range, *[st.integers(0, 45)] * 2),
)
def test_scattered_and_consecutive_keys_are_found_across_gaps(gaps, wanted):
    for dtype, value in ((pl.Int64(), int), (pl.Array(pl.Int64(), 2), lambda key: [key, -key])):
        sheet = Sheet("test", pl.Schema({"key": pl.UInt32(), "value": dtype}), segment_rows=3)
        sheets, model = Sheets(), {key: value(key) for key in range(41) if key not in gaps}
        sheets.fill(sheet, pl.DataFrame([list(model), list(model.values())], schema=sheet.schema, orient="col"))

        assert sheets.values(sheet, pl.Series(wanted, dtype=pl.UInt32)).to_list() == list(map(model.get, wanted))
