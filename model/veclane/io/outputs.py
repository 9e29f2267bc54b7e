"""A folder of outputs, in which a command replaces only what it wrote itself."""

import hashlib
import re
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from .atomic import atomic_write

_HEADER = """\
# SPDX-License-Identifier: Apache-2.0
# Checksums of the files as they were generated, so that an edited one is not overwritten.
"""
_MANIFEST_LIMIT = 1 << 16


@dataclass(frozen=True)
class OutputFolder:
    """A manifest beside the outputs holds their checksums, as ``sha256sum -c`` reads them."""

    path: Path
    manifest: str
    """The manifest's file name."""
    is_unedited: Callable[[Path], bool] = lambda _: False
    """Judges a file that the manifest does not list."""
    remedy: str = "choose another folder"

    def owns(self, name: str) -> bool:
        """Whether a file that exists is as this command wrote it."""
        if name == self.manifest:
            return self._manifest_text().startswith(_HEADER)
        if checksum := self._listed().get(name):
            return self._checksum(name) == checksum
        return self.is_unedited(self.path / name)

    def require_ours(self, names: Iterable[str]) -> None:
        """Refuse unless it `owns` each of these files that exists."""
        present = [name for name in (*names, self.manifest) if (self.path / name).is_file()]
        if foreign := [str(self.path / name) for name in present if not self.owns(name)]:
            raise ValueError(
                f"will not overwrite {', '.join(foreign)}: edited, or not known to be this "
                f"command's own output. Move {'them' if foreign[1:] else 'it'} away, or "
                + self.remedy
            )

    def write(
        self, contents: Mapping[str, bytes], remove: Collection[str] = (), *, force: bool = False
    ) -> None:
        """Unless forced, it must own each file that would change.

        No file is replaced or removed until all are on the disk, so two runs never mix.
        """
        new = {name: hashlib.sha256(data).hexdigest() for name, data in contents.items()}
        stale = [name for name in remove if name not in new]
        if not force:
            self.require_ours(
                [*(name for name in new if self._checksum(name) != new[name]), *stale]
            )
        listed = {name: sum_ for name, sum_ in self._listed().items() if name not in stale} | new
        lines = "".join(f"{checksum}  {name}\n" for name, checksum in sorted(listed.items()))
        with ExitStack() as stack:
            for name, data in {self.manifest: (_HEADER + lines).encode(), **contents}.items():
                file = stack.enter_context(atomic_write(self.path / name))
                file.write(data)
                file.flush()
        for name in stale:
            (self.path / name).unlink(missing_ok=True)

    def _checksum(self, name: str) -> str | None:
        if not (self.path / name).is_file():
            return None
        with (self.path / name).open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()

    def _listed(self) -> dict[str, str]:
        lines = re.findall(r"^(\w{64})  (.+)", self._manifest_text(), re.MULTILINE)
        return {name: checksum for checksum, name in lines}

    def _manifest_text(self) -> str:
        if not (path := self.path / self.manifest).is_file():
            return ""
        with path.open(encoding="utf-8", errors="replace") as file:
            return file.read(_MANIFEST_LIMIT)
