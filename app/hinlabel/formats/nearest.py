"""Suggests the ids that a mistyped or differently written id may have meant."""

import re
import unicodedata
from difflib import SequenceMatcher

import polars as pl

_N_CANDIDATES = 300
_N_CHARACTERS = 120
_MIN_SIMILARITY = 0.6
_SMALL_WORDS = frozenset({"a", "an", "and", "for", "in", "of", "on", "the", "to"})


def nearest_ids(wanted: str, ids: pl.Series, limit: int = 3) -> list[str]:
    """The ids most like `wanted`, best first, and none that is far from it.

    Sees through case, accents, word order ("Last, First"), initials, acronyms in both directions, and typos.
    Polars draws up a shortlist in a few passes over `ids`; Python compares at most 600 of them.
    """
    words = _words(wanted)
    if not words:
        return []
    scored = {(-_similarity(words, _words(id)), id) for id in _shortlist(wanted, words, ids.drop_nulls())}
    return [id for score, id in sorted(scored)[:limit] if -score >= _MIN_SIMILARITY]


def _words(text: str) -> list[str]:
    letters = unicodedata.normalize("NFKD", text[:_N_CHARACTERS].casefold())
    return re.findall(r"[^\W_]+", "".join(letter for letter in letters if not unicodedata.combining(letter)))


def _acronyms(words: list[str]) -> set[str]:
    if len(words) < 2:
        return set()
    return {"".join(word[0] for word in words if word not in skipped) for skipped in ((), _SMALL_WORDS)} - {""}


def _shortlist(wanted: str, words: list[str], ids: pl.Series) -> list[str]:
    """The ids that share most pieces with `wanted` for their length, and those that it abbreviates."""
    if len(ids) <= _N_CANDIDATES:
        return ids.to_list()
    size = 2 if len(wanted) < 6 else 3
    spellings = [*words, wanted[:_N_CHARACTERS].lower(), *_acronyms(words)]
    pieces = {word[start : start + size] for word in spellings for start in range(max(len(word) - size, 0) + 1)}
    id = pl.col("id")
    shared = id.str.extract_many(sorted(pieces), ascii_case_insensitive=True, overlapping=True).list.n_unique()
    frame = ids.alias("id").to_frame().lazy()
    scored = frame.with_columns(overlap=shared / (id.str.len_chars() + len(wanted)))
    shortlists = [scored.top_k(_N_CANDIDATES, by=["overlap", "id"]).select(id)]
    if len(words) == 1 and 2 <= len(words[0]) <= 10:
        between = rf"[^ ]* (?:(?:{'|'.join(_SMALL_WORDS)}|&) )*"
        shortlists.append(frame.filter(id.str.contains(f"(?i)(?:^| ){between.join(words[0])}")).head(_N_CANDIDATES))
    return pl.concat(shortlists).collect(engine="streaming")["id"].to_list()


def _similarity(ours: list[str], theirs: list[str]) -> float:
    """From 0 to 1."""
    if not theirs:
        return 0.0
    spelling = max(
        SequenceMatcher(None, " ".join(order(ours)), " ".join(order(theirs))).ratio() for order in (list, sorted)
    )
    shortened = _shortens(ours, theirs) or _shortens(theirs, ours)
    return max(spelling, 0.8 + 0.1 * spelling) if shortened else spelling


def _shortens(short: list[str], long: list[str]) -> bool:
    """Whether `short` is an acronym of `long`, or each of its words begins a different word of it."""
    if len(short) == 1 and any(
        short[0] == acronym or (len(short[0]) > 2 and short[0] in acronym) for acronym in _acronyms(long)
    ):
        return True
    rest = sorted(long, key=len)
    for word in sorted(short, key=len, reverse=True):
        match = next((other for other in rest if other.startswith(word)), None)
        if match is None:
            return False
        rest.remove(match)
    return any(len(word) > 2 for word in short)
