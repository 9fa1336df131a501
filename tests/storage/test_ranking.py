import numpy as np
import polars as pl
from hypothesis import given
from hypothesis import strategies as st

from hinlabel.results.ranking import ranked
from tests.core.teams import as_team

NEAR_EQUALS = st.integers(0, 3).map(lambda steps: 0.75 + steps * np.finfo(float).eps)


@given(st.lists(st.none() | st.floats(0, 1) | NEAR_EQUALS, max_size=60), st.integers(1, 4))
def test_objects_are_ranked_by_confidence_and_then_by_key(confidences, n_members):
    table = pl.DataFrame({"confidence": confidences}, {"confidence": pl.Float64}).with_row_index("key")
    table = table.with_columns(label=0, status=1)
    cuts = [len(table) * member**2 // n_members**2 for member in range(n_members + 1)]

    ranking = pl.concat(as_team(lambda team: ranked(table[slice(*cuts[team.index :][:2])], team), n_members))

    by_hand = sorted(range(len(table)), key=lambda key: 1 if confidences[key] is None else -confidences[key])
    assert ranking["object"].to_list() == by_hand
    assert ranking["key"].to_list() == list(range(len(table)))
