"""A whole network as one file: a zip of Parquet tables, with a manifest that names them."""

import shutil
import zlib
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryFile
from typing import Literal
from zipfile import BadZipFile, ZipFile

from pydantic import BaseModel, ValidationError

from hinlabel.errors import InvalidDataError, TooLargeError
from hinlabel.formats import tables
from hinlabel.formats.contents import Contents, Links
from hinlabel.formats.media import PARQUET
from hinlabel.formats.upload import Upload
from hinlabel.formats.writers import write_table
from hinlabel.networks.layout import NetworkData
from hinlabel.networks.rows import list_labels, list_links, list_objects
from hinlabel.paging import Listing

_MANIFEST = "hinlabel.json"
_MAX_MANIFEST_BYTES = 2**24
_CHUNK_BYTES = 2**20


class _TypeFiles(BaseModel):
    objects: str
    labels: str


class _RelationFile(BaseModel):
    source_type: str
    target_type: str
    links: str


class _Manifest(BaseModel):
    format: Literal[1] = 1
    types: dict[str, _TypeFiles]
    relations: dict[str, _RelationFile]


def write_archive(data: NetworkData) -> Iterator[bytes]:
    with TemporaryFile() as file:
        with ZipFile(file, "w") as archive:

            def add(name: str, listing: Listing) -> str:
                with archive.open(name, "w", force_zip64=True) as member:
                    member.writelines(write_table(listing.batches(), "parquet"))
                return name

            types = {
                name: _TypeFiles(
                    objects=add(f"objects/{name}.parquet", list_objects(data, name)),
                    labels=add(f"labels/{name}.parquet", list_labels(data, name)),
                )
                for name in data.catalog.types
            }
            relations = {
                name: _RelationFile(**entry.model_dump(), links=add(f"links/{name}.parquet", list_links(data, name)))
                for name, entry in data.catalog.relations.items()
            }
            archive.writestr(_MANIFEST, _Manifest(types=types, relations=relations).model_dump_json(indent=2))
        file.seek(0)
        yield from iter(lambda: file.read(_CHUNK_BYTES), b"")


def is_archive(path: Path) -> bool:
    try:
        with ZipFile(path) as archive:
            return _MANIFEST in archive.namelist()
    except BadZipFile:
        return False


def read_archive(upload: Upload, scratch: Path) -> Contents:
    """Read an archive. Its links are read lazily, from files that are unpacked into the scratch folder."""
    try:
        with ZipFile(upload.path) as archive:
            return _read(archive, scratch, upload.max_unpacked_bytes)
    except (BadZipFile, KeyError, ValidationError, EOFError, zlib.error, NotImplementedError, RuntimeError) as error:
        reason = str(error).partition("\n")[0]
        raise InvalidDataError(f"The file is not an archive that this release's export wrote: {reason}.") from None


def _read(archive: ZipFile, scratch: Path, max_bytes: int) -> Contents:
    sizes = {member.filename: member.file_size for member in archive.infolist()}
    if sum(sizes.values()) > max_bytes or sizes.get(_MANIFEST, 0) > _MAX_MANIFEST_BYTES:
        raise TooLargeError(f"The archive unpacks to over {max_bytes:,} bytes.")
    manifest = _Manifest.model_validate_json(archive.read(_MANIFEST))
    paths = {name: scratch / str(number) for number, name in enumerate(sizes)}  # never a name from the file

    def unpacked(name: str) -> Upload:
        with archive.open(name) as member, paths[name].open("wb") as file:
            shutil.copyfileobj(member, file)
        return Upload(paths[name], PARQUET)

    objects = {name: tables.read_objects(unpacked(files.objects), "id") for name, files in manifest.types.items()}
    return Contents(
        objects=objects,
        links={
            name: Links(file.source_type, file.target_type, tables.read_links(unpacked(file.links), "", ""))
            for name, file in manifest.relations.items()
        },
        labels={name: tables.read_labels(unpacked(files.labels), "id") for name, files in manifest.types.items()},
        n_records=sum(map(len, objects.values())),
    )
