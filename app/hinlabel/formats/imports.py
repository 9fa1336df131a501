"""Whole bibliographies and graphs. A format's parser is loaded when that format is first asked for."""

from dataclasses import asdict
from importlib import import_module
from typing import get_args

from hinlabel.errors import InvalidDataError, InvalidRequestError
from hinlabel.formats.bibliography.network import bibliographic_network
from hinlabel.formats.contents import Contents
from hinlabel.formats.detection import ImportFormat, detect_format
from hinlabel.formats.graphs.network import graph_network
from hinlabel.formats.graphs.options import ImportOptions
from hinlabel.formats.upload import Upload

__all__ = ["ImportOptions", "read_import"]

_GRAPH_FORMATS = ("graphml", "gml", "node-link", "matrix-market")


def read_import(upload: Upload, format: ImportFormat, options: ImportOptions | None = None) -> Contents:
    """Read a file into objects, links and labels. A file that holds none is an error."""
    if format not in get_args(ImportFormat):
        raise InvalidRequestError(f"No format {format!r}; use one of {', '.join(get_args(ImportFormat))}.")
    try:
        return _read(upload, format, options or ImportOptions())
    except InvalidDataError as error:
        detected = detect_format(upload.path)
        if detected in (None, format):
            raise
        raise InvalidDataError(f"{error} The file looks like the format {detected!r}, not {format!r}.") from None


def _read(upload: Upload, format: ImportFormat, options: ImportOptions) -> Contents:
    if format not in _GRAPH_FORMATS:
        if given := [name for name, value in asdict(options).items() if value is not None]:
            raise InvalidRequestError(f"A bibliography has fixed types and relations; leave out {', '.join(given)}.")
        return bibliographic_network(import_module(f"hinlabel.formats.bibliography.{format}").read(upload))
    reader = import_module(f"hinlabel.formats.graphs.{format.replace('-', '_')}")
    if format == "matrix-market":
        contents: Contents = reader.read(upload, options)
        return contents
    return graph_network(reader.read(upload), options)
