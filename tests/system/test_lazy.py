"""Hosts that are made on first use, as in a large fabric."""

import os
import signal
from pathlib import Path

import pytest
from harness import Processes, wait_until
from sessions import as_ordinary_user


def awake(ibemu):
    """The hosts that have device files."""
    return sorted(path.name for path in ibemu.state.glob("default/devices/*"))


def network_namespaces(ibemu):
    descriptors = Path(f"/proc/{ibemu.json('status')['supervisor_pid']}/fd").iterdir()
    return sum(os.readlink(each).startswith("net:") for each in descriptors if each.exists())


def test_a_host_is_made_when_it_is_entered_or_addressed(ibemu):
    ibemu("up", "--lazy", "--pack", 8)
    assert (awake(ibemu), network_namespaces(ibemu)) == ([], 1)
    ibemu.ping("h2", "h16")
    ibemu.ping("h2", "h9-ip6")
    assert (awake(ibemu), network_namespaces(ibemu)) == (["h16", "h2", "h9"], 4)
    ibemu.ping("h16", "h1")
    assert "PORT_ACTIVE" in ibemu.on("h5", "ibv_devinfo").stdout


def test_more_than_256_switches_and_hosts_make_a_fabric_lazy(ibemu):
    processes = ibemu.json("up", "leaf-spine:leaves=128,spines=1,hosts=1")["processes"]
    assert processes == min(len(os.sched_getaffinity(0)), 16)
    assert (awake(ibemu), network_namespaces(ibemu)) == ([], 1)


def test_a_host_that_is_not_in_use_has_working_adapters(ibemu):
    ibemu("up", "--lazy", "--pack", "all")
    ibemu("traffic", "h3", "h4", "--duration", "10ms")
    assert ibemu.json("routes", "--verify")["ok"]
    assert ibemu.counters()
    ibemu("qps", "h3")
    assert len(ibemu.on("h1", "ibhosts").stdout.splitlines()) == 16
    assert awake(ibemu) == ["h1"]


@pytest.mark.parametrize("flags", [[], ["--no-netns"], ["--sm", "opensm"]])
def test_rdma_cm_connects_hosts_that_were_made_late(ibemu, flags):
    ibemu("up", "single:hosts=4", "--lazy", *flags)
    ibemu("exec", "-d", "h3", "--", "rping", "-s", "-C", 3)
    listeners = ibemu.state / "default/devices/h3/rdma_cm_listeners"
    wait_until(lambda: listeners.exists() and listeners.read_text())
    assert ibemu.on("h4", "rping", "-c", "-v", "-C", 3, "-a", "h3").stdout.count("ping data") == 3


def test_programs_on_late_hosts_end_with_a_killed_supervisor(ibemu):
    ibemu("up", "single:hosts=4", "--lazy")
    program = Processes([int(ibemu("exec", "-d", "h4", "--", "sleep", 600).stdout)])
    os.kill(ibemu.json("status")["supervisor_pid"], signal.SIGKILL)
    wait_until(lambda: not program.alive())


def test_an_ordinary_user_reaches_a_host_that_is_not_yet_made():
    script = "ibemu run single:hosts=3 --lazy -- ibemu exec h2 -- ping -c 1 -W 30 h3"
    assert " 1 received" in as_ordinary_user(script)
