"""Running programs on a design."""

from collections.abc import Iterable
from pathlib import Path

from veclane.isa.config import Config
from veclane.isa.program import Program

from .design import Design
from .memory import Memory
from .result import Outcome
from .session import simulate


def run_programs(
    design: Design,
    programs: Iterable[Program],
    *,
    backend: str,
    config: Config,
    memory: Memory = Memory(),  # noqa: B008 (frozen)
    pushed: bool = False,
    waves: Path | None = None,
    window: tuple[int, int] | None = None,
) -> tuple[list[Outcome], dict[str, str]]:
    options = {"backend": backend, "config": config, "memory": memory}
    with simulate(design, **options, waves=waves, window=window) as session:
        outcomes = [session.run(program, pushed=pushed) for program in programs]
    return outcomes, session.logs
