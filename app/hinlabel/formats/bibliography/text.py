"""Cleans text a column at a time, and cuts it into terms."""

import html
import re
from collections.abc import Callable
from unicodedata import normalize

import polars as pl

_STOP_WORDS = """
    about above across after again against all along also although am among amongst an and another any are around as
    at be because been before being below between beyond both but by can cannot could did do does doing don down
    during each either et etc even ever every few for from further had has have having he her here hers him his how
    however if in into is it its itself just less ll may me might more most much must my neither no nor not now of off
    on once only onto or other others our ours out over own per re same shall she should since so some such than that
    the their them themselves then there therefore these they this those though through throughout thus to too toward
    towards under until up upon us use used uses using ve versus very via vs was we were what when where whether which
    while who whom whose why will with within without would yet you your
    auf aus bei das dem den der des die durch ein eine einer für im mit über und von zu zum zur
    au aux dans de du en la le les par pour sur un une
    con da del della di dos el em las los na para por sobre um uma una
"""
_MAX_TERM_LENGTH = 100
_ENTITY = re.compile(r"&#?[0-9A-Za-z]{1,32};")
_MARKUP = re.compile(
    r"</?(?:i|b|u|em|strong|su[bp]|inf|scp?|tt|span|italic|bold|(?:mml|jats):\w+)(?:\s[^<>]*)?/?>"
    r"|[\x00\xad\u200b\ufeff]",
    re.IGNORECASE,
)
# Python counts the separator of authors as a space.
_SPACES = re.compile(r"[^\S\x1f]+")


def convert_where(texts: pl.Series, pattern: str, convert: Callable[[str], str]) -> pl.Series:
    """Call Python once for each distinct text that matches `pattern`, and leave the others alone."""
    old = texts.filter(texts.str.contains(pattern)).unique()
    return texts.replace(old, pl.Series([convert(text) for text in old], dtype=pl.String)) if len(old) else texts


def plain(texts: pl.Series) -> pl.Series:
    """Without HTML's entities and inline tags, in composed Unicode, with single spaces."""
    return convert_where(texts, r"&#?[0-9A-Za-z]+;|[<\x00\xad\u200b\ufeff\p{M}]|[\s&&[^ ]]|  |^ | $", _plain)


def _plain(text: str) -> str:
    text = _MARKUP.sub("", _ENTITY.sub(lambda entity: html.unescape(entity[0]), text))
    return _SPACES.sub(" ", normalize("NFC", text)).strip(" ")


def words(text: pl.Expr) -> pl.Expr:
    """The list of runs of letters and digits, in lower case."""
    return text.str.normalize("NFKC").str.to_lowercase().str.extract_all(r"[\p{L}\p{N}][\p{L}\p{N}\p{M}]*")


def is_term(word: pl.Expr) -> pl.Expr:
    """Stop words, numbers and single characters are no terms."""
    has_length = word.str.len_chars().is_between(2, _MAX_TERM_LENGTH)
    return has_length & word.str.contains(r"\p{L}") & ~word.is_in(_STOP_WORDS.split())
