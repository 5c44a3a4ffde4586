"""A fabric with a process that is stopped or dead, and captures that fail."""

import ctypes
import os
import resource
import signal
from pathlib import Path

import pytest
from harness import family, wait_until


def states(ibemu):
    return {node["name"]: node["state"] for node in ibemu.json("status")["nodes"]}


def test_a_stopped_switch_is_named_and_carries_on_when_continued(ibemu):
    ibemu("up", "chain:switches=3")
    first, middle, last = ibemu.nodes("switch").values()
    os.kill(middle["pid"], signal.SIGSTOP)
    assert states(ibemu)[middle["name"]] == "unresponsive"
    assert f"({middle['pid']}) does not answer: a signal has stopped it" in ibemu("logs").stdout

    counters = ibemu.json("counters", "--reset")
    assert counters["silent"] == [middle["name"]]
    assert {port["node"] for port in counters["ports"]} == {"h1", "h2", first["name"], last["name"]}
    assert len(ibemu.json("routes")["switches"]) == 2
    for line in "traffic h1 h2 -c 10", "routes --verify", f"counters {middle['name']} --reset":
        assert f"{middle['name']} does not answer" in ibemu(*line.split(), status=1).stderr

    os.kill(middle["pid"], signal.SIGCONT)
    wait_until(lambda: states(ibemu)[middle["name"]] == "running")
    assert ibemu.json("traffic", "h1", "h2", "-c", 10)["received"] == 10
    # The resets that failed have not happened since: port 0 still counts the manager's packets.
    assert ibemu.json("counters", middle["name"])["ports"][0]["rcv_packets"] > 0


def test_a_switch_that_is_held_in_a_debugger_is_given_up_on(pair):
    seize, interrupt, detach = 0x4206, 0x4207, 17
    pid = pair.nodes("switch")["sw1"]["pid"]
    ptrace = ctypes.CDLL(None).ptrace
    if ptrace(seize, pid, None, None):
        pytest.skip("this machine lets no debugger attach")
    try:
        ptrace(interrupt, pid, None, None)
        os.waitpid(pid, 0)
        assert states(pair)["sw1"] == "unresponsive"
    finally:
        ptrace(detach, pid, None, None)
    wait_until(lambda: states(pair)["sw1"] == "running")


def test_a_killed_switch_takes_its_links_down_and_no_others(fat_tree):
    core = fat_tree.json("trace", "h1", "h16")["hops"][2]["switch"]
    os.kill(fat_tree.nodes("switch")[core]["pid"], signal.SIGKILL)
    wait_until(lambda: states(fat_tree)[core] == "dead")
    links = fat_tree.json("status")["links"]
    assert [link["b"] for link in links if link["state"] == "down"] == [
        f"{core}:{port}" for port in range(1, 5)
    ]
    assert core in fat_tree("counters").stderr
    # The neighbours' traps have the manager route round it.
    wait_until(lambda: fat_tree("logs").stdout.count("subnet up") > 1)
    wait_until(lambda: fat_tree.start("routes", "--verify").wait() == 0)
    assert core not in [hop["switch"] for hop in fat_tree.json("trace", "h1", "h16")["hops"]]
    assert fat_tree.json("traffic", "h1", "h16", "-c", 10)["received"] == 10


def test_verify_names_the_hosts_that_a_killed_leaf_cuts_off(fat_tree):
    os.kill(fat_tree.nodes("switch")["leaf8"]["pid"], signal.SIGKILL)
    wait_until(lambda: states(fat_tree)["leaf8"] == "dead")
    assert "no active link" in fat_tree("routes", "--verify", status=1).stdout
    fat_tree.ping("h1", "h2")


def test_down_tells_of_a_capture_that_was_cut_short(ibemu):
    ibemu("up", "single", "--capture", "all.pcapng")
    supervisor = ibemu.json("status")["supervisor_pid"]
    (recorder,) = (
        pid
        for pid in family(supervisor)
        if Path(f"/proc/{pid}/comm").read_text() == "ibemu-capture\n"
    )
    resource.prlimit(recorder, resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))
    ibemu("traffic", "h1", "h2", "-c", 1000)
    assert "cannot write all.pcapng" in ibemu("down", status=1).stderr
    assert ibemu.json("list")["fabrics"] == []


@pytest.mark.parametrize("own_status, status", [(0, 125), (7, 7)])
def test_run_fails_with_its_capture_unless_its_program_has(ibemu, own_status, status):
    script = f"""
        supervisor=$(ibemu list | awk 'NR == 2 {{ print $6 }}')
        for child in $(cat /proc/$supervisor/task/$supervisor/children); do
            grep -q capture /proc/$child/comm && kill -KILL $child
        done
        exit {own_status}
    """
    result = ibemu("run", "single", "--capture", "x", "--", "sh", "-c", script, status=status)
    assert "x is incomplete" in result.stderr
