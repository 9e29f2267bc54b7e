"""Having ABC prove that a mutant behaves as the unchanged lane does, at every port in every cycle.

The proof starts from the registers' initial values, and holds for any inputs, the reset among them.
It holds for any contents of the RAMs, which must be told to read and to write the same.

ABC cannot manage the whole lane, so it tries a few `miter`s, from the smallest. Each allows more
behaviour than the lane has, and so a mutant that it fails to prove may still be equivalent.
"""

import re
from functools import cache as memoize
from pathlib import Path

from veclane.toolchain import cache, disk, process, tools

from .miter import Gates, Reach, miter
from .mutants import RTLIL, Mutant

_RAM = Path(__file__).with_name("ram_pins.v")
_GATES = "gates.aag"
_TO_GATES = f"""
read_rtlil {RTLIL}; techmap -autoproc -map {_RAM.name}; expose a:to_ram; expose -input a:from_ram
techmap; dffunmap; opt_clean -purge; setundef -zero; aigmap
write_aiger -ascii -zinit -symbols {_GATES}
"""
# `pdr` gives no verdict on an output that has become a constant, and `sat` then does.
_PROVE = "read miter.blif; strash; orpos; &get; &scl; &scorr; &put; pdr; sat"
#: ABC's own time limits count the wall clock, so a busy machine would get other verdicts.
_LIMITED = 'ulimit -c 0; ulimit -t "$0"; "$@" || true'
_CPU_SECONDS = 10


def is_equivalent(folder: Path, mutant: Mutant) -> bool:
    """``folder`` is the draw's."""
    gates, block = _gates(folder), f"{mutant.block}."
    reaches = Reach(0, 0), Reach(3, 3, block), Reach(0, 3)
    return any(_never_differs(miter(gates, mutant.number, reach)) for reach in reaches)


def _never_differs(blif: str) -> bool:
    yosys = tools.find("yosys")
    abc = [yosys.path.with_name("yosys-abc"), "-q", _PROVE]
    with disk.scratch() as folder:
        (folder / "miter.blif").write_text(blif, encoding="utf-8")
        answer = process.call(
            ["/bin/sh", "-c", _LIMITED, str(_CPU_SECONDS), *abc],
            failure="ABC could not be run",
            cwd=folder,
            env=yosys.environment(),
        )
    return bool(re.search(r"^(Property proved|UNSATISFIABLE)", answer, re.MULTILINE))


@memoize
def _gates(folder: Path) -> Gates:
    yosys, sources = tools.find("yosys"), (folder / RTLIL, _RAM)

    def build(entry: Path) -> None:
        with disk.scratch() as scratch:
            for source in sources:
                (scratch / source.name).symlink_to(source)
            tools.run_yosys(_TO_GATES, scratch, failure="Yosys could not map the mutants to gates")
            (entry / _GATES).write_bytes((scratch / _GATES).read_bytes())

    key = cache.digest(yosys, _TO_GATES, *(source.read_bytes() for source in sources))
    entry = cache.cached("mutant-gates", key, build)
    return Gates.read((entry / _GATES).read_text(encoding="utf-8"))
