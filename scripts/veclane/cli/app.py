"""The list of commands, and the entry point."""

from typing import Annotated

import typer

from veclane.toolchain.signals import interrupt_on_signals

from .bench import bench
from .demo import demo
from .doctor import doctor
from .errors import reported
from .generate import generate
from .output import reopen_standard_output
from .regress import RegressCommand, regress
from .run import run
from .sweep import sweep
from .synth import synth
from .waves import waves

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (demo, run, bench, generate, regress, waves, synth, sweep, doctor):
    app.command(cls=RegressCommand if command is regress else None)(reported(command))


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
    interrupt_on_signals()
    reopen_standard_output()
    # Here too, because --help and --version run outside any command.
    reported(app)(prog_name="veclane")
