"""One spelling for a person's name: "First Last Jr.", with each initial written as "J."."""

import polars as pl

_SUFFIX = r"(?:[JS]r\.?|II|III|IV)"
_CONSONANT = r"[\p{Lu}&&[^AEIOUY]]"
_INITIALS = rf"(?:\p{{Lu}}[. -]+){{0,3}}\p{{Lu}}\.?|\p{{Lu}}{{2}}|\p{{Lu}}{_CONSONANT}{{2,3}}"
_NOBODY = r"(?i)^(?:others|et al\.?|anonymous|anon\.?|unknown|\[.*\]|\W*)$"


def author_ids(names: pl.Series) -> pl.Series:
    """Spell each name in the one way; null for "others" and the like. A name depends on nothing but itself.

    "Wilson, L.N.", "Wilson LN", "WILSON, LN" and "L N Wilson" are all "L. N. Wilson". An organisation's name stays as
    it is; it ends in its only comma, as in RIS, or in two.
    """
    written, name, first, last = pl.col("written"), pl.col("name"), pl.col("first"), pl.col("last")
    suffix = rf"^(.+[ ,].*[^,]),? ({_SUFFIX})$"
    return (
        names.alias("written")
        .to_frame()
        .lazy()
        .with_columns(
            name=written.str.strip_chars_end(", ").str.replace_many(["’", "‐", "‑", "–"], ["'", "-", "-", "-"])
        )
        .with_columns(name.str.replace(rf",? ({_SUFFIX}),(.+)$", ",${2} ${1}"))
        .with_columns(name.str.replace(suffix, "${1}"), suffix=name.str.extract(suffix, 2).str.replace(r"r$", "r."))
        .with_columns(name.str.replace(rf"^([^,]*\p{{Ll}}[^,]*?) ({_INITIALS})$", "${1}, ${2}"))
        .with_columns(name.str.replace(r"^([^,.]{3,}?) ((?:\p{Lu}\.[ -]?){1,4})$", "${1}, ${2}"))
        .with_columns(name.str.splitn(",", 2).struct.rename_fields(["last", "first"]).struct.unnest())
        .with_columns(first.str.strip_chars(), last.str.strip_chars())
        .with_columns(name=pl.concat_str(_spread(first, last), last, separator=" ", ignore_nulls=True))
        .with_columns(_without_capitals(name))
        .with_columns(name=pl.concat_str(_dotted(name), "suffix", separator=" ", ignore_nulls=True))
        .select(
            pl.when(written.str.contains(_NOBODY))
            .then(None)
            .when(written.str.contains(r"^[^,]*,$|,,$"))
            .then(written.str.strip_chars_end(", "))
            .otherwise(name)
        )
        .collect()
        .to_series()
    )


def _spread(first: pl.Expr, last: pl.Expr) -> pl.Expr:
    """Part initials that are run together. Among capitals, "LI, WEI" has a given name and "SMITH, JR" has not."""
    among_capitals = ~last.str.contains(r"\p{Ll}") & first.str.contains(r"^.+[AEIOU]|^[AEIOU]..")
    is_initials = first.str.contains(r"^\p{Lu}{2,4}$") & ~among_capitals
    return pl.when(is_initials).then(first.str.replace_all(r"(.)", "${1}.")).otherwise(first)


def _without_capitals(name: pl.Expr) -> pl.Expr:
    """Mend "WEI LI" and "Jean DUPONT"."""
    word = pl.element()
    is_shouted = word.str.contains(r"^\p{Lu}[\p{Lu}'-]+\p{Lu}$") & word.str.contains("[AEIOUY]")
    by_word = name.str.split(" ").list.eval(pl.when(is_shouted).then(word.str.to_titlecase()).otherwise(word))
    return (
        pl.when(name.str.contains(r"^\P{Ll}+ \P{Ll}+$")).then(name.str.to_titlecase()).otherwise(by_word.list.join(" "))
    )


def _dotted(name: pl.Expr) -> pl.Expr:
    name = name.str.replace(rf"^(\p{{Lu}})({_CONSONANT}) ", "${1} ${2} ")
    name = name.str.replace_all(r"\.(\p{Lu})", ". ${1}").str.replace_all(r"\. -", ".-")
    # Neighbouring initials share a space, so one pass sees only every other one.
    for _ in range(2):
        name = name.str.replace_all(r"(^| |\.-)(\p{Lu}) ", "${1}${2}. ")
        name = name.str.replace_all(r"(^| )(\p{Lu})\.?-(\p{Lu})\.? ", "${1}${2}.-${3}. ")
    return name.str.strip_chars()
