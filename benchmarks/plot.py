"""One picture of every row that has a target."""

from pathlib import Path

from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from benchmarks.report import Row, by_table

_MET, _MISSED = {"color": "#0072b2", "marker": "o"}, {"color": "#d55e00", "marker": "X"}
_TARGET = {"color": "black", "marker": "|", "markersize": 9, "markeredgewidth": 1.5}


@rc_context({"font.size": 8, "svg.fonttype": "none", "svg.hashsalt": "hinlabel"})
def draw(rows: list[Row], path: Path) -> None:
    """Further right is better in every row: a ratio that should be small is drawn as its inverse."""
    tables = by_table(row for row in rows if row.target is not None)
    lines = [line for table, members in tables.items() for line in (table, *members)]
    figure = Figure((9, 1.2 + 0.16 * len(lines)), layout="constrained")
    axes = figure.subplots()
    for place, row in enumerate(lines):
        if isinstance(row, str):
            axes.axhspan(place - 0.5, place + 0.5, color="0.93", linewidth=0, zorder=2)
            continue
        ratio, target = (value ** (-1 if row.at_most else 1) for value in (row.ratio, row.target))
        style, side = (_MISSED, -1) if row.is_missed else (_MET, 1)
        axes.plot([target, ratio], [place, place], **style, markevery=[1], markersize=5, linewidth=1)
        axes.plot(target, place, **_TARGET)
        text, align = f"{row.figure} {row.unit}" if row.at_most else row.figure, "right" if row.is_missed else "left"
        axes.annotate(text, (ratio, place), (6 * side, 0), textcoords="offset points", ha=align, va="center")
    axes.set_yticks(range(len(lines)), [(x if isinstance(x, str) else x.name).replace("`", "") for x in lines])
    for label, line in zip(axes.get_yticklabels(), lines, strict=True):
        label.set_fontweight("bold" if isinstance(line, str) else "normal")
    axes.set(xscale="log", ylim=(len(lines) - 0.4, -0.5), xmargin=0.1)
    axes.set_xlabel("times as fast (memory and time per link are inverted, so further right is always better)")
    axes.xaxis.set_major_formatter("{x:g}")
    axes.tick_params(axis="x", which="both", top=True)
    axes.tick_params(axis="x", labeltop=True)
    axes.tick_params(axis="y", length=0)
    axes.grid(color="0.9", linewidth=0.5)
    keys = {"target": _TARGET, "met": _MET, "missed": _MISSED}
    handles = [Line2D([], [], linestyle="", label=name, **style) for name, style in keys.items()]
    figure.legend(handles=handles, loc="outside upper right", ncols=3, frameon=False)
    figure.savefig(path, metadata={"Date": None, "Creator": None} if path.suffix == ".svg" else {"Software": None})
