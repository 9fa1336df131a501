"""Writes a network and its results as GraphML."""

from collections.abc import Iterator, Mapping

import polars as pl

from hinlabel.formats.contents import Links
from hinlabel.formats.graphs.options import EXPORTED_ID, EXPORTED_RELATION, EXPORTED_TYPE

_BATCH_SIZE = 50_000

# XML cannot hold most control characters in any spelling, so each becomes its Unicode picture.
_ESCAPES = {chr(code): chr(0x2400 + code) for code in range(32)} | {"\ufffe": "\ufffd", "\uffff": "\ufffd"}
_ESCAPES |= {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "\t": "&#9;", "\n": "&#10;", "\r": "&#13;"}


def write_graphml(objects: Mapping[str, pl.DataFrame], links: Mapping[str, Links]) -> Iterator[bytes]:
    """Stream the file. Each frame of `objects` has ``id``; its other scalar columns become attributes.

    A node's id is ``<type>:<id>``. Gephi takes ``label`` for a node's caption, so it is repeated as ``class``, by
    which nodes can be coloured.
    """
    frames = {type: _with_attributes(frame, type) for type, frame in objects.items()}
    schema = pl.concat([frame.clear() for frame in frames.values()] or [pl.DataFrame()], how="diagonal_relaxed").schema
    keys = {name: f"n{index}" for index, name in enumerate(schema)}
    yield _header(schema, keys).encode()
    for type, frame in frames.items():
        data = [_data(key, pl.col(name).cast(schema[name])) for name, key in keys.items() if name in frame.columns]
        yield from _lines(frame, pl.lit('<node id="'), _node(type, EXPORTED_ID), pl.lit('">'), *data, pl.lit("</node>"))
    for relation, of_relation in links.items():
        ends = _node(of_relation.source_type, "source"), _node(of_relation.target_type, "target")
        data = [_data("relation", pl.lit(relation)), _data("weight", pl.col("weight"))]
        for batch in of_relation.batches:
            yield from _lines(batch, pl.format('<edge source="{}" target="{}">', *ends), *data, pl.lit("</edge>"))
    yield b"</graph>\n</graphml>\n"


def _with_attributes(frame: pl.DataFrame, type: str) -> pl.DataFrame:
    scalars = [name for name, dtype in frame.schema.items() if name != "id" and not dtype.is_nested()]
    classes = {"class": "label"} if "label" in scalars and "class" not in scalars else {}
    return frame.select(pl.lit(type).alias(EXPORTED_TYPE), pl.col("id").alias(EXPORTED_ID), *scalars, **classes)


def _header(schema: pl.Schema, keys: Mapping[str, str]) -> str:
    declared = [(keys[name], "node", name, _graphml_type(dtype)) for name, dtype in schema.items()]
    declared += [("relation", "edge", EXPORTED_RELATION, "string"), ("weight", "edge", "weight", "double")]
    return (
        '<?xml version="1.0" encoding="UTF-8"?>\n<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n'
        + "".join(
            f'<key id="{id}" for="{kind}" attr.name="{name.translate(str.maketrans(_ESCAPES))}" attr.type="{type}"/>\n'
            for id, kind, name, type in declared
        )
        + '<graph edgedefault="undirected">\n'
    )


def _graphml_type(dtype: pl.DataType) -> str:
    if dtype.is_numeric():
        return "long" if dtype.is_integer() else "double"
    return "boolean" if dtype == pl.Boolean else "string"


def _escaped(value: pl.Expr) -> pl.Expr:
    return value.cast(pl.String).str.replace_many(_ESCAPES)


def _node(type: str, column: str) -> pl.Expr:
    prefix = type.replace("%", "%25").replace(":", "%3A")
    return _escaped(f"{prefix}:" + pl.col(column))


def _data(key: str, value: pl.Expr) -> pl.Expr:
    return pl.concat_str(pl.lit(f'<data key="{key}">'), _escaped(value), pl.lit("</data>"))


def _lines(frame: pl.DataFrame, *parts: pl.Expr) -> Iterator[bytes]:
    for batch in frame.iter_slices(_BATCH_SIZE):
        yield batch.select(pl.concat_str(*parts, pl.lit("\n"), ignore_nulls=True).str.join()).item().encode()
