"""Copies of the lane's Verilog, each with one real bug. docs/tutorial-debug.md plants one more."""

import re
from pathlib import Path

import pytest

from veclane.sim import Config, Memory, Mismatch
from veclane.sim.design import verilog_file
from veclane.sim.runner import run
from veclane.sim.user_verilog import UserVerilog

TINY = Config.preset("tiny")
MEMORY = Memory(latency=20)

#: The module of each bug, the text that it replaces there, and what it puts in its place.
BUGS = {
    "the last word is selected backwards": (
        "veclane_vector_select",
        r"(?<=taken_chosen <= )(\\i__payload.chosen )",
        r"\1 ^ {8{\\i__payload.last }}",
    ),
    "a scattered element loses an address bit": (
        "veclane_writer_combiner",
        r"(?<=line  <= )[^;]*",
        "placed_line & ~{34'h0, placed_strobes0 == 8'h0f || placed_strobes0 == 8'hf0, 2'h0}",
    ),
    "a gathered element gains an address bit": (
        "veclane_shared_generator_addresses",
        r"(?<=compared_address0 <= )([^;]*)",
        r"(\1) | 40'h20000",
    ),
    "a partial beat loses a strobe": (
        "veclane_writer_combiner",
        r"(?<=strobe  <= )strobe0",
        "&strobe0 ? strobe0 : strobe0 & 8'hfd",
    ),
    "a RAM ignores its byte enables": ("veclane_ram", r"if \(wr_en\[n\]\) ", ""),
    "a read is never answered": (
        "veclane_reader_master_beats",
        r"o__valid <= spare_full \| i__valid",
        "o__valid <= 1'h0",
    ),
    "nothing waits for the reader": (
        "veclane_dispatcher_reader_scoreboard",
        r"assign hazard = [^;]*",
        "assign hazard = 1'h0",
    ),
}


def broken(bug, config=TINY):
    module, old, new = BUGS[bug]
    text = verilog_file(config).read_text()
    body = re.search(rf"^module \\?{re.escape(module)} .*?^endmodule", text, re.M | re.S)[0]
    changed, count = re.subn(old, new, body)
    assert count == 1, f"{module} has {old} {count} times"
    return text.replace(body, changed)


def failure(kernel, verilog, error=Mismatch, **options):
    """The error of a run on the text ``verilog``, or on the generated lane if that is None."""
    if verilog:
        Path("lane.v").write_text(verilog)
    options = {"backend": "icarus", "config": TINY, "memory": MEMORY, **options}
    with pytest.raises(error) as caught:
        run(kernel, verilog=verilog and UserVerilog.read([Path("lane.v")]), **options)
    return caught.value
