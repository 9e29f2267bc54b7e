"""A failed seed is diagnosed as a failed run is, whatever fault it injects."""

from dataclasses import replace
from itertools import count

import pytest

from veclane.kernel import lift, lower
from veclane.sim import Config
from veclane.sim.design import Design, verilog_file
from veclane.sim.user_verilog import UserVerilog
from veclane.tb.regress.diagnosis import diagnose
from veclane.tb.regress.random_test import BitFlip, draw_test
from veclane.tb.rules import Packet

TINY = Config.preset("tiny")
NEVER_MALFORMED = " malformed <= ", " malformed <= 0; if (0) malformed <= "


@pytest.mark.slow
def test_a_flipped_command_that_the_lane_runs_is_named(tmp_path):
    test = draw_test(3, TINY)
    program = lower(test.kernel)
    first = replace(program, commands=program.commands[:1], origins=program.origins[:1])
    flips = (BitFlip(first.origins[0], 255 - bit) for bit in count())
    flip = next(flip for flip in flips if isinstance(flip.apply(first.commands[0]), Packet))
    test = replace(test, kernel=lift(first, test.kernel), flip=flip)
    assert diagnose(test, Design.of(TINY), "icarus") is None

    (lane := tmp_path / "lane.v").write_text(
        verilog_file(TINY).read_text().replace(*NEVER_MALFORMED)
    )
    text = str(diagnose(test, Design.of(TINY, UserVerilog.read([lane])), "icarus"))
    assert "command 0 is the first to go wrong" in text and "expected MALFORMED" in text
