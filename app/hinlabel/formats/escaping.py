"""The apostrophe that keeps a spreadsheet from running a CSV cell as a formula, put on and taken off."""

import polars as pl

_FORMULA = r"'*(?:[\t\r\n]|\s*[=+\-@＝＋－＠])"
"""Text that already starts with apostrophes gets one more, so that taking one off always restores it."""
_NUMBER = r"^[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?$"


def escape_formula(text: pl.Expr) -> pl.Expr:
    is_formula = text.str.contains(f"^{_FORMULA}") & ~text.str.contains(_NUMBER)
    return pl.when(is_formula).then("'" + text).otherwise(text).name.keep()


def unescape_formula(text: pl.Expr) -> pl.Expr:
    return text.str.replace(f"^'({_FORMULA})", "$1")
