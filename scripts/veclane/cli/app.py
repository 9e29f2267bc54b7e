"""The list of commands, and the entry point."""

import functools
from collections.abc import Callable
from typing import Annotated

import typer

from veclane.toolchain.reporting import reported, run_main

from .ascendc import ascendc
from .bench import bench
from .demo import demo
from .doctor import doctor
from .export import export
from .generate import generate
from .output import error_record, print_json
from .regress import RegressCommand, regress
from .run import run
from .sweep import sweep
from .synth import synth
from .triton import triton
from .waves import waves

_COMMANDS = (
    demo,
    run,
    triton,
    ascendc,
    bench,
    generate,
    export,
    regress,
    waves,
    synth,
    sweep,
    doctor,
)


def _guarded(command: Callable[..., None]) -> Callable[..., None]:
    """With ``--json``, an exception that is a failed check also prints JSON.

    A command that has more to say of a failure prints its own JSON, and then calls `fail`.
    """

    @functools.wraps(command)
    def guarded(**arguments: object) -> None:
        with reported(_print_error if arguments.get("as_json") else None):
            command(**arguments)

    return guarded


def _print_error(error: Exception) -> None:
    print_json({"error": error_record(error)})


app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in _COMMANDS:
    app.command(cls=RegressCommand if command is regress else None)(_guarded(command))


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"veclane {version('veclane')}")
        raise typer.Exit


@app.callback()
def _veclane(
    version: Annotated[
        bool,
        typer.Option("--version", help="Show the version.", callback=_show_version, is_eager=True),
    ] = False,
) -> None:
    """A synthesizable vector lane for compare, select, gather and scatter.

    Exit status: 0 success, 1 a check failed, 2 bad input, 128 + N stopped by signal N.
    """


def main() -> None:
    # Here too, because --help and --version run outside any command.
    with reported():
        run_main(functools.partial(app, prog_name="veclane"))
