"""Running a compiled design, and talking to ``main.cpp``."""

import subprocess
from collections.abc import Coroutine
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from veclane.isa.config import Config, ram_bytes, ram_count
from veclane.toolchain import process, tools

from ...design import Design
from ...errors import SimulationError
from ...waves import Recording
from ..job import Job, Value
from ..transcript import Transcript
from .compiler import REPLY, UB_FILE, build


def run(
    job: Job[Value], design: Design, waves: Recording | None, folder: Path, transcript: Transcript
) -> Value:
    """Whatever the design does not initialize starts as garbage from the memory's seed."""
    # Verilator takes 0 to mean any seed.
    garbage = ["+verilator+rand+reset+2", f"+verilator+seed+{1 + job.memory.seed % (2**31 - 1)}"]
    arguments = [build(design, job.config, waves), *garbage, *design.plusargs]
    design.write_data_files(folder)
    with process.spawn(
        [*arguments, *(waves.plusargs if waves else [])],
        cwd=folder,
        env=tools.find("verilator").environment(),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        errors="replace",
    ) as child:
        link = _PipeLink(child, folder, transcript)
        try:
            value = _complete(job.run(link))
        except SimulationError:
            link.finish()
            raise
        link.finish()
        if child.returncode:
            raise link.ended_early()
    return value


def _complete(coroutine: Coroutine[Any, Any, Value]) -> Value:
    """The link blocks and never yields, so this needs no event loop."""
    try:
        coroutine.send(None)
    except StopIteration as stop:
        return stop.value
    raise TypeError("a test under Verilator can await only the driver")


class _PipeLink:
    """The harness's `Link`, and the `Backdoor`. Requests go out when one needs a reply."""

    def __init__(
        self, child: "subprocess.Popen[str]", folder: Path, transcript: Transcript
    ) -> None:
        assert child.stdin and child.stdout
        self._child, self.folder, self._transcript = child, folder, transcript
        self._requests: IO[str] = child.stdin
        self._output: IO[str] = child.stdout
        self._unsent: list[str] = []

    def poke(self, **values: int) -> None:
        self._send("poke", *[f"{name} {value}" for name, value in values.items()])

    def peek(self, *names: str) -> list[int]:
        return self._ask("peek", *names)

    async def run(self) -> None:
        self._send("run")

    def load_gm(self) -> None:
        self._do("load_gm")

    def save_gm(self) -> None:
        self._do("save_gm")

    def backdoor(self, config: Config) -> "_PipeLink | None":
        rams, row_bytes = ram_count(config), ram_bytes(config)
        [found] = self._ask(f"find_ub {rams} {config.ub_bytes // (rams * row_bytes)} {row_bytes}")
        return self if found else None

    def fill(self, contents: bytes) -> None:
        (path := self.folder / UB_FILE).unlink(missing_ok=True)
        path.write_bytes(contents)
        self._do("load_ub")

    def read(self) -> bytes:
        self._do("save_ub")
        return (self.folder / UB_FILE).read_bytes()

    def finish(self) -> None:
        """Let the simulator close its files and end. Raises any failure that it printed."""
        with suppress(BrokenPipeError):
            self._flush()
        with suppress(BrokenPipeError):
            self._requests.close()
        if not self._output.closed:
            with self._output:
                for line in self._output:
                    self._transcript.add(line)
        self._child.wait()
        self._transcript.require_no_error()

    def ended_early(self) -> SimulationError:
        status, output = self._child.returncode, "\n".join(self._transcript.last_lines)
        cause = f"with status {status}" if status else "because the Verilog called $finish"
        return SimulationError(f"the simulator ended early, {cause}:\n{output}".removesuffix(":\n"))

    def _send(self, *words: str) -> None:
        self._unsent.append(" ".join(words) + "\n")

    def _flush(self) -> None:
        if requests := "".join(self._unsent):
            self._unsent.clear()
            self._requests.write(requests)
            self._requests.flush()

    def _do(self, request: str) -> None:
        self._send(request)
        self.peek()

    def _ask(self, *words: str) -> list[int]:
        self._send(*words)
        with suppress(BrokenPipeError):
            self._flush()
        for line in self._output:
            printed, is_reply, numbers = line.partition(REPLY)
            if printed:
                self._transcript.add(printed)
            if is_reply:
                return list(map(int, numbers.split()))
        self.finish()
        raise self.ended_early()
