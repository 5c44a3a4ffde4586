"""Ethernet in virtual time: PFC, DCQCN and ECMP, and what outside tools make of its frames."""

import collections
import math
import shlex

import pytest
import wire
from frames import icrcs_that_scapy_agrees_with

ETHERNET = ["--link-layer", "ethernet"]
INCAST = ["--workload", "incast", "--ack-timeout", 6]
# Of 4,096 bytes of payload: Ethernet, IPv4, UDP, BTH, ICRC, FCS, preamble and gap.
EFFICIENCY = 4096 / (4096 + 14 + 20 + 8 + 12 + 4 + 4 + 8 + 12)

MIXED = """ibemu: 1
switches: {ib: , eth: {link-layer: ethernet}}
hosts: {a1: , a2: , e1: , e2: }
links: ['a[1-2] -- ib', {link: 'e[1-2] -- eth', speed: 100GbE}]
"""


def sim(ibemu, *words, **options):
    return ibemu.json("sim", *words, *ETHERNET, **options)


def drops(report):
    return {row["name"]: row["packets"] for row in report["drops_by_name"]}


@pytest.mark.parametrize("gbps", [25, 40, 50, 100, 200, 400, 800])
def test_one_flow_fills_a_link_of_each_speed(ibemu, gbps):
    report = sim(ibemu, f"single:hosts=2,speed={gbps}GbE", "--workload", "pair", "--size", "16M")
    assert report["gbps"] == pytest.approx(gbps * EFFICIENCY, rel=0.005)
    assert (report["link_layer"], report["routing"]) == ("ethernet", "ecmp")
    assert (report["pause_frames"], report["ecn_marks"], report["drops"]) == (0, 0, 0)


@pytest.mark.parametrize("metres", [2, 100, 2000])
def test_incast_loses_nothing_with_pfc_however_long_the_cables(ibemu, metres):
    report = sim(ibemu, "--workload", "incast", "--size", "4M", "--cable-length", metres)
    assert (report["drops"], report["retries"]) == (0, 0)
    assert report["pause_frames"] > 0


@pytest.mark.parametrize(
    ("flags", "drop"),
    [
        (["--pfc", "off"], "queue-full"),
        (["--cable-length", 100, "--headroom", "32K"], "no-headroom"),
    ],
)
def test_incast_loses_packets_without_pfc_or_headroom_and_still_arrives_whole(ibemu, flags, drop):
    report = sim(ibemu, "single:hosts=5", *INCAST, "--size", "2M", "--check", *flags)
    assert drops(report)[drop] > 0 and report["retries"] > 0
    assert (report["outcome"], report["corrupt"]) == ("completed", 0)
    assert (report["pause_frames"] == 0) == (drop == "queue-full")


@pytest.mark.parametrize(
    "design",
    ["fat-tree", "single:hosts=3", "single:hosts=33"]
    + [f"single:hosts=9,speed={gbps}GbE" for gbps in (25, 200, 800)],
)
def test_dcqcn_pauses_ten_times_less_at_nine_tenths_of_the_throughput(ibemu, design):
    words = [design, "--workload", "incast", "--size", "32M"]
    plain, tamed = sim(ibemu, *words), sim(ibemu, *words, "--dcqcn")
    assert plain["pause_frames"] >= 10 * max(tamed["pause_frames"], 1)
    assert tamed["gbps"] >= 0.9 * plain["gbps"]
    assert tamed["ecn_marks"] >= tamed["cnps"] > 0 == tamed["drops"]


def test_ecn_alone_marks_and_slows_nobody(ibemu):
    words = [*INCAST, "--size", "4M"]
    plain, marked = sim(ibemu, *words), sim(ibemu, *words, "--ecn")
    assert marked["cnps"] > 0 == plain["cnps"]
    assert marked["time_us"] == pytest.approx(plain["time_us"], rel=0.01)


def test_ecmp_fills_uplinks_as_balls_fill_bins(ibemu):
    leaves = bins = 16
    (ibemu.folder / "t.yaml").write_text(
        "ibemu: 1\nswitches:\n  leaf[1-16]:\n  spine[1-16]:\nhosts:\n  h[1-256]:\n"
        "links:\n  - h[1-256] -- leaf[1-16]:[1-16]\n  - mesh: leaf[1-16] -- spine[1-16]\n"
    )
    seen, expected = collections.Counter(), collections.Counter()
    for seed in range(12):
        words = ["--workload", "permutation", "--size", 4096, "--seed", seed, "--details"]
        links = sim(ibemu, "t.yaml", *words)["link_list"]
        for leaf in range(1, leaves + 1):
            # A flow is one full packet, and all the ACKs on a link come to less.
            loads = [
                link["bytes"] // 4096
                for link in links
                if link["from"].startswith(f"leaf{leaf}:") and link["to"].startswith("spine")
            ]
            seen.update(min(load, 4) for load in loads)
            balls = sum(loads)
            for k in range(balls + 1):
                chance = math.comb(balls, k) * bins**-k * (1 - 1 / bins) ** (balls - k)
                expected[min(k, 4)] += bins * chance
    # Chi-squared with four degrees of freedom exceeds this once in a thousand times.
    assert sum((seen[k] - expected[k]) ** 2 / expected[k] for k in range(5)) < 18.47


