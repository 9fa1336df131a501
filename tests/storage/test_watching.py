from contextlib import closing

import pytest

from hinlabel.db.database import Database
from hinlabel.networks import service


def test_a_mark_holds_until_anyone_commits(database):
    if not database.is_sqlite:
        assert not database.is_unchanged(database.watch())
        pytest.skip("PostgreSQL gives no marks")
    with closing(Database(str(database.url))) as other:
        for name, writer in (("a", database), ("b", other)):
            mark = database.watch()
            with writer.writing():
                assert database.is_unchanged(mark)

            service.create_network(writer, name)

            assert not database.is_unchanged(mark)
