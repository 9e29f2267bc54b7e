"""Letting Icarus skip the clocked blocks that have nothing to do.

Icarus interprets every clocked block at every edge, though most of the lane is idle in most cycles.
A generated block only assigns functions of what it reads, so it would assign the same values again
until one of those signals changes. ``always @* @(posedge clk)`` waits for such a change, and only
then for the edge. Every signal keeps its value in every cycle, unknown bits included.

A block that wakes in the time step of an edge could miss that edge. So this is only for the
harness, which changes the lane's inputs after each edge, and not for a user's bench.
"""

import re

from veclane.hdl.symbols import RAM, TOP

#: The RAM is left as it is, because ``@*`` would wait on each of its rows.
_MODULE = re.compile(rf"^module (?!{RAM}\b).*?^endmodule".encode(), re.MULTILINE | re.DOTALL)
_AT_EVERY_EDGE = b"always @(posedge clk) begin"
#: Initial values are no change, so each block also reads the reset, which rises before any edge.
_AFTER_A_CHANGE = f"always @* @(posedge clk) begin if ({TOP}.rst) begin end".encode()


def skipping_idle_blocks(generated: bytes) -> bytes:
    """The lane's unedited Verilog, with each line in its place."""
    return _MODULE.sub(lambda module: module[0].replace(_AT_EVERY_EDGE, _AFTER_A_CHANGE), generated)
