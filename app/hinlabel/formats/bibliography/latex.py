"""LaTeX to Unicode. pylatexenc is slow, so it sees only the distinct accents, symbols and formulas."""

import re
from functools import cache

import polars as pl
from pylatexenc.latex2text import LatexNodes2Text

from hinlabel.formats.bibliography.text import convert_where

_FRAGMENT = re.compile(
    r"""
    \\ (?: ['`^"~=.] | [bcdHkruv](?![a-zA-Z]) ) \s* (?: \{[^{}]{0,8}\} | \\[a-zA-Z]+\ ? | \w )   # an accent
    | \\[a-zA-Z]+ \ ?
    | \\\( [^$]{1,200}? \\\)
    | \\.
    | \$ [^$\x1f]{1,200} \$
    """,
    re.VERBOSE,
)
# Commands that pylatexenc drops, or cannot convert apart from their argument, which stays in the text.
_COMMANDS = {r"\TeX": "TeX", r"\LaTeX": "LaTeX", r"\BibTeX": "BibTeX", r"\textunderscore": "_"} | dict.fromkeys(
    [r"\url", r"\href", r"\ensuremath", r"\frac", r"\sqrt", r"\today"], ""
)


def to_unicode(texts: pl.Series) -> pl.Series:
    """Convert commands, dashes and quotes, and drop braces. An unknown command leaves its argument."""
    converter = LatexNodes2Text()

    @cache
    def convert(fragment: str) -> str:
        if fragment.strip() in _COMMANDS:
            return _COMMANDS[fragment.strip()]
        try:
            return str(converter.latex_to_text(fragment))
        except Exception:  # pylatexenc fails in many ways on a command that lacks its arguments.
            return re.sub(r"\\[a-zA-Z]*|\$", "", fragment)

    texts = convert_where(texts, r"[\\$]", lambda text: _FRAGMENT.sub(lambda match: convert(match[0]), text))
    ligatures = {"---": "—", "--": "–", "``": "“", "''": "”", "~": " ", "{": "", "}": ""}
    return texts.str.replace_many(ligatures, leftmost=True)
