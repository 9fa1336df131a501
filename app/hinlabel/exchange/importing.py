"""Reads a whole file, and adds what it holds to a network."""

from dataclasses import asdict, dataclass, fields
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import get_args

from hinlabel.errors import InvalidDataError
from hinlabel.exchange.archive import is_archive, read_archive
from hinlabel.exchange.schemas import Imported, ImportQuery, SkippedRecord
from hinlabel.formats.contents import Contents
from hinlabel.formats.detection import ImportFormat, detect_format
from hinlabel.formats.imports import ImportOptions, read_import
from hinlabel.formats.upload import Upload
from hinlabel.networks.labels import put_labels
from hinlabel.networks.layout import NetworkData
from hinlabel.networks.links import CodedLinks, put_links
from hinlabel.networks.objects import put_objects


@dataclass(frozen=True, eq=False)
class ReadFile:
    """A file that has been read to its end, and so can no longer turn out to be broken."""

    format: str
    contents: Contents
    links: dict[str, CodedLinks]

    @classmethod
    def of(cls, upload: Upload, query: ImportQuery) -> "ReadFile":
        format = query.format or ("archive" if is_archive(upload.path) else detect_format(upload.path))
        if format is None:
            raise InvalidDataError(
                f"The file's format cannot be told from its start. Pass format: {', '.join(get_args(ImportFormat))} "
                "or archive. A plain table goes to the route for links, objects or labels."
            )
        options = ImportOptions(**query.model_dump(include={field.name for field in fields(ImportOptions)}))
        with TemporaryDirectory(prefix="hinlabel-") as scratch:
            if format == "archive":
                contents = read_archive(upload, Path(scratch))
            else:
                contents = read_import(upload, format, options)
            return cls(format, contents, {name: CodedLinks.read(links) for name, links in contents.links.items()})

    def add_to(self, data: NetworkData) -> Imported:
        contents = self.contents
        return Imported(
            format=self.format,
            n_records=contents.n_records,
            n_skipped=len(contents.skipped),
            skipped=[SkippedRecord(**asdict(skipped)) for skipped in contents.skipped],
            warnings=list(contents.warnings),
            objects={name: put_objects(data, name, rows) for name, rows in contents.objects.items()},
            links={name: put_links(data, name, links) for name, links in self.links.items()},
            labels={name: put_labels(data, name, rows) for name, rows in contents.labels.items()},
        )
