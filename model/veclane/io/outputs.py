"""A folder of outputs, in which a command replaces only what it wrote itself."""

import hashlib
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from .atomic import atomic_write

_HEADER = (
    b"# SPDX-License-Identifier: Apache-2.0\n"
    b"# Checksums of the files as they were generated, so that an edited one is not overwritten.\n"
)
_MANIFEST_LIMIT = 1 << 16


@dataclass(frozen=True)
class OutputFolder:
    """A manifest beside the outputs holds their checksums, as ``sha256sum -c`` reads them."""

    path: Path
    manifest: str
    """The manifest's file name."""
    is_unedited: Callable[[Path], bool] = lambda _: False
    """Judges a file that the manifest does not list."""

    def owns(self, name: str) -> bool:
        """Whether a file that exists is as this command wrote it."""
        listed = self._read_manifest()
        if name == self.manifest:
            return bool(listed)
        if name not in listed:
            return self.is_unedited(self.path / name)
        return self._checksum(name) == listed[name]

    def require_ours(
        self,
        names: Iterable[str],
        *,
        new: Mapping[str, bytes] | None = None,
        remedy: str = "choose another folder",
    ) -> None:
        """Refuse unless it `owns` each file that exists, or that already has its ``new`` bytes."""
        same = {name: _checksum(data) for name, data in (new or {}).items()}
        present = [name for name in (*names, self.manifest) if (self.path / name).is_file()]
        if foreign := [
            str(self.path / name)
            for name in present
            if not self.owns(name) and not (name in same and same[name] == self._checksum(name))
        ]:
            raise ValueError(
                f"will not overwrite {', '.join(foreign)}: edited, or not known to be this "
                f"command's own output. Move {'them' if foreign[1:] else 'it'} away, or {remedy}"
            )

    def write(self, contents: Mapping[str, bytes], remove: Iterable[str] = ()) -> None:
        """No file is replaced or removed until all are on the disk, so two runs never mix."""
        stale = set(remove) - set(contents)
        listed = {name: sum_ for name, sum_ in self._read_manifest().items() if name not in stale}
        listed |= {name: _checksum(data) for name, data in contents.items()}
        lines = "".join(f"{checksum}  {name}\n" for name, checksum in sorted(listed.items()))
        manifest = {self.manifest: _HEADER + lines.encode()} if listed else {}
        with ExitStack() as stack:
            for name, data in {**manifest, **contents}.items():
                file = stack.enter_context(atomic_write(self.path / name))
                file.write(data)
                file.flush()
        for name in stale if listed else [*stale, self.manifest]:
            (self.path / name).unlink(missing_ok=True)

    def _checksum(self, name: str) -> str:
        with (self.path / name).open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()

    def _read_manifest(self) -> dict[str, str]:
        if not (path := self.path / self.manifest).is_file():
            return {}
        with path.open("rb") as file:
            if file.read(len(_HEADER)) != _HEADER:
                return {}
            lines = file.read(_MANIFEST_LIMIT).decode(errors="replace").splitlines()
        return {name: checksum for checksum, _, name in (line.partition("  ") for line in lines)}


def _checksum(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
