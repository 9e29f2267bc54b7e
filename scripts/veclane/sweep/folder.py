"""The folder that a sweep writes."""

from pathlib import Path

from veclane.io.outputs import OutputFolder

from .report import html
from .results import Results
from .table import as_csv

TABLE, PAGE, RESULTS = "results.csv", "report.html", "results.json"
#: What `RESULTS` held before a sweep that has not, or not yet, run all of its jobs.
PREVIOUS = "results.previous.json"
NAMES = (TABLE, PAGE, RESULTS, PREVIOUS)


class ResultsFolder:
    """Its table, page and results always come from one run, which is the latest."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._files = OutputFolder(path, ".sweep.sha256", _is_unedited)

    def owns(self, name: str) -> bool:
        return name in NAMES and self._files.owns(name)

    def set_aside(self) -> None:
        """Leave nothing that looks like the result of the sweep that is about to start."""
        self._files.require_ours(NAMES)
        results, kept = self.path / RESULTS, {}
        # Results with gaps never take the place of those that are already kept.
        if results.is_file() and (
            not (self.path / PREVIOUS).exists() or Results.open(results).is_complete
        ):
            kept[PREVIOUS] = results.read_bytes()
        self._files.write(kept, remove=(TABLE, PAGE, RESULTS))

    def write(
        self, results: Results, budget: dict[str, int], source: Path | None = None
    ) -> list[Path]:
        """``source`` is the file that the results were read from, if no sweep has just run."""
        contents = {
            TABLE: as_csv(results),
            PAGE: html(results, budget).encode(errors="backslashreplace"),
            RESULTS: results.encode(),
        }
        if source and source.resolve() == (self.path / RESULTS).resolve():
            del contents[RESULTS]
        obsolete = [PREVIOUS] if results.is_complete and not source else []
        self._files.write(contents, remove=obsolete)
        return [self.path / name for name in contents]


def is_output(file: Path) -> bool:
    """Whether any sweep wrote this file, which is then no workload of the folder that holds it."""
    return ResultsFolder(file.parent).owns(file.name)


def _is_unedited(file: Path) -> bool:
    """Without the manifest, which release 0.1.0 lacks, the results' own checksum has to tell."""
    try:
        results = Results.open(file.with_name(RESULTS))
    except (OSError, ValueError):
        return False
    if file.name == TABLE:
        table = as_csv(results)
        return file.stat().st_size == len(table) and file.read_bytes() == table
    if file.name == PAGE:
        with file.open("rb") as page:
            return b"<title>veclane sweep: " in page.read(1024)
    return file.name == RESULTS
