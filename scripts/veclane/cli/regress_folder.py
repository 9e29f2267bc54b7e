"""The folder of ``veclane regress``, which holds the results of one run only."""

import fcntl
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from hashlib import sha256
from pathlib import Path

from veclane.io.atomic import require_apart

from .options import make_folder

#: Each report, and words near its start that tell it from another program's file of that name.
_REPORTS = {
    "junit.xml": b'name="veclane regress"',
    "coverage.json": b'"veclane coverage"',
    "coverage.html": b"<title>veclane coverage",
    "coverage.info": b"TN:veclane\n",
}
_START_BYTES = 1 << 14


class ResultFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.junit, self.coverage, self.coverage_page, self.lcov = (path / n for n in _REPORTS)

    def kernel(self, seed: int) -> Path:
        return self.path / f"seed-{seed}.vlk"

    def verilog(self, text: bytes) -> Path:
        """For a generated lane whose lines `lcov` counts."""
        return self.path / f"coverage-{sha256(text).hexdigest()[:12]}.v"

    def remove_verdict(self) -> None:
        """Even a command line that is refused must not leave the last run's ``junit.xml``."""
        if _is_ours(self.junit):
            self.junit.resolve().unlink()

    @contextmanager
    def cleared(self, *, inputs: Iterable[Path], merged: Iterable[Path]) -> Iterator[None]:
        """Remove the last run's files, and keep any other run out until the block ends.

        A ``merged`` coverage file stays, until the sum replaces it.
        """
        make_folder(self.path)
        with _locked(self.path):
            reports = [path for name in _REPORTS if (path := self.path / name).is_file()]
            kernels = [p for p in self.path.iterdir() if re.fullmatch(r"seed-\d+\.vlk", p.name)]
            # One that has been edited no longer has its own digest for a name.
            lanes = [p for p in self.path.glob("coverage-*.v") if p == self.verilog(p.read_bytes())]
            others = [*kernels, *(kernel.with_suffix(".fst") for kernel in kernels), *lanes]
            require_apart([*reports, *others], inputs)
            for path in reports:
                if not _is_ours(path):
                    raise ValueError(
                        f"{path} is not a report of veclane regress, and would be overwritten: "
                        "move it, or choose another folder"
                    )
            kept = list(filter(Path.is_file, merged))
            for path in [*map(Path.resolve, reports), *filter(Path.is_file, others)]:
                if not any(map(path.samefile, kept)):
                    path.unlink()
            yield


def _is_ours(report: Path) -> bool:
    if not report.is_file():
        return False
    with report.open("rb") as file:
        start = file.read(_START_BYTES)
    return not start or _REPORTS[report.name] in start


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        with suppress(OSError):  # NFS cannot lock a folder.
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise ValueError(f"another regression is writing to {folder}") from None
        yield
    finally:
        os.close(descriptor)
