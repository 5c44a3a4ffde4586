"""infiniband-diags and libibumad, on the default fabric under each manager."""

import contextlib
import os
import re
import signal
import subprocess

import pytest
from diags import Managed, umad_case
from harness import finish, wait_until

NODES = 36


@pytest.fixture(scope="module", params=["builtin", "opensm"])
def fabric(request, tmp_path_factory):
    with contextlib.closing(Managed(tmp_path_factory.mktemp("diags"))) as ibemu:
        ibemu("up", "--sm", request.param)
        yield ibemu


@pytest.mark.parametrize(
    "command, pattern, count",
    [
        ("ibswitches", r"^Switch", 20),
        ("ibhosts", r"^Ca", 16),
        ("ibnodes", r"^(Ca|Switch)", NODES),
        ("iblinkinfo", r"4X +106.25 Gbps Active/ +LinkUp", 96),
        ("ibstatus", r"400 Gb/sec \(4X NDR\)", 1),
        ("ibaddr", r"^GID fe80::", 1),
        ("sminfo", r"state 3 SMINFO_MASTER", 1),
        ("ibroute {leaf1}", r"Channel Adapter", 16),
        ("ibroute -M {leaf1}", r"^0xc000 +x +x", 1),
        ("dump_fts", r"^Unicast lids", 20),
        ("ibqueryerrors --data", r"36 nodes checked", 1),
        ("smpdump -s {leaf1} 0x10", r"leaf1", 1),
        ("smpquery nodedesc {h16}", r"h16 HCA-1", 1),
        ("smpquery -D nodedesc 0,1", r"leaf1", 1),
        ("smpquery -G nodedesc {guid}", r"h16 HCA-1", 1),
        ("smpquery -c nodedesc {leaf1} 0,1", r"h1 HCA-1", 1),
        ("smpquery nodeinfo {leaf1}", r"NumPorts:\.+4", 1),
        ("smpquery portinfo {leaf1} 3", r"LinkState:\.+Active", 1),
        ("smpquery switchinfo {leaf1}", r"LinearFdbTop:\.+36", 1),
        ("smpquery pkeytable {h16}", r"0xffff", 1),
        ("smpquery sl2vl {leaf1} 1", r"^ports: in", 5),
        ("smpquery vlarb {leaf1} 1", r"^WEIGHT", 2),
        ("saquery GUIDInfoRecord {h16}", r"{guid}", 1),
        ("smpquery mlnxextportinfo {leaf1} 1", r"LinkSpeedActive:\.+0x00", 1),
        ("saquery", r"^NodeRecord", NODES),
        ("saquery PortInfoRecord {h16}", r"^PortInfoRecord", 1),
        ("saquery -p --src-to-dst {h1}:{h16}", r"^PathRecord", 1),
        ("saquery LinkRecord", r"^LinkRecord", 96),
        ("saquery SwitchInfoRecord", r"^SwitchInfoRecord", 20),
        ("saquery LFTRecord {leaf1}", r"^LFT Record", 1),
        ("saquery --smkey 1 PKeyTableRecord {h16}", r"^PKeyTableRecord", 1),
        ("saquery SL2VLTableRecord {h16}", r"^SL2VLTableRecord", 1),
        ("saquery VLArbitrationTableRecord {h16}/1/1", r"^VLArbTableRecord", 1),
        ("saquery -g", r"ff12:401b:ffff::ffff:ffff", 1),
        ("saquery -S", r"^ServiceRecord", 0),
        ("saquery SMInfoRecord", r"^SMInfoRecord", 1),
        ("perfquery -a {leaf1}", r"PortSelect:\.+255", 1),
        ("perfquery -D {leaf1} 1", r"PortNeighborMTUDiscards:\.+0", 1),
        ("perfquery -E {leaf1} 1", r"PortLoopingErrors:\.+0", 1),
        ("perfquery --vlxmitcounters {leaf1} 1", r"^PortVLXmitWait", 16),
    ],
)
def test_tool_shows_the_fabric(fabric, command, pattern, count):
    ports = {node["name"]: node["ports"][0] for node in fabric.json("status")["nodes"]}
    names = {name: port["lid"] for name, port in ports.items()} | {"guid": ports["h16"]["guid"]}
    text = fabric.tool(*command.format(**names).split())
    assert len(re.findall(pattern.format(**names), text, re.M)) == count, text


def test_ibdiagnet_finds_no_error(fabric):
    report = fabric.tool("ibdiagnet", "-o", fabric.folder, "-c", 1)
    assert "36 nodes (20 Switches & 16 CA-s) discovered" in report
    assert "-E-" not in report


def test_ibstat_and_ibv_devinfo_show_the_same_port(fabric):
    stat, info = fabric.tool("ibstat"), fabric.tool("ibv_devinfo")
    guid = re.search(r"node_guid:\s+(\S+)", info)[1].replace(":", "")
    assert "CA 'ib0'" in stat and "hca_id:\tib0" in info
    assert f"Node GUID: 0x{guid}" in stat
    assert f"Base lid: {fabric.lid('h2')}\n" in stat
    assert f"port_lid:\t\t{fabric.lid('h2')}\n" in info


def test_a_script_finds_the_devices(fabric):
    script = "import os; print(*sorted(os.listdir('/sys/class/infiniband_mad')))"
    assert fabric.tool(umad_case()[0], "-c", script) == "abi_version issm0 umad0\n"


