"""However a fabric ends, nothing of it stays."""

import json
import os
import signal
from pathlib import Path

import pytest
from harness import SOURCE_DIR, TIMEOUT_S, Processes, family, finish, wait_until
from sessions import ORDINARY_USER, as_ordinary_user
from wire import tshark

# Leaves its session and its parent, and ignores polite signals.
DAEMON = "trap '' TERM HUP INT; setsid sleep 1000 </dev/null >/dev/null 2>&1 & echo $!"
WAIT_FOR_SIGNAL = ("sh", "-c", "echo ready; exec sleep 1000")


def shared_memory():
    """The machine's POSIX segments by name, and those of System V by id."""
    rows = Path("/proc/sysvipc/shm").read_text().splitlines()[1:]
    return {*os.listdir("/dev/shm"), *(row.split()[1] for row in rows)}


def settings():
    return (
        sorted(os.listdir("/sys/class/net")),
        Path("/proc/self/mountinfo").read_text(),
        Path("/etc/hosts").read_text(),
    )


class Machine:
    """What a fabric must not change, even while it runs."""

    def __init__(self):
        self.settings, self.segments = settings(), shared_memory()

    def assert_unchanged(self):
        assert settings() == self.settings
        # The segments of MPI jobs in other tests come and go, but a fabric's would stay.
        added = shared_memory() - self.segments
        wait_until(lambda: not added & shared_memory())


def populate(ibemu):
    """Returns the supervisor, and every process of the fabric with programs on its hosts."""
    status = ibemu.json("status")
    daemon = int(ibemu.on("h1", "sh", "-c", DAEMON).stdout)
    server = ibemu.serve("h2", 5201, "iperf3", "--server")
    members = family(status["supervisor_pid"])
    assert {node["pid"] for node in status["nodes"]} < set(members)
    return status["supervisor_pid"], Processes(members + [daemon, server])


def assert_next_up_works(ibemu):
    ibemu("up", "single:hosts=2")
    ibemu.ping("h1", "h2")


def test_down_leaves_nothing_but_the_log(ibemu):
    machine = Machine()
    ibemu("up")
    _, processes = populate(ibemu)
    machine.assert_unchanged()
    ibemu("down")
    wait_until(lambda: not processes.alive())
    machine.assert_unchanged()
    assert sorted(os.listdir(ibemu.state / "default")) == ["lock", "log"]
    assert ibemu.json("list")["fabrics"] == []
    assert ibemu("logs").stdout
    assert_next_up_works(ibemu)


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM])
def test_all_ends_with_the_supervisor(ibemu, how):
    machine = Machine()
    ibemu("up")
    supervisor, processes = populate(ibemu)
    os.kill(supervisor, how)
    wait_until(lambda: not processes.alive())
    machine.assert_unchanged()
    assert_next_up_works(ibemu)


def test_up_works_straight_after_a_kill(pair):
    supervisor, processes = populate(pair)
    watched = Processes([supervisor])
    os.kill(supervisor, signal.SIGKILL)
    wait_until(lambda: not watched.alive())
    assert_next_up_works(pair)
    wait_until(lambda: not processes.alive())


@pytest.mark.parametrize(
    "how, status", [(signal.SIGINT, 130), (signal.SIGTERM, 143), (signal.SIGKILL, -9)]
)
def test_all_ends_with_run(ibemu, how, status):
    run = ibemu.start("run", "--name", "default", "--", *WAIT_FOR_SIGNAL)
    assert run.stdout.readline() == "ready\n"
    _, processes = populate(ibemu)
    run.send_signal(how)
    finish(run, status)
    wait_until(lambda: not processes.alive())
    assert_next_up_works(ibemu)


def test_ctrl_c_during_up_leaves_nothing(ibemu):
    # Opening a pipe that has no reader holds `up` between its launch and its start.
    os.mkfifo(ibemu.folder / "pipe")
    up = ibemu.start("up", "--capture", "pipe")
    (fabric,) = wait_until(lambda: ibemu.json("list")["fabrics"])
    processes = Processes(family(fabric["supervisor_pid"]))
    up.send_signal(signal.SIGINT)
    finish(up, -signal.SIGINT)
    wait_until(lambda: not processes.alive())
    assert_next_up_works(ibemu)


def test_down_ends_a_program_in_the_foreground(pair):
    program = pair.start("exec", "h1", "--", *WAIT_FOR_SIGNAL)
    assert program.stdout.readline() == "ready\n"
    pair("down")
    assert program.wait(TIMEOUT_S) < 0


def test_two_fabrics_run_side_by_side(ibemu):
    ibemu("up", "single:hosts=2", "--name", "a")
    ibemu("up", "single:hosts=3", "--name", "b")
    assert [(f["name"], f["hosts"]) for f in ibemu.json("list")["fabrics"]] == [("a", 2), ("b", 3)]
    assert "a, b" in ibemu("status", status=1).stderr
    ibemu.ping("h1", "h2", env=ibemu.env | {"IBEMU_FABRIC": "a"})
    ibemu("down", "--name", "a")
    ibemu("--name", "b", "exec", "h1", "ping", "-c", 1, "h3")
    ibemu("down", "--all")
    assert ibemu.json("list")["fabrics"] == []


def test_of_two_ups_at_once_one_wins(ibemu):
    ups = [ibemu.start("up", "single:hosts=2") for _ in range(2)]
    assert sorted(up.wait(TIMEOUT_S) for up in ups) == [0, 1]
    ibemu.ping("h1", "h2")


def test_run_saves_artifacts_when_its_program_fails(ibemu):
    script = "ibemu exec h1 -- ping -c 1 h2 && exit 7"
    flags = ("--artifacts", "out", "--capture", "run.pcapng")
    ibemu("run", "single:hosts=2", *flags, "--", "sh", "-c", script, status=7)
    out = ibemu.folder / "out"
    assert sorted(os.listdir(out)) == ["counters.json", "ibemu.log", "run.pcapng", "status.json"]
    assert all(
        port["xmit_packets"] for port in json.loads((out / "counters.json").read_text())["ports"]
    )
    assert tshark(out / "run.pcapng", "icmp")
    assert ibemu.json("list")["fabrics"] == []


def test_run_leaves_the_default_fabric_alone(pair):
    pair("run", "single:hosts=3", "--", "ibemu", "trace", "h1", "h3")
    assert list(pair.nodes("host")) == ["h1", "h2"]


def test_the_demo_leaves_a_small_capture(ibemu):
    shown = ibemu("run", "--", SOURCE_DIR / "examples/demo.sh").stdout
    assert "4 received" in shown and "receiver" in shown and "across 5 switches" in shown
    capture = ibemu.folder / "demo.pcapng"
    assert capture.stat().st_size < 10 << 20
    assert {"ARP", "ICMP"} < {
        protocol for (protocol,) in tshark(capture, "frame", "_ws.col.Protocol")
    }


ORDINARY_SESSION = f"""
    ibemu doctor >&2 && ibemu up >&2 || exit
    trap 'ibemu down' EXIT
    ibemu exec h1 -- ping -c 1 -W 30 h16 >&2 &&
    ibemu exec h1 -- id -u &&
    ibemu exec h2 -- sh -c '{DAEMON.replace("''", '""')}'
"""


def test_an_ordinary_user_runs_a_fabric():
    user_on_host, daemon = map(int, as_ordinary_user(ORDINARY_SESSION).split())
    assert user_on_host == ORDINARY_USER
    wait_until(lambda: not is_running(daemon))


def is_running(pid):
    try:
        return bool(Processes([pid]).alive())
    except ProcessLookupError:
        return False
