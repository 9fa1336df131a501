"""A file that a caller sent, and the one place where it is unpacked and decoded."""

import codecs
import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO, TextIO

from hinlabel.errors import InvalidDataError, TooLargeError
from hinlabel.limits import DEFAULT_LIMITS

_GZIP_MAGIC = b"\x1f\x8b"
_CHARSET_ADVICE = "Pass `charset` with the file's encoding, such as windows-1252 or utf-16, or save it as UTF-8."


@dataclass(frozen=True)
class Upload:
    """The bytes as they arrived, gzip included, and what the caller said of them."""

    path: Path
    media_type: str
    """In lower case, without parameters; empty if the caller named none."""
    charset: str | None = None
    header: bool | None = None
    """Whether a table's first row names its columns; None leaves that to the reader."""
    max_unpacked_bytes: int = DEFAULT_LIMITS.max_unpacked_bytes

    @property
    def is_gzipped(self) -> bool:
        with self.path.open("rb") as file:
            return file.read(len(_GZIP_MAGIC)) == _GZIP_MAGIC

    @contextmanager
    def open_bytes(self) -> Iterator[BinaryIO]:
        """Stream the content, unpacked if it is gzip."""
        with self.path.open("rb") as file:
            yield io.BufferedReader(_Unpacked(file, self.max_unpacked_bytes)) if self.is_gzipped else file

    @contextmanager
    def open_text(self) -> Iterator[TextIO]:
        """Stream the content as text, without its byte-order mark and with every line ending as ``\\n``.

        Bytes that are not in the charset raise `InvalidDataError` when the ``with`` block meets them.
        """
        charset = self.charset or "utf-8"
        with self.open_bytes() as stream:
            try:
                yield _decoded(stream, charset)
            except UnicodeError as error:
                raise InvalidDataError(f"The file is not {charset} text{_place(error)}. {_CHARSET_ADVICE}") from None


def _decoded(stream: BinaryIO, charset: str) -> TextIO:
    try:
        text = io.TextIOWrapper(stream, encoding=charset)
    except (LookupError, ValueError):
        raise InvalidDataError(f"The charset {charset!r} is unknown. {_CHARSET_ADVICE}") from None
    start = text.read(4)
    # UTF-16 without its mark is valid UTF-8, and UTF-8's mark is valid in most one-byte charsets.
    if "\0" in start or start.startswith(codecs.BOM_UTF8.decode("latin-1")):
        raise UnicodeError
    text.seek(0)
    if start.startswith("\ufeff"):
        text.read(1)
    return text


def _place(error: UnicodeError) -> str:
    if not isinstance(error, UnicodeDecodeError):
        return ""
    return f", at the bytes {error.object[max(error.start - 20, 0) : error.end + 10]!r}"


class _Unpacked(io.RawIOBase):
    """A gzip stream that ends at the size limit, and reports damage as our own error."""

    def __init__(self, file: BinaryIO, max_bytes: int) -> None:
        self._max_bytes = max_bytes
        self._gzip = gzip.GzipFile(fileobj=file)

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._gzip.tell()

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        return self._gzip.seek(offset, whence)

    def readinto(self, buffer: Any) -> int:
        try:
            n_bytes = self._gzip.readinto(buffer)
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise InvalidDataError(f"The gzip file is damaged or cut short ({error}). Send it again.") from None
        if self.tell() > self._max_bytes:
            raise TooLargeError(f"The file unpacks to over {self._max_bytes:,} bytes. Send it in parts.")
        return n_bytes
