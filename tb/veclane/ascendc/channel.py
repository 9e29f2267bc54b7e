"""A running program, and the calls that it sends. ``runtime.cpp`` is the other end.

A call is one line, whose parts are separated by commas. The first has the handler, the name of
the API's function and the stack's addresses. Each other is an argument: a kind, a text and its
words. Texts are in hexadecimal, after an ``x``. The program then waits, and lets its memory be read
and written, until the call returns.
"""

import os
import shutil
import socket
import struct
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cache
from io import BufferedRWPair

from veclane.isa.program import Origin
from veclane.launch import ProgramError
from veclane.toolchain import process, tools
from veclane.toolchain.errors import ToolError

from .compiler import CHANNEL_SETTING, Executable

_RETURN, _READ, _WRITE = range(3)
_REQUEST = struct.Struct("=3Q")

#: A kind, a text and some words.
Argument = tuple[str, str, list[int]]


@dataclass(frozen=True)
class Call:
    handler: str
    origin: Origin
    arguments: list[Argument]


class Channel:
    def __init__(
        self,
        program: Executable,
        child: "subprocess.Popen[bytes]",
        link: BufferedRWPair,
        addr2line: "subprocess.Popen[bytes]",
    ) -> None:
        self.program, self._child, self._link, self._addr2line = program, child, link, addr2line
        self._place_of = cache(self._users_line)

    def calls(self) -> Iterator[Call]:
        """Each call, until the program ends. `finish` lets it go on to the next."""
        while (line := self._link.readline().decode()).endswith("\n"):
            (handler, name, *stack), *arguments = (part.split() for part in line.split(","))
            place = next(filter(None, map(self._place_of, stack)), (str(self.program.source), 0))
            decoded = [(kind, _text(text), list(map(int, rest))) for kind, text, *rest in arguments]
            yield Call(handler, Origin(_text(name), *place), decoded)

    def finish(self, value: int) -> None:
        self._send(_REQUEST.pack(_RETURN, value, 0))

    def read(self, address: int, size: int) -> bytes:
        self._send(_REQUEST.pack(_READ, address, size))
        if len(data := self._link.read(size)) < size:
            raise ConnectionResetError
        return data

    def write(self, address: int, data: bytes) -> None:
        self._send(_REQUEST.pack(_WRITE, address, len(data)), data)

    def status(self) -> int:
        """The program's exit status, or minus the signal that ended it. This waits for its end."""
        return self._child.wait()

    def _send(self, *parts: bytes) -> None:
        self._link.writelines(parts)
        self._link.flush()

    def _users_line(self, address: str) -> tuple[str, int] | None:
        """The place of an instruction, unless it is in a library or one of our headers."""
        assert self._addr2line.stdin and self._addr2line.stdout
        os.write(self._addr2line.stdin.fileno(), f"{address}\n".encode())
        file, _, line = os.fsdecode(self._addr2line.stdout.readline()).rpartition(":")
        file, line = os.path.normpath(file), line.split()[0]
        if file in self.program.libraries or not line.isdigit() or not int(line):
            return None
        return file, int(line)


@contextmanager
def started(program: Executable, arguments: Sequence[str]) -> Iterator[Channel]:
    """Start a program, which ends with the block at the latest."""
    addr2line = shutil.which("addr2line", path=tools.find("g++").environment()["PATH"])
    if not addr2line:
        raise ToolError("addr2line, which names the program's lines, is missing: install binutils")
    sys.stdout.flush()
    with ExitStack() as stack:
        ours, theirs = map(stack.enter_context, socket.socketpair())
        child = process.spawn(
            [program.source, *arguments],
            executable=program.path,
            env=os.environ | {CHANNEL_SETTING: str(theirs.fileno())},
            pass_fds=[theirs.fileno()],
            # It is not in the terminal's foreground, so a read from there would stop it.
            stdin=subprocess.DEVNULL if os.isatty(0) else None,
        )
        child = stack.enter_context(child)
        theirs.close()
        command, pipe = [addr2line, "-e", program.path], subprocess.PIPE
        lines = stack.enter_context(subprocess.Popen(command, stdin=pipe, stdout=pipe))
        try:
            with ours.makefile("rwb") as link:
                yield Channel(program, child, link, lines)
        except ConnectionError:
            raise ProgramError(f"{program.source} was ended in the middle of a call") from None


def _text(field: str) -> str:
    return bytes.fromhex(field[1:]).decode(errors="replace")
