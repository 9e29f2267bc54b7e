import re

from veclane.isa.config import Config
from veclane.sim.design import verilog_file

TINY = Config.preset("tiny")


def test_no_identifier_has_a_bracket():
    escaped = re.findall(r"\\\S+", verilog_file(TINY).read_text())
    assert any(".axes.0." in name for name in escaped)
    assert not [name for name in escaped if "[" in name]
