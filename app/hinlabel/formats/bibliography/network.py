"""Maps records onto papers, authors, venues and terms. No id depends on another record, so files agree."""

from urllib.parse import unquote

import polars as pl

from hinlabel.errors import InvalidDataError
from hinlabel.formats.bibliography.authors import author_ids
from hinlabel.formats.bibliography.records import SEPARATOR, Records
from hinlabel.formats.bibliography.text import convert_where, is_term, plain, words
from hinlabel.formats.bibliography.venues import venue_id
from hinlabel.formats.contents import MAX_ID_BYTES, Contents, Links, Skipped
from hinlabel.formats.shaping import link_table, object_table

_DOI = r"10\.\d{4,9}(?:\.\d+)*/\S+"
_MAX_KEY_LENGTH = 300


def bibliographic_network(records: Records) -> Contents:
    """Every link has weight 1. Python runs once for each distinct venue; the rest is done a column at a time."""
    table = _cleaned(records.table)
    authorships = _authorships(table)
    papers, left_out = _without_repeats(_identified(table, authorships))
    skipped = [*records.skipped, *left_out]
    if papers.is_empty():
        cause = f"all {len(skipped)} were left out, {skipped[0].record} first. {skipped[0].reason}" if skipped else ""
        raise InvalidDataError(f"The file gives no record{'; ' + cause if cause else '.'} Check it and its format.")
    sources = papers.select("row", source="id")
    ends = {"author": authorships, "venue": _venues(papers), "term": _terms(papers)}
    ends = {
        type: rows.filter(_is_id("id")).join(sources, on="row", maintain_order="left") for type, rows in ends.items()
    }
    attributes = pl.struct(pl.col("year"), *(pl.col(name).replace("", None) for name in ("venue", "key")))
    objects = {"paper": papers.select("row", "id", name="title", attributes=attributes.struct.json_encode())}
    objects |= {type: rows.unique("id", keep="first", maintain_order=True) for type, rows in ends.items()}
    links = {f"paper-{type}": _links(rows, type) for type, rows in ends.items() if len(rows)}
    if len(citations := _citations(papers)):
        links["paper-paper"] = _links(citations, "paper")
    return Contents(
        objects={type: _objects(rows) for type, rows in objects.items() if len(rows)},
        links=links,
        n_records=len(table) + len(records.skipped),
        skipped=skipped,
        warnings=records.warnings,
    )


def _is_id(column: str) -> pl.Expr:
    return pl.col(column).str.len_bytes().is_between(1, MAX_ID_BYTES)


def _objects(rows: pl.DataFrame) -> pl.DataFrame:
    return object_table(rows.with_columns(pl.col("^name$").replace("", None)))


def _links(rows: pl.DataFrame, target_type: str) -> Links:
    pairs = rows.unique(["row", "id"], maintain_order=True).select("row", "source", target="id", weight=1.0)
    return Links("paper", target_type, [link_table(pairs)], creates_objects=target_type != "paper")


def _cleaned(table: pl.DataFrame) -> pl.DataFrame:
    dois = table.select(
        pl.coalesce(
            pl.col("doi").str.replace_all(r"[\\{}]|\n", "").str.extract(r"(10\.\d\S+)"),
            pl.col("urls").str.replace_all(r"[\\{}]", "").str.extract(r"doi\.(?:\w+\.)?org/(10\.[^\s?]+)"),
        )
    ).to_series()
    return table.with_row_index("row", offset=1).with_columns(
        *(plain(table[name]) for name in ("venue", "event", "keywords", "authors")),
        title=plain(table["title"]).str.replace(r"([^.]{2})\.$", "${1}"),
        doi=_normal_doi(pl.lit(convert_where(dois, "%", unquote)).str.extract(f"({_DOI})")),
        key=pl.coalesce(
            pl.col("key").str.strip_chars().replace("", None), pl.col("urls").str.extract(r"eid=(2-s2\.0-\d+)")
        ),
        year=pl.col("year").str.extract(r"(?:^|\D)([12][0-9]{3})").cast(pl.Int32),
    )


def _normal_doi(doi: pl.Expr) -> pl.Expr:
    return doi.str.strip_chars_end(".,;]").str.to_lowercase()


def _split(table: pl.DataFrame, column: str) -> pl.LazyFrame:
    """A row for each item of a joined column, with its position in the record."""
    items = table.lazy().filter(pl.col(column) != "").select("row", pl.col(column).str.split(SEPARATOR))
    items = items.with_columns(position=pl.int_ranges(pl.col(column).list.len())).explode(column, "position")
    return items.with_columns(pl.col(column).str.strip_chars())