def test_each_reply_reaches_its_own_descriptor(fabric):
    case = umad_case("same_port_twice", fabric.lid("leaf1"), fabric.lid("core4"))
    assert fabric.tool(*case).split() == ["core4", "leaf1"]


def test_a_table_waits_for_a_buffer_that_holds_it(fabric):
    case = umad_case("small_buffer_keeps_the_message", fabric.lid("h1"))
    assert float(fabric.tool(*case)) == NODES


def test_a_burst_of_replies_is_read_in_order(fabric):
    fabric.tool(*umad_case("burst_keeps_its_order", fabric.lid("leaf1")))


@pytest.mark.parametrize(
    "case",
    ["timeout_gives_the_request_back", "misuse_is_refused", "misuse_is_refused_after_good_writes"],
)
def test_device_behaves_as_the_kernel_does(fabric, case):
    fabric.tool(*umad_case(case))


def test_is_sm_ends_with_the_program_that_held_it(fabric):
    def is_sm():
        return "IsSM" in fabric.tool("smpquery", "portinfo", fabric.lid("h9"))

    holder = fabric.start("exec", "h9", "--", *umad_case("hold_issm"), stdin=subprocess.PIPE)
    assert holder.stdout.readline() == "held\n"
    assert is_sm()
    holder.kill()
    wait_until(lambda: not is_sm())


@pytest.mark.parametrize("tool", ["ibping -c 1 {}", "ibsysstat {} host"])
def test_vendor_tools_are_answered_only_by_their_server(fabric, tool):
    command = ["exec", "h2", "--", *tool.format(fabric.lid("h8")).split()]

    def is_answered():
        text, _ = fabric.start(*command).communicate()
        return "h8" in text

    assert not is_answered()
    server = int(fabric("exec", "-d", "h8", "--", tool.split()[0], "-S").stdout)
    wait_until(is_answered)
    os.kill(server, signal.SIGKILL)
    assert "SMINFO_MASTER" in fabric.tool("sminfo")


def test_perfquery_shows_the_traffic_that_was_sent(fabric):
    def counters(*flags):
        return fabric.fields("perfquery", *flags, fabric.lid("h12"), 1)

    for flag in "-x", "-S":
        counters(flag, "-R")
    counters("-R")
    sent = fabric.json("traffic", "h5", "h12", "--size", 1024, "--duration", 0.05)["sent"]
    wide = counters("-x")
    # The rest are the queries themselves, and the hosts' own chatter.
    assert 0 <= int(wide["PortRcvPkts"]) - sent < 50
    assert 0 <= int(wide["PortRcvData"]) - sent * 1024 // 4 < 10 * sent + 5000
    assert "SymbolErrorCounter" not in wide
    assert int(counters()["PortRcvPkts"]) >= sent
    assert int(counters("-S")["RcvDataSL0"]) >= int(wide["PortRcvData"])
    fabric("counters", "--reset")
    assert int(counters("-x")["PortRcvPkts"]) < 50


def test_ibnetdiscover_output_starts_the_same_fabric(fabric):
    def discovered(name):
        text = fabric("exec", "--name", name, "h2", "--", "ibnetdiscover").stdout
        # Nodes come in the order of their answers, after a heading with the date.
        return sorted(text.strip().split("\n\n")[1:])

    original = discovered("default")
    assert len(original) == NODES
    (fabric.folder / "found.topo").write_text("\n\n".join(original) + "\n")
    fabric("up", "found.topo", "--name", "copy", "--pack", "all")
    assert discovered("copy") == original
    fabric("down", "--name", "copy")


def test_ibportstate_takes_a_link_down_and_traffic_goes_around(fabric):
    number = fabric.json("trace", "h2", "h16")["hops"][0]["out_port"]
    port, leaf = f"leaf1:{number}", ["ibportstate", "-D", "0,1", number]
    spine = fabric.traced("h2", "h16")[1]

    def is_routed_around():
        return spine not in fabric.start("trace", "h2", "h16").communicate()[0] and verifies()

    def verifies():
        return "reachable: 240 of 240" in fabric.start("routes", "--verify").communicate()[0]

    load = fabric.start("traffic", "h2", "h16", "--duration", 0.5)
    fabric.tool(*leaf, "disable")
    fabric.await_link(port, "down")
    load.communicate()
    assert fabric.fields(*leaf, "query")["PhysLinkState"] == "Disabled"
    wait_until(is_routed_around)
    fabric.ping("h2", "h16")
    fabric.tool(*leaf, "enable")
    fabric.await_link(port, "active")
    wait_until(verifies)
    finish(fabric.start("traffic", "all-to-all", "--duration", 0.1))


def test_ibportstate_retrains_both_ends_to_a_new_rate(fabric):
    def rate():
        return re.search(r"rate:\s+(.*)", fabric.tool("ibstatus", host="h1"))[1]

    leaf = ["ibportstate", "-D", "0,1", 1]
    fabric.tool(*leaf, "width", 1, "espeed", 30, "speed", 3, "reset")
    wait_until(lambda: rate() == "5 Gb/sec (1X DDR)")
    fabric.await_link("leaf1:1", "active")
    assert fabric.link("leaf1:1")["speed"] == "1X DDR"
    fabric.tool(*leaf, "width", 255, "espeed", 31, "speed", 15, "reset")
    wait_until(lambda: rate() == "400 Gb/sec (4X NDR)")
    fabric.await_link("leaf1:1", "active")
