"""Building the firmware and the simulator, with tools that pip or veclane installs."""

import contextlib
import logging
import re
import sys
from dataclasses import asdict
from pathlib import Path

import numpy as np
from litex.soc.integration import export

from system import System
from veclane.sim import Config
from veclane.toolchain import cache, process, tools

HERE = Path(__file__).resolve().parent
KERNELS = sorted((HERE / "kernels").glob("*.py"))

#: More than the firmware's arrays take.
_RANDOM_WORDS = (3 << 20) // 4
_ZIG = (sys.executable, "-m", "ziglang")
_CC = (*_ZIG, "cc", "-target", "riscv32-freestanding-none", "-mcpu=generic_rv32+m+zicsr")
_C_OPTIONS = ("-std=c99", "-O2", "-g0", "-ffreestanding", "-Wall", "-Wextra", "-Werror", "-I.")
_VERILATOR_OPTIONS = (
    *("--cc", "--exe", "--top-module", "soc", "--Mdir", ".", "-o", "soc", "-O3", "--no-timing"),
    *("-DVECLANE_NO_PROBES", "-Wno-fatal", "-Wno-lint", "-Wno-style"),
)


def build(config: Config, folder: Path) -> Path:
    """Returns the simulator, which finds its memories' contents in the folder that it runs in."""
    settings = [f"--set={name}={value}" for name, value in asdict(config).items()]
    _veclane("generate", *settings, "-o", folder)
    for kernel in KERNELS:
        _veclane("export", kernel, "-o", folder)

    logging.disable(logging.INFO)
    words = np.random.default_rng(0).integers(1 << 32, size=_RANDOM_WORDS)
    system = System(config, words.tolist())
    system.finalize()
    system.init_rom("rom", _firmware(system, folder), auto_size=False)
    verilog = system.platform.get_verilog(system, name="soc", regular_comb=False)
    with contextlib.chdir(folder):
        verilog.write("soc.v")
    processor = [Path(source) for source, *_ in system.platform.sources]
    return _simulator([folder / "soc.v", folder / "veclane.v", *processor, HERE / "main.cpp"])


def _veclane(*arguments: str | Path) -> None:
    command = [sys.executable, "-m", "veclane.cli", *arguments]
    process.call(command, failure=f"veclane {arguments[0]} failed")


def _firmware(system: System, folder: Path) -> list[int]:
    """The words of the ROM."""
    plain = {"with_access_functions": False}
    generated = {
        "csr.h": export.get_csr_header(system.csr_regions, system.constants, **plain),
        "soc.h": export.get_soc_header(system.constants, **plain),
        "mem.h": export.get_mem_header(system.mem_regions),
        "regions.ld": export.get_linker_regions(system.mem_regions),
    }
    for name, text in generated.items():
        (folder / name).write_text(text)

    sources = [*sorted(HERE.glob("firmware/*.c")), *(f"{k.stem}_kernel.c" for k in KERNELS)]
    objects = [f"{Path(source).stem}.o" for source in sources]
    for source, output in zip(sources, objects, strict=True):
        command = [*_CC, *_C_OPTIONS, "-c", source, "-o", output]
        process.call(command, failure=f"{source} does not compile", cwd=folder)
    link = [*_ZIG, "ld.lld", "-T", HERE / "firmware/link.ld", "--oformat=binary", "-o", "rom.bin"]
    process.call([*link, *objects], failure="the firmware does not link", cwd=folder)
    image = (folder / "rom.bin").read_bytes()
    return np.frombuffer(image + bytes(-len(image) % 4), "<u4").tolist()


def _simulator(files: list[Path]) -> Path:
    """It is kept in veclane's cache, so a change to the firmware or a kernel needs no new one."""
    verilator = tools.find("verilator")
    # LiteX puts the time of day and a Git commit in comments.
    dated = re.compile(rb"^//.*(\d\d:\d\d:\d\d|LiteX sha1).*", re.MULTILINE)
    sources = {file.name: dated.sub(b"", file.read_bytes()) for file in files}

    def compile_in(folder: Path) -> None:
        print("Compiling the system with Verilator, which takes a few minutes.", file=sys.stderr)
        for name, text in sources.items():
            (folder / name).write_bytes(text)
        make = ["make", "-s", f"-j{process.cores()}", "-f", "Vsoc.mk", "OPT_FAST=-O1"]
        for command in [verilator.path, *_VERILATOR_OPTIONS, *sources], make:
            failure = "the system does not compile"
            process.call(command, failure=failure, cwd=folder, env=verilator.environment())
        for file in {*folder.glob("Vsoc*"), *folder.glob("*.[od]")}:
            file.unlink()

    key = cache.digest(*sources.values(), verilator.version, *_VERILATOR_OPTIONS)
    return cache.cached("soc", key, compile_in) / "soc"
