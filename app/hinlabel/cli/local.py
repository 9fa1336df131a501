"""Reads a command line's files into a network in memory, and writes its results."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from hinlabel.cli.files import Inputs, LinkFile, naming
from hinlabel.errors import InvalidRequestError, require_names
from hinlabel.exchange.importing import ReadFile
from hinlabel.exchange.schemas import Imported, ImportQuery
from hinlabel.formats import tables
from hinlabel.formats.contents import Links
from hinlabel.formats.writers import write_table
from hinlabel.networks.labels import put_labels
from hinlabel.networks.layout import NetworkData
from hinlabel.networks.links import CodedLinks, put_links
from hinlabel.networks.objects import put_objects
from hinlabel.progress import progress_bar
from hinlabel.schemas import TableFormat

if TYPE_CHECKING:
    from hinlabel.results.memory import Answer


def read_network(inputs: Inputs) -> tuple[NetworkData, dict[str, Imported]]:
    """Return the network, and the report of each bibliography or graph by its path."""
    data, imports = NetworkData(), {}
    with progress_bar("reading") as progress:
        for n_read, file in enumerate(inputs.identify()):
            progress(n_read / len(inputs.files))
            with naming(file.upload.path):
                if isinstance(file, LinkFile):
                    ends = file.source_type, file.target_type
                    put_links(data, file.relation, CodedLinks.read(Links(*ends, tables.read_links(file.upload, *ends))))
                else:
                    imports[str(file.upload.path)] = ReadFile.of(file.upload, ImportQuery.parse(file.query)).add_to(
                        data
                    )
    for type_name, path in inputs.objects:
        with naming(path):
            rows = tables.read_objects(inputs.upload(path), type_name, vector_columns=inputs.vector_columns)
            put_objects(data, type_name, rows)
    for type_name, path in inputs.labels:
        with naming(path):
            require_names([type_name], data.catalog.types, "type")
            put_labels(data, type_name, tables.read_labels(inputs.upload(path), type_name))
    return data, imports


def result_paths(folder: Path, types: Iterable[str], table_format: TableFormat, inputs: Inputs) -> dict[str, Path]:
    """Name each type's result file, none of which may be one of the inputs."""
    paths = {name: folder / f"{name}.{table_format}" for name in types}
    for _, given in [*inputs.files, *inputs.objects, *inputs.labels]:
        if any(path.exists() and path.samefile(given) for path in paths.values()):
            raise InvalidRequestError(
                f"The results would overwrite the input {given}. Choose another folder for --out."
            )
    return paths


def write_results(result: "Answer", paths: Mapping[str, Path], table_format: TableFormat) -> None:
    """Write all the files aside first, so that a failure leaves earlier results whole."""
    folder = next(iter(paths.values())).parent
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=folder, prefix=".hinlabel-") as aside:
        for type_name, path in paths.items():
            with (Path(aside) / path.name).open("wb") as file:
                file.writelines(write_table(result.listing(type_name).batches(), table_format))
        for path in paths.values():
            (Path(aside) / path.name).replace(path)
