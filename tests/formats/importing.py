"""Reads text as an import, and shows the result as plain values."""

import tempfile
from pathlib import Path

import polars as pl

from hinlabel.formats.contents import LINK_SCHEMA, OBJECT_SCHEMA
from hinlabel.formats.imports import ImportOptions, read_import
from hinlabel.formats.upload import Upload


def imported(content, format, *, charset=None, **options):
    """`content` is text, bytes or a path."""
    with tempfile.TemporaryDirectory() as folder:
        path = content if isinstance(content, Path) else Path(folder) / "upload"
        if path is not content:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        contents = read_import(Upload(path, "", charset), format, ImportOptions(**options))
    for objects in contents.objects.values():
        assert objects.schema == OBJECT_SCHEMA
        assert objects["id"].is_unique().all()
        assert (objects["id"].str.len_bytes().fill_null(0) > 0).all()
    assert all(batch.schema == LINK_SCHEMA for links in contents.links.values() for batch in links.batches)
    return contents


def ids(contents, type):
    return set(contents.objects[type]["id"]) if type in contents.objects else set()


def names(contents, type):
    return dict(contents.objects[type].select("id", "name").rows())


def weights(contents, relation):
    rows = pl.concat(contents.links[relation].batches).rows()
    assert len({row[1:3] for row in rows}) == len(rows)
    return {(source, target): weight for _, source, target, weight in rows}


def pairs(contents, relation):
    return set(weights(contents, relation))


def network(contents):
    objects = {type: names(contents, type) for type in contents.objects}
    return objects, {relation: weights(contents, relation) for relation in contents.links}
