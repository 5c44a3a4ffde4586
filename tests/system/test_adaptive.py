"""Adaptive routing and congestion control on live fabrics, seen through stock programs."""

import re

import pytest
from diags import Managed
from harness import SOURCE_DIR, wait_until
from sessions import compile_c
from verbs_programs import between, read_numbers
from wire import LRH_BYTES, has_right_crcs, packets, tshark

TWO_TIERS = "leaf-spine:leaves=2,spines=4,hosts=2"
UPLINKS = [3, 4, 5, 6]
FECN, BECN, ADAPTIVE = 0x80, 0x40, 0x20
CNP = 0x80


@pytest.fixture
def managed(tmp_path):
    fabric = Managed(tmp_path)
    yield fabric
    fabric.close()


def test_trace_and_routes_show_the_groups_and_follow_a_failure(managed):
    managed("up", TWO_TIERS, "--adaptive")
    hops = managed.json("trace", "h1", "h3")["hops"]
    routes = managed.json("routes", "leaf1")["switches"][0]["routes"]
    verdict = managed.json("routes", "--verify")

    assert [hop.get("group") for hop in hops] == [UPLINKS, None, None]
    assert [route["group"] for route in routes if "group" in route] == [UPLINKS, UPLINKS]
    assert (verdict["ok"], verdict["choices"], verdict["broken_choices"]) == (True, 16, 0)
    assert "adaptive choices: 16, of which 0 fail" in managed("routes", "--verify").stdout

    managed.tool("ibportstate", managed.lid("leaf2"), 3, "disable")
    wait_until(lambda: managed.json("trace", "h1", "h3")["hops"][0].get("group") == UPLINKS[1:])


@pytest.mark.parametrize("operation", ["write", "read", "send"])
def test_perftest_uses_every_uplink(ibemu, operation):
    ibemu("up", TWO_TIERS, "--adaptive")
    between(ibemu, f"ib_{operation}_bw", "-F", "-n", 200, "-s", 65536, server="h3")
    counters = ibemu.counters()
    leaf, receiver = ("leaf2", "h1") if operation == "read" else ("leaf1", "h3")

    assert all(counters[f"{leaf}:{port}"]["xmit_packets"] > 100 for port in UPLINKS)
    assert read_numbers(ibemu, receiver, "hw_counters")["reordered"] > 0


def test_nothing_is_left_over_after_reordering_throttling_and_reduction(ibemu):
    ibemu("up", TWO_TIERS, "--adaptive", "--congestion-control")
    ibemu("fault", "add", "leaf1:3", "drop", "--share", 0.01)
    for workload in ("all-to-all", "incast", "in-network-all-reduce"):
        report = ibemu.json("traffic", workload, "--transport", "rc", "--ack-timeout", 14)
        assert report["corrupt"] == report["failed_flows"] == 0
    ibemu("audit")


def test_mpi_is_right_with_both_features_from_the_topology(ibemu):
    topology = ibemu.folder / "both.yaml"
    topology.write_text(
        f"ibemu: 1\nfrom: {TWO_TIERS}\nsm: {{adaptive: true, congestion-control: true}}\n"
    )
    program = compile_c(SOURCE_DIR / "examples/collectives.c", ibemu.folder, compiler="mpicc")
    ibemu("up", topology)

    assert ibemu("mpirun", program).stdout.count("on 4 ranks: 0 wrong") == 8
    assert read_numbers(ibemu, "h1", "hw_counters")["reordered"] > 0


@pytest.mark.parametrize("manager", ["builtin", "opensm"])
def test_either_manager_sets_what_ibccquery_reads(managed, manager):
    managed("up", "single:hosts=3", "--congestion-control", "--sm", manager, "--slowdown", 400)
    switch, host = managed.lid("sw1"), managed.lid("h1")

    def query(*words):
        return managed.tool("ibccquery", *words)

    wait_until(lambda: "CCTI_Limit:......................12" in query("CT", host))
    setting = managed.fields("ibccquery", "SS", switch)
    assert (setting["Threshold"], setting["Packet_Size"]) == ("0x01", "2")
    assert int(setting["Victim_Mask"], 16) == (0b1110 if manager == "builtin" else 0)
    assert re.findall(r"CCTI_Timer:\.+(\d+)", query("CS", host)) == ["10"] * 16
    assert re.findall(r"Multiplier:\.+(\d+)", query("CT", host))[:4] == ["0", "4", "10", "19"]
    assert managed.fields("ibccquery", "CI", host)["ControlTableCap"] == "2"

    managed.tool("ibccconfig", "SP", switch, 3, 1, 0, 15, 0, 0)
    assert managed.fields("ibccquery", "SP", switch, 3)["Threshold"] == "0x0f"
    managed("traffic", "incast", "h3", "--size", "4K", "--count", 300)
    assert managed.fields("ibccquery", "CL", switch)["DLID"] == str(managed.lid("h3"))
    assert managed.total("rcv_becn") > 0
    assert "Congestion marks:" in managed("counters").stdout


def test_the_marks_are_in_the_bth_under_valid_crcs(ibemu):
    capture = ibemu.folder / "marks.pcapng"
    flags = ["--adaptive", "--congestion-control", "-w", capture, "--link", "h4"]
    ibemu("sim", TWO_TIERS, "--workload", "incast", "--size", "256K", *flags)
    marked = [packet for packet in packets(capture) if packet[LRH_BYTES + 4]]
    forward = tshark(capture, f"infiniband.bth[4:1] & {FECN:02x}", "infiniband.bth.opcode")
    backward = tshark(capture, f"infiniband.bth[4:1] & {BECN:02x}", "infiniband.bth.opcode")

    assert {packet[LRH_BYTES + 4] for packet in marked} == {ADAPTIVE, ADAPTIVE | FECN, BECN}
    assert all(map(has_right_crcs, marked[::8]))
    assert forward and {int(opcode) for opcode, in forward} <= set(range(12))
    assert CNP in {int(opcode) for opcode, in backward}
