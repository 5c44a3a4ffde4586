"""The fixture `ibemu_fabric`: a fabric for each test, whose logs are saved if the test fails."""

import re
from collections.abc import Iterator
from pathlib import Path

import pytest

from ._fabric import Fabric, up

_FABRIC = pytest.StashKey[Fabric]()
_SHOWN_LINES = 40


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption(
        "--ibemu-artifacts",
        default="ibemu-artifacts",
        metavar="DIR",
        help="where the fabric of a failed test leaves its log, status and counters",
    )


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers", "ibemu(topology, **flags): the arguments of ibemu.up() for ibemu_fabric"
    )


@pytest.fixture
def ibemu_fabric(request: pytest.FixtureRequest) -> Iterator[Fabric]:
    """A running fabric, as the nearest `ibemu` marker describes it."""
    marker = request.node.get_closest_marker("ibemu")
    with up(*marker.args, **marker.kwargs) if marker else up() as fabric:
        request.node.stash[_FABRIC] = fabric
        yield fabric


def pytest_runtest_makereport(item: pytest.Item, call: pytest.CallInfo[None]) -> None:
    fabric = item.stash.get(_FABRIC, None)
    if not fabric or not call.excinfo or call.excinfo.errisinstance(pytest.skip.Exception):
        return
    root = item.config.invocation_params.dir / item.config.getoption("ibemu_artifacts")
    folder = Path(root, re.sub(r"[^\w.-]+", "-", item.nodeid)[-200:].strip("-."))
    # An exception here would end the whole run, and hide the test's own.
    try:
        fabric.save_artifacts(folder)
        lines = [*fabric.logs().splitlines()[-_SHOWN_LINES:], f"saved in {folder}"]
    except Exception as error:
        lines = [f"cannot save in {folder}: {error}"]
    item.add_report_section(call.when, "ibemu log", "\n".join(lines))
