"""Copies of the lane's Verilog, each with one real bug. docs/debugging.md plants one more."""

import re

import pytest

from veclane.sim import Config, Memory, Mismatch
from veclane.sim.design import given_file, verilog_file
from veclane.sim.runner import run_design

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
        "aimed_beat ? aimed_line : aimed_line & ~37'h4",
    ),
    "a gathered element gains an address bit": (
        "veclane_shared_generator_addresses",
        r"(?<=compared_address0 <= )([^;]*)",
        r"(\1) | 40'h20000",
    ),
    "a partial beat loses a strobe": (
        "veclane_writer_combiner",
        r"(?<=strobe  <= )strobe",
        "&strobe ? strobe : strobe & 8'hfd",
    ),
    "a RAM ignores its byte enables": ("veclane_ram", r"if \(wr_en\[n\]\) ", ""),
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
    return given_file(text.replace(body, changed).encode())


def failure(kernel, verilog, error=Mismatch, **options):
    options = {"backend": "icarus", "config": TINY, "memory": MEMORY, **options}
    with pytest.raises(error) as caught:
        run_design(kernel, verilog, **options)
    return caught.value
