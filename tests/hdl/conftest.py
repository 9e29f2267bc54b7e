import pytest

from veclane.toolchain import process, tools


@pytest.fixture
def yosys(tmp_path):
    """Runs commands on files in ``tmp_path``, and raises if one of them fails."""
    tool = tools.find("yosys")

    def run(*commands):
        arguments = [tool.path, "-q", "-p", "; ".join(commands)]
        process.call(arguments, failure="Yosys failed", cwd=tmp_path, env=tool.environment())

    return run
