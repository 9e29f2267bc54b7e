"""What ``veclane triton`` and ``veclane ascendc`` share: their options, and their report."""

import inspect
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, redirect_stdout
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument

from veclane.toolchain.reporting import explain, fail

from . import options
from .output import error_record, print_json, print_profile, print_table

if TYPE_CHECKING:
    from veclane.launch import Device

#: Takes a file, its arguments and the device, and runs the file with each launch on the device.
#: Raises `ProgramError` if the program fails, and `Unsupported` if the lane cannot do what it asks.
Execute = Callable[..., None]

_STANDARD_OUTPUT, _STANDARD_ERROR = 1, 2


def launch_command(metavar: str, meaning: str) -> Callable[[Execute], Callable[..., None]]:
    """Make a command, with the function's name and docstring, of a function that runs a file.

    The function's keyword-only parameters are further options.
    """

    def decorate(execute: Execute) -> Callable[..., None]:
        def command(
            file: Annotated[Path, Argument(metavar=metavar, help=meaning)],
            arguments: Annotated[
                list[str] | None, Argument(metavar="[-- ARGS]", help="The program's own arguments.")
            ] = None,
            backend: options.Backend = "icarus",
            waves: options.Waves = None,
            window: options.Window = None,
            trace: options.Trace = None,
            check: options.Check = True,
            verilog: options.Verilog = None,
            preset: options.Preset = None,
            config_file: options.ConfigFile = None,
            settings: options.Settings = None,
            latency: options.Latency = None,
            stall: options.Stall = None,
            seed: options.Seed = None,
            dram: options.Dram = None,
            clock_mhz: options.ClockMhz = None,
            as_json: options.AsJson = False,
            **own: object,
        ) -> None:
            from veclane.launch import Device

            chosen = options.chosen_config(preset, config_file, settings)
            memory = options.make_memory(latency, stall, seed, dram, clock_mhz)
            setup = options.run_setup(
                backend, chosen, memory, waves, window, trace, verilog, [file, config_file]
            )
            file.open("rb").close()
            device = Device(**setup, check=check)
            _run(lambda: execute(file, arguments or [], device, **own), device, as_json)

        command.__name__, command.__doc__ = execute.__name__, execute.__doc__
        *shared, _ = inspect.signature(command).parameters.values()
        given = inspect.signature(execute).parameters.values()
        own = [each for each in given if each.kind is each.KEYWORD_ONLY]
        vars(command)["__signature__"] = inspect.Signature([*shared, *own])
        command.__annotations__ = {p.name: p.annotation for p in (*shared, *own)}
        return command

    return decorate


def _run(program: Callable[[], None], device: "Device", as_json: bool) -> None:
    try:
        with _output_to_standard_error() if as_json else nullcontext():
            program()
    except Exception as error:
        if not as_json:
            raise
        print_json({"error": error_record(error), **_document(device)})
        fail(*explain(error))
    if as_json:
        print_json(_document(device))
    else:
        _print_report(device)


@contextmanager
def _output_to_standard_error() -> Iterator[None]:
    """That of child processes and of C code too."""
    saved = os.dup(_STANDARD_OUTPUT)
    os.dup2(_STANDARD_ERROR, _STANDARD_OUTPUT)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        os.dup2(saved, _STANDARD_OUTPUT)
        os.close(saved)


def _document(device: "Device") -> dict[str, object]:
    return {
        "backend": device.backend,
        "config": asdict(device.config),
        "memory": asdict(device.memory),
        "checked": device.check and device.backend != "model",
        "launches": [launch.record() for launch in device.launches],
    }


def _print_report(device: "Device") -> None:
    from veclane.io.command_line import describe

    launches = device.launches
    if not launches:
        print("\nThe program launched no kernel.")
        return
    rows = []
    for number, launch in enumerate(launches):
        figures = launch.cycles, launch.commands, launch.scalar_loads
        rows.append([str(number), launch.kernel, *("" if n is None else f"{n:,}" for n in figures)])
    print()
    print_table(["Launch", "kernel", "cycles", "commands", "scalar loads"], rows, "><>>>")
    if device.backend == "model":
        print("\nRan on the golden model, which counts no cycles.")
        return

    cycles = [launch.cycles or 0 for launch in launches]
    for kernel in dict.fromkeys(launch.kernel for launch in launches):
        numbers = [number for number, launch in enumerate(launches) if launch.kernel == kernel]
        longest = max(numbers, key=cycles.__getitem__)
        which = f", the longest of its {len(numbers):,}" * (len(numbers) > 1)
        print(f"\nProfile of {kernel} in launch {longest}{which}:")
        print_profile(launches[longest].timeline, cycles[longest], launches[longest].dram)

    verdict = "equal the golden model's" if device.check else "were not checked"
    lane = f"veclane ({describe(device.config)}), in {device.backend}"
    print(f"\n{sum(cycles):,} cycles on {lane}. The results {verdict}.")
    scalar_loads = sum(launch.scalar_loads for launch in launches)
    print(
        f"They include the waits for scalar loads ({scalar_loads:,}), "
        "but not the host's scalar arithmetic, nor the time to launch."
    )
    for launch in launches:
        for written in filter(None, (launch.waves, launch.trace)):
            print(f"Wrote {written}")
