import contextlib
import signal

import pytest
from harness import Ibemu

# A shell starts background jobs with Ctrl-C ignored, which the programs under test would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def ibemu(tmp_path):
    """No fabric is up; whatever the test starts is stopped after it."""
    with contextlib.closing(Ibemu(tmp_path)) as program:
        yield program


@pytest.fixture
def fat_tree(ibemu):
    """The default fabric: 16 hosts and 20 switches."""
    ibemu("up")
    return ibemu


@pytest.fixture
def pair(ibemu):
    """h1 and h2, on one switch."""
    ibemu("up", "single:hosts=2")
    return ibemu
