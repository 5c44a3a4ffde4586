"""Debian's own verbs programs run unmodified, and their payload crosses the fabric."""

import contextlib
import os
import re

import pytest
from harness import Ibemu, finish, wait_until
from sessions import crossing
from verbs_programs import PORT_FOLDER, between, listens, read_numbers

QPERF_PORT = 19765


@pytest.fixture(scope="module")
def fabric(tmp_path_factory):
    """The default fat-tree, which these tests share."""
    with contextlib.closing(Ibemu(tmp_path_factory.mktemp("verbs"))) as ibemu:
        ibemu("up")
        yield ibemu


def test_devinfo_shows_the_port_that_the_manager_set_up(fabric):
    port = fabric.nodes("host")["h16"]["ports"][0]
    text = fabric.on("h16", "ibv_devinfo", "-v").stdout
    fields = dict(re.findall(r"^\s*([^:\n]+):\s+(.*)$", text, re.MULTILINE))

    assert fields["hca_id"] == "ib0"
    assert fields["state"] == "PORT_ACTIVE (4)"
    assert fields["link_layer"] == "InfiniBand"
    assert fields["port_lid"] == str(port["lid"])
    assert fields["active_mtu"] == "4096 (5)"
    assert fields["GID[  0]"].replace(":", "") == "fe80000000000000" + port["guid"][2:]


@pytest.mark.parametrize("grh", [[], ["-g", 0]], ids=["lid", "gid"])
@pytest.mark.parametrize("events", [[], ["-e"]], ids=["polling", "events"])
@pytest.mark.parametrize("kind", ["rc", "uc", "ud", "srq"])
def test_pingpong(fabric, kind, events, grh):
    command = [f"ibv_{kind}_pingpong", "-c", "-n", 200, "-s", 2048, *events, *grh]
    with crossing(fabric, ["h1", "h16"], 200 * 2048):
        assert "200 iters in" in between(fabric, *command)


@pytest.mark.parametrize("grh", [False, True])
def test_packets_carry_a_grh_only_when_asked(fabric, grh):
    fabric("counters", "--reset")
    between(fabric, "ibv_ud_pingpong", "-n", 1000, "-s", 1000, *(["-g", 0] if grh else []))
    sent = fabric.counters()["h1:1"]["xmit_bytes"]
    # The LRH, BTH, DETH and ICRC take 32 bytes, and a GRH 40. A little IP traffic comes on top.
    assert 0 <= sent - 1000 * (1000 + 32 + 40 * grh) < 10000


@pytest.mark.parametrize("measure", ["bw", "lat"])
@pytest.mark.parametrize("operation", ["send", "write", "read", "atomic"])
def test_perftest(fabric, operation, measure):
    size, count = (8, 2000) if operation == "atomic" else (16384, 100)
    sizing = [] if operation == "atomic" else ["-s", size]
    before = read_numbers(fabric, "h16", "hw_counters")
    with crossing(fabric, ["h16" if operation == "read" else "h1"], size * count):
        output = between(fabric, f"ib_{operation}_{measure}", "-F", "-n", count, *sizing)
    after = read_numbers(fabric, "h16", "hw_counters")

    assert re.search(rf"^ {size} +{count} ", output, re.MULTILINE)
    assert after["received_packets"] - before["received_packets"] >= count
    assert after["error_completions"] == before["error_completions"]


# perftest has no events for writes. Its latency tests rely on the order of two CQs' events.
@pytest.mark.parametrize("measure", ["bw", "lat"])
@pytest.mark.parametrize("operation", ["send", "read", "atomic"])
def test_perftest_sleeps_on_events(fabric, operation, measure):
    output = between(fabric, f"ib_{operation}_{measure}", "-F", "-e", "-n", 500)
    assert re.search(r"^ \d+ +500 ", output, re.MULTILINE)


def test_write_latency_with_no_flags_sends_inline(fabric):
    assert "Max inline data : 220[B]" in between(fabric, "ib_write_lat", "-n", 50)


@pytest.mark.parametrize(
    "test",
    ["rc_bw", "rc_lat", "uc_lat", "ud_lat", "rc_rdma_read_bw", "rc_rdma_write_poll_lat"]
    + ["ver_rc_compare_swap", "ver_rc_fetch_add"],
)
def test_qperf(fabric, test):
    serving = fabric.start("exec", "h16", "--", "qperf")
    wait_until(lambda: listens(fabric, "h16", QPERF_PORT))
    before = read_numbers(fabric, "h16", "hw_counters")
    fabric("counters", "--reset")
    output = fabric.on("h1", "qperf", "h16", "--time", 1, test, "quit").stdout
    finish(serving)

    assert re.search(r"(bw|latency|msg_rate) += +[\d.]+ ", output)
    sent = read_numbers(fabric, "h16", "hw_counters")["sent_packets"] - before["sent_packets"]
    assert sent > 0
    wait_until(lambda: fabric.counters()["leaf1:1"]["xmit_packets"] >= sent)


def test_client_and_server_on_one_host_never_reach_the_switch(fabric):
    fabric("counters", "--reset")
    between(fabric, "ibv_rc_pingpong", "-c", "-n", 200, client="h3", server="h3")
    assert fabric.counters()["h3:1"]["xmit_bytes"] < 10 * 4096


def test_the_counter_files_agree_with_the_port(fabric):
    before = read_numbers(fabric, "h5", "hw_counters")
    between(fabric, "ibv_rc_pingpong", "-n", 100, "-s", 1000, client="h5", server="h6")
    least = fabric.counters()["h5:1"]
    files = read_numbers(fabric, "h5", "counters")
    most = fabric.counters()["h5:1"]

    assert 100 * 1000 < least["xmit_bytes"] <= 4 * files["port_xmit_data"] <= most["xmit_bytes"]
    assert least["rcv_packets"] <= files["port_rcv_packets"] <= most["rcv_packets"]
    after = read_numbers(fabric, "h5", "hw_counters")
    assert after["received_bytes"] - before["received_bytes"] >= 100 * 1000


RAILS = """
ibemu: 1
switches: {leaf1: {ports: 4}}
hosts: {"h[1-2]": {adapters: 2}}
links:
  - h[1-2]/ib0 -- leaf1:[1-2]
  - h[1-2]/ib1 -- leaf1:[3-4]
"""


@pytest.mark.parametrize("pack", [1, "all"])
def test_each_adapter_of_a_host_is_a_device_of_its_own(ibemu, pack):
    (ibemu.folder / "rails.yaml").write_text(RAILS)
    ibemu("up", "rails.yaml", "--pack", pack)
    assert sorted(re.findall(r"ib\d", ibemu.on("h2", "ibv_devices").stdout)) == ["ib0", "ib1"]
    between(ibemu, "ibv_rc_pingpong", "-c", "-d", "ib1", "-n", 100, server="h2")

    ports = {port["name"]: port["xmit_bytes"] for port in ibemu.json("counters", "h1")["ports"]}
    assert ports["h1/ib0:1"] < 100 * 4096 < ports["h1/ib1:1"]


def test_the_files_are_made_when_a_program_looks_and_go_with_the_fabric(pair):
    devices = pair.state / "default/devices"
    assert pair.on("h1", "cat", f"{PORT_FOLDER}/rate").stdout == "400 Gb/sec (4X NDR)\n"
    assert os.listdir(devices / "h2") == ["socket"]
    pair("down")
    assert not devices.exists()
