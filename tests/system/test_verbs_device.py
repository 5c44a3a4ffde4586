"""The emulated kernel keeps the real one's promises, whatever programs do."""

import os
import re
import signal
import subprocess
from pathlib import Path

import pytest
from harness import finish, wait_until
from sessions import compile_c

HERE = Path(__file__).parent
CASES = re.findall(r"ROLE\((\w+)\)", (HERE / "verbs_cases.c").read_text())
BUFFER_SIZE = 1 << 20
SUCCESS, REMOTE_ACCESS_ERROR, RETRIES_EXCEEDED = 0, 10, 12


def build(name, tmp_path_factory):
    return compile_c(HERE / name, tmp_path_factory.mktemp("programs"), "-libverbs", "-pthread")


@pytest.fixture(scope="module")
def cases(tmp_path_factory):
    return build("verbs_cases.c", tmp_path_factory)


@pytest.fixture(scope="module")
def roles(tmp_path_factory):
    return build("verbs_roles.c", tmp_path_factory)


class Player:
    """A role of verbs_roles.c, on a host."""

    def __init__(self, ibemu, host, *command):
        self.process = ibemu.start("exec", host, "--", *command, stdin=subprocess.PIPE)

    def say(self, line=""):
        print(line, file=self.process.stdin, flush=True)

    def hear(self, word):
        """The rest of the next line that starts with it."""
        for line in self.process.stdout:
            if line.startswith(word):
                return line.removeprefix(word).strip()
        raise AssertionError(f"no '{word}': {self.process.stderr.read()}")

    def connect(self, address):
        self.say(address)
        self.pid = int(self.hear("connected"))

    def write(self):
        self.say()
        return int(self.hear("status"))


def connected(ibemu, roles, *target_command):
    """A writer on h1, and its target on h2."""
    writer = Player(ibemu, "h1", roles, "writer")
    target = Player(ibemu, "h2", *(target_command or [roles, "target"]))
    addresses = writer.hear("address"), target.hear("address")
    writer.connect(addresses[1])
    target.connect(addresses[0])
    return writer, target


def holdings(pid):
    """What a host's process holds for programs: descriptors and shared queues."""
    return len(os.listdir(f"/proc/{pid}/fd")), Path(f"/proc/{pid}/maps").read_text().count("memfd:")


@pytest.mark.parametrize("case", CASES)
def test_case(pair, cases, case):
    pid = pair.nodes("host")["h1"]["pid"]
    before = holdings(pid)
    pair.on("h1", cases, case)
    wait_until(lambda: holdings(pid) == before)


def test_qps_shows_both_ends(pair, roles):
    assert pair("qps").stdout == "no program has a queue pair\n"
    writer, target = connected(pair, roles)
    assert writer.write() == SUCCESS

    sender, receiver = pair.json("qps")["qps"]
    expected = {"host": "h1", "peer": "h2", "device": "ib0", "type": "RC", "state": "RTS"}
    assert sender.items() >= (expected | {"pid": writer.pid, "program": "verbs_roles"}).items()
    assert (sender["peer_qpn"], receiver["peer_qpn"]) == (receiver["qpn"], sender["qpn"])
    assert sender["send_psn"] == receiver["receive_psn"] == BUFFER_SIZE // 4096
    assert sender["sent_bytes"] >= BUFFER_SIZE <= receiver["received_bytes"]
    assert sender["timeout_us"] >= 4.096 * 2**14 - 1
    assert [qp["pid"] for qp in pair.json("qps", "h2")["qps"]] == [target.pid]
    assert re.search(r"^h1 +ib0 +0x[0-9a-f]{6} +RC +RTS ", pair("qps", "h1").stdout, re.MULTILINE)
    assert "h1" in pair("qps", "hl", status=2).stderr