def test_routes_go_round_a_link_that_fails(ibemu):
    words = ["--workload", "all-to-all", "--size", "4M", "--ack-timeout", 8, "--check"]
    report = sim(ibemu, *words, "--at", "10us link down leaf1:3")
    assert (report["outcome"], report["corrupt"]) == ("completed", 0)
    assert drops(report)["inactive"] > 0
    assert "converged" in report["events"][-1]["text"]


def test_tshark_and_scapy_agree_with_every_frame(ibemu):
    words = ["--size", "256K", "--dcqcn", "--pfc-threshold", "32K", "--ecn-min", "16K"]
    report = sim(ibemu, "single:hosts=4", *INCAST, *words, "--ecn-max", "64K", "-w", "e.pcapng")
    path = ibemu.folder / "e.pcapng"
    fields = ["macc.cbfc.pause_time.c0", "infiniband.bth.opcode", "ip.dsfield", "ip.ttl"]
    kinds = collections.Counter(wire.tshark(path, "!_ws.malformed", *fields))
    assert sum(kinds.values()) == report["packet_hops"] + 2 * report["pause_frames"]
    assert kinds["65535", "", "", ""] == kinds["0", "", "", ""] == report["pause_frames"] > 0
    assert kinds["", "129", "0xc2", "63"] == report["cnps"] > 0
    assert sum(n for kind, n in kinds.items() if kind[2] == "0x03") == report["ecn_marks"]
    assert icrcs_that_scapy_agrees_with(path) == report["packet_hops"]


def test_a_service_level_is_a_dscp_and_a_filter_knows_hosts_by_name(ibemu):
    chosen = ["--filter", "src == h1 && dst == 198.18.0.2 && dscp == 24 && vl == 3", "--once"]
    words = ["--workload", "pair", "--size", "8K", "--sl", 3, "-w", "e.pcap", *chosen]
    sim(ibemu, "single:hosts=2", *words)
    assert wire.tshark(ibemu.folder / "e.pcap", "udp", "ip.src") == [("198.18.0.1",)] * 2


def test_one_file_holds_both_link_layers_and_one_capture_shows_both(ibemu):
    (ibemu.folder / "t.yaml").write_text(MIXED)
    words = ["t.yaml", "--workload", "pair", "--group-size", 2, "--size", 64]
    assert ibemu.json("sim", *words, "-w", "m.pcapng")["link_layer"] == "mixed"
    sends = wire.tshark(ibemu.folder / "m.pcapng", "infiniband.bth.opcode == 4", "frame.protocols")
    assert sorted(protocols[:3] for (protocols,) in sends) == ["erf", "erf", "eth", "eth"]
    assert "use pcapng" in ibemu("sim", *words, "-w", "m.pcap", status=2).stderr
    ibemu("topo", "convert", "t.yaml", stdout=(ibemu.folder / "again.yaml").open("w"))
    assert ibemu.json("sim", "again.yaml", *words[1:])["link_layer"] == "mixed"


@pytest.mark.parametrize("command", ["check", "cables", "convert --to dot"])
def test_each_link_layer_s_rates_go_by_their_own_names(ibemu, command):
    (ibemu.folder / "t.yaml").write_text(MIXED.replace("100GbE", "400GbE"))
    text = ibemu("topo", *command.split(), "t.yaml", status=int(command == "check")).stdout
    assert "NDR" in text and "400GbE" in text


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--link-layer ethrnet", "did you mean 'ethernet'"),
        ("--pfc off", "add --link-layer ethernet"),
        ("--link-layer ethernet --adaptive", "Ethernet has none"),
        ("--link-layer ethernet --headroom lots", "such as 64K"),
        ("--link-layer ethernet --ecn-min 2M", "above ecn-max"),
        ("--link-layer ethernet --workload in-network-all-reduce", "do not reduce"),
        ("--link-layer ethernet --queue-limit 64K", "only with --pfc off"),
        ("--link-layer ethernet --pfc off --headroom 64K", "only with --pfc on"),
        ("--link-layer ethernet --pfc off --at '1us fault add h2 stall'", "a stall is a pause"),
    ],
)
def test_what_makes_no_sense_says_so(ibemu, words, message):
    workload = [] if "--workload" in words else ["--workload", "pair"]
    assert message in ibemu("sim", *workload, *shlex.split(words), status=2).stderr
