"""The text of an XML file."""

import re
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import TextIO

from hinlabel.formats.upload import Upload


def open_xml(upload: Upload) -> AbstractContextManager[TextIO]:
    """Open in the charset that the caller named, or else in the one that the file declares."""
    with upload.open_bytes() as stream:
        head = stream.read(200)
    if declared := re.match(rb"""\s*<\?xml[^>]*encoding\s*=\s*["']([\w-]+)""", head):
        upload = replace(upload, charset=upload.charset or declared[1].decode())
    elif head.startswith((b"\xff\xfe", b"\xfe\xff")):
        upload = replace(upload, charset=upload.charset or "utf-16")
    return upload.open_text()
