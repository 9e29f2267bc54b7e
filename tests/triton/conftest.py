import pytest

import veclane.triton as triton


@pytest.fixture
def lane(request):
    """The golden model, unless ``--backend`` names a simulator."""
    with triton.device(backend=request.config.getoption("--backend") or "model") as device:
        yield device
