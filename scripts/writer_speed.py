"""Time Icarus on our Verilog and on Amaranth's own: scripts/run scripts/writer_speed.py PRESET

Both texts run the self-checking bench that ``veclane generate`` writes. It needs the test extra.
"""

import re
import resource
import sys
from pathlib import Path

from amaranth.back import verilog as amaranth_verilog

from veclane.hdl import generate
from veclane.hdl.lane import Lane
from veclane.hdl.symbols import NO_PROBES, TOP
from veclane.isa.config import Config
from veclane.package.files import files
from veclane.toolchain import disk, process, tools

#: Under -g2012, an initial value no longer wakes the blocks that Yosys hangs on this register.
_TRIGGER = re.compile(r"reg (\\\$auto\$verilog_backend\S+ ) = 0;")
#: A block of one assignment has no such register, and would stay X until its source changed.
_ASSIGNMENT = re.compile(r"always @\*\n +([^;\n]+;)")


def cpu_seconds(folder: Path, *command: str | Path) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime
    process.call(command, failure=f"{command[0]} failed", cwd=folder)
    return resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime - before


def main(preset: str) -> None:
    config, iverilog = Config.preset(preset), tools.find("icarus").path
    ours = generate.verilog(config)
    theirs = amaranth_verilog.convert(Lane(config), name=TOP, emit_src=False)
    theirs = generate.ram() + _TRIGGER.sub(r"reg \1; initial \1 = 0;", theirs)
    theirs = _ASSIGNMENT.sub(r"initial #1 \1 always @* \1", theirs)
    with disk.scratch() as folder:
        (folder / "bench.v").write_text(files(config, ours)[f"{TOP}_tb.v"])
        for name, text in ("veclane", ours.text), ("Amaranth", theirs):
            (folder / "lane.v").write_text(text)
            options = ("-g2012", f"-D{NO_PROBES}", "-o", "lane.vvp")
            compiling = cpu_seconds(folder, iverilog, *options, "bench.v", "lane.v")
            running = cpu_seconds(folder, iverilog.with_name("vvp"), "-n", "lane.vvp")
            print(f"{name}: {compiling:.1f} s to compile, {running:.1f} s to simulate", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
