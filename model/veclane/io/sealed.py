"""JSON files that name their format and its version, and carry a checksum of their contents."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from .text import read_text

_MAX_BYTES = 256 << 20


class SealedFormat(NamedTuple):
    name: str
    version: int
    key: str
    """The contents are under it."""
    checksum: Callable[[bytes], object]
    title: str
    """What a message calls such a file."""

    def encode(self, contents: object) -> bytes:
        header = {"format": self.name, "version": self.version, "checksum": self._seal(contents)}
        return json.dumps(header | {self.key: contents}).encode() + b"\n"

    def read(self, path: Path) -> Any:
        """The contents, of any version up to this one. Raises `ValueError` for another file."""
        if path.stat().st_size > _MAX_BYTES:
            raise ValueError(f"this is not {self.title}: it is larger than {_MAX_BYTES >> 20} MiB")
        text = read_text(path, _MAX_BYTES)
        try:
            document = json.loads(text) if f'"{self.name}"' in text else None
        except json.JSONDecodeError as error:
            raise ValueError(f"the file is damaged or cut short ({error})") from None
        if not isinstance(document, dict) or document.get("format") != self.name:
            raise ValueError(f"this is not {self.title}")
        if (version := document.get("version")) not in range(1, self.version + 1):
            raise ValueError(f"version {version!r:.20} is newer or wrong: upgrade veclane")
        if document.get("checksum") != self._seal(document.get(self.key)):
            raise ValueError("the file is damaged or was edited: its checksum does not match")
        return document.get(self.key)

    def _seal(self, contents: object) -> object:
        return self.checksum(json.dumps(contents, sort_keys=True).encode())
