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

    def foreign(self, names: Iterable[str]) -> list[str]:
        """The files among ``names`` that were edited, or that this command did not write."""
        listed = self._read_manifest()

        def is_foreign(name: str) -> bool:
            if not (file := self.path / name).is_file():
                return False
            if name == self.manifest:
                return not listed
            if name not in listed:
                return not self.is_unedited(file)
            with file.open("rb") as content:
                return hashlib.file_digest(content, "sha256").hexdigest() != listed[name]

        return list(filter(is_foreign, [*names, self.manifest]))

    def require_ours(self, names: Iterable[str], remedy: str = "choose another folder") -> None:
        if foreign := [str(self.path / name) for name in self.foreign(names)]:
            raise ValueError(
                "will not overwrite what was edited, or is not known to be this command's own "
                f"output: {', '.join(foreign)}. Move or delete that, or {remedy}"
            )

    def write(self, contents: Mapping[str, bytes], remove: Iterable[str] = ()) -> None:
        """No file is replaced or removed until all are on the disk, so two runs never mix."""
        stale = set(remove) - set(contents)
        listed = {name: sum_ for name, sum_ in self._read_manifest().items() if name not in stale}
        listed |= {name: hashlib.sha256(data).hexdigest() for name, data in contents.items()}
        lines = "".join(f"{checksum}  {name}\n" for name, checksum in sorted(listed.items()))
        manifest = {self.manifest: _HEADER + lines.encode()} if listed else {}
        with ExitStack() as stack:
            for name, data in {**manifest, **contents}.items():
                file = stack.enter_context(atomic_write(self.path / name))
                file.write(data)
                file.flush()
        for name in stale if listed else [*stale, self.manifest]:
            (self.path / name).unlink(missing_ok=True)

    def _read_manifest(self) -> dict[str, str]:
        if not (path := self.path / self.manifest).is_file():
            return {}
        with path.open("rb") as file:
            if file.read(len(_HEADER)) != _HEADER:
                return {}
            lines = file.read(_MANIFEST_LIMIT).decode(errors="replace").splitlines()
        return {name: checksum for checksum, _, name in (line.partition("  ") for line in lines)}
