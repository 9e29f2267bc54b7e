import os

from hypothesis import HealthCheck, settings

from veclane.sim.backends.verilator import QUICK_BUILD_SETTING

# The tests' runs are short, so building them costs more than running them.
os.environ.setdefault(QUICK_BUILD_SETTING, "1")

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption(
        "--backend",
        choices=["icarus", "verilator", "model"],
        help="run kernels of tests/rtl on this back end; the model has no cycles or counters",
    )