def test_writes_land_in_a_program_that_gdb_has_stopped(pair, roles):
    steps = ["run", "shell echo stopped; read line", "continue"]
    options = [word for step in steps for word in ("-ex", step)]
    gdb = ["gdb", "-nx", "-batch", "-iex", "set debuginfod enabled off", *options]
    writer, target = connected(pair, roles, *gdb, "--args", roles, "trapped_target")
    target.hear("stopped")

    assert "(tracing stop)" in Path(f"/proc/{target.pid}/status").read_text()
    assert writer.write() == SUCCESS
    target.say()
    assert int(target.hear("landed")) == BUFFER_SIZE


def test_a_killed_program_leaves_nothing_and_its_peer_is_told(pair, roles):
    pid = pair.nodes("host")["h2"]["pid"]
    bystander, its_target = connected(pair, roles)
    before = holdings(pid)
    writer, target = connected(pair, roles)
    assert writer.write() == SUCCESS

    os.kill(target.pid, signal.SIGKILL)
    wait_until(lambda: holdings(pid) == before)
    assert [qp["pid"] for qp in pair.json("qps", "h2")["qps"]] == [its_target.pid]
    assert writer.write() == RETRIES_EXCEEDED
    assert "ends with status 12: the peer does not answer" in pair("logs", "h1").stdout
    assert bystander.write() == SUCCESS


def test_programs_killed_in_mid_stream_give_back_their_packet_buffers(pair, roles):
    for _ in range(10):
        writer, target = connected(pair, roles)
        writer.say("\n" * 1000)
        writer.hear("status")
        for player in writer, target:
            os.kill(player.pid, signal.SIGKILL)
    wait_until(lambda: not pair.json("qps")["qps"])
    assert connected(pair, roles)[0].write() == SUCCESS


@pytest.mark.parametrize("role", ["scribbler", "babbler"])
def test_a_program_that_runs_wild_harms_no_other(pair, roles, role):
    pid = pair.nodes("host")["h2"]["pid"]
    writer, target = connected(pair, roles)
    before = holdings(pid)

    wild = pair.start("exec", "h2", "--", roles, role)
    while wild.poll() is None:
        assert writer.write() == SUCCESS
    finish(wild)
    assert writer.write() == SUCCESS
    wait_until(lambda: holdings(pid) == before)
    assert "(no more will be logged)" in pair("logs", "h2").stdout
    target.say()
    assert int(target.hear("landed")) == BUFFER_SIZE


def test_a_peer_that_no_route_leads_to_gives_status_12(pair, roles):
    writer = Player(pair, "h1", roles, "writer")
    writer.connect("999 17 1 0")
    assert writer.write() == RETRIES_EXCEEDED


def test_a_wrong_key_gives_a_remote_access_error(pair, roles):
    writer, target = Player(pair, "h1", roles, "writer"), Player(pair, "h2", roles, "target")
    lid, qpn, rkey, address = map(int, target.hear("address").split())
    target.connect(writer.hear("address"))
    writer.connect(f"{lid} {qpn} {rkey + 1} {address}")
    assert writer.write() == REMOTE_ACCESS_ERROR
    target.say()
    assert int(target.hear("landed")) == 0


def test_too_much_inline_data_is_refused_and_the_log_names_the_limit(pair, roles):
    pair.on("h1", roles, "greedy")
    assert "max_inline_data is 1025, but the limit is 1024" in pair("logs", "h1").stdout


def test_a_link_that_goes_down_shows_in_events_and_in_sysfs(pair, roles):
    watcher = Player(pair, "h1", roles, "watcher")
    watcher.hear("watching")
    (switch,) = pair.nodes("switch").values()
    os.kill(switch["pid"], signal.SIGKILL)

    assert watcher.hear("event") == "port error"
    # Read from outside, so that it is not the reading that brings the file up to date.
    state = pair.state / "default/devices/h1/sys/class/infiniband/ib0/ports/1/state"
    assert state.read_text() == "1: DOWN\n"
