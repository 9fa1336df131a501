"""Files in, a table of results for each type out, with no service."""

from pathlib import Path
from typing import Any

import click

from hinlabel.cli import options, report
from hinlabel.cli.startup import collecting_seldom


@click.command()
@options.network_files
@click.option("--out", required=True, type=click.Path(file_okay=False, path_type=Path), help="The folder for results.")
@options.method
@options.table_format
@options.as_json
@collecting_seldom()
def classify(
    out: Path, method: str | None, settings: dict[str, Any], table_format: Any, as_json: bool, **given: Any
) -> None:
    """Classify the objects in some files, and write one table of results for each type.

    A FILE is a bibliography, a graph, or a table of links. The types that a table joins come from its header, or
    from its name, <type>-<type>.csv, or can be put before it: paper-author=wrote.csv.
    """
    from hinlabel.cli.files import Inputs
    from hinlabel.cli.local import read_network, result_paths, write_results
    from hinlabel.methods.options import parse_options
    from hinlabel.progress import progress_bar

    if not given["files"] and not given["objects"]:
        raise click.UsageError("Name at least one FILE.")
    request, inputs = parse_options(options.run_request(method, settings)), Inputs(**given)
    data, imports = read_network(inputs)
    paths = result_paths(out, data.catalog.types, table_format, inputs)

    from hinlabel.results.memory import answer  # loads the core, which a mistake in the files need not wait for

    with progress_bar("classifying") as progress:
        result = answer(request, data, progress)
    paths = {name: paths[name] for name in result.outcome.tables}
    write_results(result, paths, table_format)
    if as_json:
        files = {name: str(path) for name, path in paths.items()}
        facts = {"diagnostics": result.outcome.diagnostics, "warnings": result.outcome.warnings}
        report.print_json({"files": files, "imports": imports, "parameters": result.options.shown(), **facts})
        return
    for path, imported in imports.items():
        report.print_import(path, imported)
    report.print_diagnostics(result.outcome.diagnostics)
    report.print_warnings(result.outcome.warnings)
    report.say(f"Wrote {', '.join(path.name for path in paths.values())} in {out}")
