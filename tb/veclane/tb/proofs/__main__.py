"""``python -m veclane.tb.proofs``: run the proofs, and print a row for each."""

import argparse
import shutil
from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain
from pathlib import Path

from veclane.toolchain.disk import scratch
from veclane.toolchain.reporting import reported, run_main

from .bugs import BUGS
from .catalogue import PROOFS
from .proof import Proof, Verdict

_ROW = "{:19}{:24}{:18}{}"
#: What helps to understand a failure.
_KEPT = ("*.vcd", "trace.txt", "logfile.txt", "proof.sv")


@reported()
def main(arguments: Sequence[str] | None = None) -> int:
    options = _parse(arguments)
    print(_ROW.format("proof", "depth", "covers reached", "result"))
    run = partial(_run, out=options.out, timeout=options.timeout)
    passed = []
    for name in dict.fromkeys(chain(*map(_called, options.names))) or PROOFS:
        passed.append(_report(PROOFS[name], run))
        if options.controls:
            passed += [_report_control(PROOFS[name], n, run) for n in range(len(BUGS[name]))]
    return 0 if all(passed) else 1


def _parse(arguments: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m veclane.tb.proofs", description="Run the proofs.")
    add = parser.add_argument
    names = f"any of {', '.join(PROOFS)}, or a first part such as writer; by default all"
    add("names", nargs="*", metavar="NAME", help=names)
    add("-o", "--out", type=Path, default="out/proofs", metavar="DIR", help="for counterexamples")
    add("--controls", action="store_true", help="also put bugs in, which the proofs must find")
    add("--timeout", type=int, default=1800, metavar="SECONDS", help="for each task")
    options = parser.parse_args(arguments)
    if unknown := [name for name in options.names if not _called(name)]:
        parser.error(f"unknown proof {unknown[0]!r}: choose from {', '.join(PROOFS)}")
    if options.timeout < 1:
        parser.error(f"--timeout must be at least 1, not {options.timeout}")
    return options


def _called(name: str) -> list[str]:
    """The proof of that name, or else those whose names go on from it."""
    return [name] if name in PROOFS else [each for each in PROOFS if each.startswith(f"{name}-")]


def _report(proof: Proof, run: Callable[..., Verdict]) -> bool:
    proved = run(proof.prove, f"{proof.name}.prove")
    covered = run(proof.cover, f"{proof.name}.cover")
    problems = [verdict.detail for verdict in (proved, covered) if not verdict.passed]
    result = f"FAIL: {'; '.join(problems)}" if problems else "pass"
    covers = covered.detail if covered.passed else "no"
    print(_ROW.format(proof.name, f"unbounded, {proof.method}", covers, result))
    return not problems


def _report_control(proof: Proof, number: int, run: Callable[..., Verdict]) -> bool:
    bug = BUGS[proof.name][number]
    verdict = run(partial(proof.control, bug), f"{proof.name}.control{number}")
    result = f"caught by {bug.breaks}" if verdict.passed else f"FAIL: {verdict.detail}"
    print(f"  bug: {bug.what}: {result}")
    return verdict.passed


def _run(task: Callable[..., Verdict], name: str, *, out: Path, timeout: int) -> Verdict:
    """Run a task in a scratch folder. If it fails, its traces take the place of any older ones."""
    kept = out / name
    shutil.rmtree(kept, ignore_errors=True)
    with scratch() as folder:
        verdict = task(folder, timeout=timeout)
        if verdict.passed:
            return verdict
        kept.mkdir(parents=True)
        for pattern in _KEPT:
            for path in sorted(folder.rglob(pattern), key=lambda path: path.stat().st_mtime):
                shutil.copy(path, kept)
    return verdict._replace(detail=f"{verdict.detail} (see {kept})")


if __name__ == "__main__":
    run_main(main)
