import numpy as np
import pytest

from veclane.kernel import Kernel
from veclane.sim import Config, run
from veclane.tb.viewers import signals_in_gtkwave


@pytest.mark.debian
def test_gtkwave_finds_every_signal_but_one_that_is_not_in_the_dump(tmp_path):
    k = Kernel()
    k.load(k.gm(np.arange(4, dtype=np.int32)))
    run(k, config=Config.preset("tiny"), waves=tmp_path / "run.fst")
    view = tmp_path / "run.gtkw"
    view.write_text(view.read_text().replace("m_axi_arvalid", "m_axi_arvalue"))
    saved, missing = signals_in_gtkwave(view)
    assert len(saved) > 100 and set(missing) == {"veclane.m_axi_arvalue"}