def _authorships(table: pl.DataFrame) -> pl.DataFrame:
    """A source's own id wins over the name, and so does dblp's number for namesakes."""
    named = _split(table, "authors").collect()
    written = named["authors"].unique()
    spellings = pl.DataFrame({"authors": written, "spelled": author_ids(written)})
    named = named.join(spellings.with_columns(name=pl.col("spelled").str.replace(r" 0\d{3}$", "")), on="authors")
    return (
        named.lazy()
        .join(_split(table, "author_ids"), on=["row", "position"], how="full", coalesce=True)
        .sort("row", "position")
        .select("row", "name", id=pl.coalesce(pl.col("author_ids").replace("", None), "spelled"))
        .collect()
    )


def _identified(table: pl.DataFrame, authorships: pl.DataFrame) -> pl.DataFrame:
    """Add the id: the DOI, else the source's key, else one such as ``han-2000-mining-frequent-patterns``.

    The first author's surname, or failing that the venue, tells one year's many "Editorial"s apart.
    """
    keyless = table.filter(pl.col("doi").is_null() & pl.col("key").is_null() & (pl.col("title") != ""))
    if keyless.is_empty():
        return table.with_columns(id=pl.coalesce("doi", "key"))
    first = authorships.join(keyless, on="row", how="semi", maintain_order="left").unique("row", keep="first")
    surname = words(pl.col("name").str.replace(r" (?:[JS]r\.|I[IV]+)$", "")).list.last()
    parts = [pl.coalesce(surname, "venue"), pl.col("year").cast(pl.String), pl.col("title")]
    text = pl.concat_str(parts, separator=" ", ignore_nulls=True).str.normalize("NFKD")
    made = words(text.str.replace_all(r"[\u0300-\u036f]", "")).list.join("-").str.head(_MAX_KEY_LENGTH)
    keys = keyless.join(first, on="row", how="left").select("row", made=made)
    return table.join(keys, on="row", how="left", maintain_order="left").with_columns(
        id=pl.coalesce("doi", "key", "made")
    )


def _without_repeats(table: pl.DataFrame) -> tuple[pl.DataFrame, list[Skipped]]:
    repeats = pl.format("It repeats {}, which is the paper {}.", pl.col("place").first().over("id"), "id")
    table = table.with_columns(
        reason=pl.when(pl.col("id").is_null())
        .then(pl.lit("It has no title and no DOI."))
        .when(~_is_id("id"))
        .then(pl.lit(f"Its id is empty or longer than {MAX_ID_BYTES} bytes."))
        .when(~pl.col("id").is_first_distinct())
        .then(repeats)
    )
    left_out = table.drop_nulls("reason").select("place", "reason")
    return table.filter(pl.col("reason").is_null()), [Skipped(*row) for row in left_out.iter_rows()]


def _venues(papers: pl.DataFrame) -> pl.DataFrame:
    in_capitals = pl.col("key").str.starts_with("WOS:").fill_null(False)
    written = papers.select("row", "venue", "event", in_capitals=in_capitals)
    distinct = written.drop("row").unique()
    ids = [venue_id(name, event, in_capitals=in_capitals) for name, event, in_capitals in distinct.iter_rows()]
    known = distinct.with_columns(id=pl.Series(ids, dtype=pl.String))
    return written.join(known, on=distinct.columns, maintain_order="left").select("row", "id")


def _terms(papers: pl.DataFrame) -> pl.DataFrame:
    found = papers.select("row", id=words(pl.concat_str("title", "keywords", separator=" "))).explode("id")
    return found.join(
        found.select("id").unique().filter(is_term(pl.col("id"))), on="id", how="semi", maintain_order="left"
    )


def _citations(papers: pl.DataFrame) -> pl.DataFrame:
    """Links to every cited work that has an id. Storage keeps those whose target it knows."""
    citing = papers.lazy().select("row", "references", "cited_keys", source="id")
    by_doi = citing.select("row", "source", id=pl.col("references").str.extract_all(_DOI)).explode("id")
    by_key = citing.filter(pl.col("cited_keys") != "").select("row", "source", key=pl.col("cited_keys").str.split(" "))
    known = papers.lazy().select("key", "id").unique("key", keep="first")
    by_key = by_key.explode("key").join(known, on="key", how="left", maintain_order="left")
    citations = [
        by_doi.with_columns(_normal_doi(pl.col("id"))),
        by_key.select("row", "source", id=pl.coalesce("id", "key")),
    ]
    return pl.concat(citations).filter(_is_id("id") & (pl.col("id") != pl.col("source"))).collect()
