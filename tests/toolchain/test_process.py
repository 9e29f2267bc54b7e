import os
import signal
import subprocess
import sys

import pytest

from veclane.toolchain import process
from veclane.toolchain.errors import ProcessError

# The child and its own child hold standard output open for as long as they live.
PARENT = """
import signal
from veclane.toolchain.process import spawn
signal.signal(signal.SIGINT, signal.default_int_handler)
with spawn(["sh", "-c", "trap '' INT TERM HUP; sleep 600 & echo started; wait"]) as child:
    child.wait()
"""


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_no_descendant_outlives_the_parent(ending):
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([sys.executable, "-c", PARENT], **streams) as parent:
        assert parent.stdout.readline() == b"started\n"
        os.kill(parent.pid, ending)
        assert parent.communicate(timeout=60)[0] == b""


def test_a_failure_shows_the_end_of_the_output_and_prints_nothing(capfd):
    with pytest.raises(ProcessError, match=r"^it broke:\n72\n(.|\n)*100\nwhy$"):
        process.call(["sh", "-c", "seq 100; echo why >&2; exit 3"], failure="it broke")
    assert capfd.readouterr() == ("", "")
