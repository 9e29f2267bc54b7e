"""What ``veclane regress`` writes and prints when it ends."""

import os
from collections import Counter
from typing import TYPE_CHECKING

from veclane.io.atomic import atomic_write

from .output import print_json
from .regress_folder import ResultFolder

if TYPE_CHECKING:
    from veclane.sim.user_verilog import UserVerilog
    from veclane.tb.coverage import Coverage
    from veclane.tb.regress.summary import Summary


def report_on(
    summary: "Summary",
    folder: ResultFolder,
    own: "UserVerilog | None",
    coverage: bool,
    as_json: bool,
) -> None:
    from veclane.tb.coverage import Scores
    from veclane.tb.regress.steps import Directed, Scenario, Seed

    written, scores = [folder.junit], Scores(summary.coverage)
    if coverage:
        summary.coverage.save(folder.coverage)
        scores.write_html(folder.coverage_page)
        written += [folder.coverage, folder.coverage_page]
    if coverage and _write_lcov(summary.coverage, own, folder):
        written.append(folder.lcov)
    summary.write_junit(folder.junit)  # Last, so that it is not green unless all was written.

    faults, configs = dict(sorted(summary.faults.items())), len(summary.configs)
    seeds = summary.count(Seed)
    if as_json:
        return print_json(
            {"seeds": seeds.total, "not_run": summary.not_run, "configurations": configs}
            | {"commands": summary.commands, "cycles": summary.cycles, "faults": faults}
            | {"failures": summary.named_failures(), "test_cases": summary.finished}
            | {"kinds": dict(sorted(summary.kinds.items()))}
            | {"tests": {f"{case.group}.{case.name}": case.status for case in summary.own_tests}}
            | {"bins": scores.functional.total, "bins_hit": scores.functional.hit}
        )
    print(
        f"{seeds.hit:,} of {seeds.total:,} seeds passed{summary.simulators}: {summary.commands:,} "
        f"commands and {summary.cycles:,} cycles, on {configs} configuration{'s' * (configs != 1)}."
    )
    for kind, name in (Directed, "Groups of directed programs"), (Scenario, "Bus scenarios"):
        if (steps := summary.count(kind)).total:
            print(f"{name}: {steps.hit} of {steps.total} passed.")
    if summary.not_run:
        print(f"The run stopped early, with {summary.not_run:,} not run.")
    if statuses := Counter(case.status for case in summary.own_tests):
        passed, failed, skipped = (statuses[each] for each in ("passed", "failure", "skipped"))
        print(f"Your own tests: {passed} passed, {failed} failed and {skipped} skipped.")
    if faults:
        print(f"Expected faults: {', '.join(f'{n:,} {name}' for name, n in faults.items())}.")
    for line in scores.summary() if coverage else ():
        print(f"  {line}")
    print(f"Wrote {', '.join(map(str, written))}")


def _write_lcov(coverage: "Coverage", own: "UserVerilog | None", folder: ResultFolder) -> bool:
    """Of the user's own files, or a copy of each generated lane. Returns whether it has any."""
    from veclane.sim.design import verilog_file
    from veclane.tb.coverage.lcov import tracefile

    located = []
    for counts in coverage.designs.values():
        if own and counts.is_of(own.text.encode()):
            located.append((counts, own.place_of))
        elif counts.is_of(text := verilog_file(counts.config).read_bytes()):
            with atomic_write(copy := folder.verilog(text).absolute()) as file:
                file.write(text)
            located.append((counts, lambda line, path=copy: (path, line)))
    if located:
        with atomic_write(folder.lcov) as file:
            file.write(os.fsencode(tracefile(located)))
    return bool(located)
