"""Tests of a user's own, with the Python package: pytest examples/test_failover.py"""

from pathlib import Path

import pytest

import ibemu

pytestmark = pytest.mark.ibemu("leaf-spine:leaves=2,spines=2,hosts=1")


def test_ping_outlives_the_spine_that_it_crossed(ibemu_fabric: ibemu.Fabric) -> None:
    spine = ibemu_fabric.trace("h1", "h2")["hops"][1]["switch"]
    with ibemu_fabric.events() as events:
        ibemu_fabric.node_kill(spine)
        events.wait("sweep", up=True)
    assert ibemu_fabric.trace("h1", "h2")["hops"][1]["switch"] != spine
    ibemu_fabric.run("h1", "ping", "-c", 1, "-W", 30, "h2")


def test_rc_makes_up_for_a_lossy_cable(ibemu_fabric: ibemu.Fabric, tmp_path: Path) -> None:
    ibemu_fabric.fault_add("h2", "drop", share=0.02, seed=1)
    with ibemu_fabric.capture("h1", write=tmp_path / "lossy.pcapng"):
        report = ibemu_fabric.traffic("h1", "h2", transport="rc", size="1M")
    assert "failure" not in report
    assert ibemu_fabric.fault_list()["faults"][0]["hits"] > 0
