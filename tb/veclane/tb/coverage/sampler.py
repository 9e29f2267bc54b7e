"""The Verilog module that counts the hits of every bin."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from itertools import groupby
from operator import itemgetter
from pathlib import Path

from veclane.hdl.symbols import TOP
from veclane.isa.config import Config
from veclane.sim.design import Watcher, signal_finder, verilog_file
from veclane.toolchain import cache

from .points import past_registers, points

#: The stem of the watcher's log, which has a line with the hits of each of `bins`.
LOG = "functional"

_MODULE = "veclane_cover"
_MAX_CHOICES = 32
_NAME = re.compile(r"\b[a-z]\w*(?:\.\w+)+")


def watcher(config: Config, verilog: Path | None = None) -> Watcher:
    """Samples the cover points at each clock edge out of reset, and logs them at the end.

    ``verilog`` is the lane that it will run beside, if not the generated one. Raises `ValueError`
    if that lacks a signal.
    """
    verilog = verilog or verilog_file(config)
    return _watcher(config, verilog, cache.digest(verilog.read_bytes()))


@lru_cache(maxsize=16)
def _watcher(config: Config, verilog: Path, digest: str) -> Watcher:
    tests, total = [], 0
    for point in points(config):
        tests += _tests(list(point.bins.values()), str(total), depth=0)
        total += len(point.bins)
    tests += [f"if ({past.when}) {past} <= {past.value};" for past in past_registers(config)]
    sampling = "\n".join(_indented(_indented(tests)))

    depths = range(max(len(path) for point in points(config) for path in point.bins.values()))
    each_bin = f"for (n = 0; n < {total}; n = n + 1)"
    lines = [
        f"module {_MODULE};",
        "  // verilator coverage_off",
        *_declarations(config, signal_finder(config, verilog), sampling),
        f"  reg [63:0] hits[0:{total - 1}];",
        f"  reg [{_MAX_CHOICES - 1}:0] {', '.join(f'holds{depth}' for depth in depths)};",
        f"  integer n, file, {', '.join(f'n{depth}' for depth in depths)};",
        f"  initial {each_bin} hits[n] = 0;",
        f"  always @(posedge {TOP}.clk) if (!{TOP}.rst) begin",
        _NAME.sub(lambda name: _local(name[0]), sampling),
        "  end",
        "  final begin",
        f'    file = $fopen("{LOG}.log", "w");',
        f'    {each_bin} $fdisplay(file, "%0d", hits[n]);',
        "    $fclose(file);",
        "  end",
        "endmodule",
    ]
    return Watcher(_MODULE, "".join(f"{line}\n" for line in lines))


def _tests(paths: list[tuple[str, ...]], first: str, depth: int) -> Iterator[str]:
    """Count the bins from number ``first`` on, each of which is a path of conditions.

    The tests nest, so a cycle pays only for the points whose moment it is. Choices that lead to
    the same tests share them in a loop, so a cross is as long as its sides, and builds quickly.
    """
    if paths == [()]:
        yield f"hits[{first}] = hits[{first}] + 1;"
        return
    choices = [
        (head, [path[1:] for path in group]) for head, group in groupby(paths, itemgetter(0))
    ]
    tails = choices[0][1]
    if 1 < len(choices) <= _MAX_CHOICES and all(others == tails for _, others in choices):
        holds, n = f"holds{depth}", f"n{depth}"
        yield f"{holds} = {{{', '.join(f'|({head})' for head, _ in reversed(choices))}}};"
        yield f"for ({n} = 0; |({holds} >> {n}); {n} = {n} + 1) if ({holds}[{n}]) begin"
        yield from _indented(_tests(tails, f"{first} + {len(tails)} * {n}", depth + 1))
        yield "end"
        return
    offset = 0
    for head, tails in choices:
        yield f"if ({head}) begin"
        yield from _indented(_tests(tails, f"{first} + {offset}" if offset else first, depth + 1))
        yield "end"
        offset += len(tails)


def _indented(lines: Iterable[str]) -> list[str]:
    return [f"  {line}" for line in lines]


def _declarations(
    config: Config, find: Callable[[str], tuple[int, str]], sampling: str
) -> Iterator[str]:
    """A register for each `Past`, and a wire for each signal, whose bits can then be selected."""
    for past in past_registers(config):
        yield f"  reg [{past.width - 1}:0] {_local(str(past))} = 0;"
    for name in sorted(set(_NAME.findall(sampling)) - set(map(str, past_registers(config)))):
        width, expression = find(name)
        yield f"  wire [{width - 1}:0] {_local(name)} = {expression};"


def _local(name: str) -> str:
    return name.replace(".", "_")
