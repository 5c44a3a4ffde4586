"""Faults on cables, what captures say of them, and injected packets."""

import json
import re
import resource
import struct

import pytest
from harness import family, finish, wait_until
from verbs_programs import between, read_numbers
from wire import has_right_crcs, packets, tshark

COUNT = 20000
RPING_PORT = 7174


@pytest.mark.parametrize("kind", ["drop", "corrupt"])
def test_a_fault_takes_its_share_and_no_credit(pair, kind):
    pair("fault", "add", "sw1:2", kind, "--share", 0.1, "--seed", 7)
    report = pair.json("traffic", "h1", "h2", "--count", COUNT, status=1)
    (fault,) = pair.json("fault", "clear")["faults"]

    assert (fault["port"], fault["kind"], fault["seed"]) == ("sw1:2", kind, 7)
    assert 0.09 < fault["hits"] / fault["packets"] < 0.11
    assert report["corrupt"] == 0
    assert report["received"] == pytest.approx(COUNT - fault["hits"], abs=10)
    if kind == "corrupt":
        assert pair.total("rcv_errors") == fault["hits"]
    assert pair.json("fault", "list") == {"faults": []}
    assert pair.json("traffic", "h1", "h2", "--count", COUNT)["received"] == COUNT


def test_rc_delivers_every_byte_over_a_cable_with_all_three(pair):
    for kind in "drop", "corrupt", "duplicate":
        pair("fault", "add", "h2", kind, "--share", 0.01)

    # Each round of rping is an RDMA read, a write back and a comparison of every byte.
    rping = ["rping", "-V", "-C", 12, "-S", 60000]
    pair.serve("h2", RPING_PORT, *rping, "-s")
    assert "mismatch" not in pair.on("h1", *rping, "-c", "-a", "h2").stderr
    between(pair, "ib_write_bw", "-F", "-n", 100, server="h2")

    assert all(fault["hits"] for fault in pair.json("fault", "list")["faults"])
    assert read_numbers(pair, "h1", "hw_counters")["sequence_naks_received"] > 0
    assert read_numbers(pair, "h2", "hw_counters")["duplicate_requests"] > 0
    for host in "h1", "h2":
        assert read_numbers(pair, host, "hw_counters")["error_completions"] == 0


def test_a_wrong_fault_is_refused_with_its_reason(pair):
    for words, message in [
        ("add sw1:1 dorp", "did you mean 'drop'"),
        ("add sw1:1", "needs a port, and drop, corrupt, duplicate, delay"),
        ("add sw1:1 delay", "delay needs a time (--by, or delay_s in JSON)"),
        ("add sw1:1 drop --by 1ms", "delay_s in JSON) does not go with drop"),
        ("add sw1:1 stall --nth 1", "'nth' does not go with stall"),
        ("add sw1:1 bit-errors --rate 0.5", "at most 0.01"),
        ("add sw1:1 drop --direction up", "choose in, out or both"),
        ("add sw1:1 drop --filter src==h9", "h9"),
        ("clear --id 9", "no fault has the id 9"),
        ("add sw1 drop", "such as sw1:1"),
        ("add sw1:1 drop --share 0", "more than 0"),
        ("list --share 0.5", "go with fault add"),
    ]:
        assert message in pair("fault", *words.split(), status=2).stderr
    assert pair.json("fault", "list") == {"faults": []}


def test_one_dropped_packet_of_ib_write_bw_shows_its_nak_and_retransmission(pair):
    capture = pair.start_capture("h1", "-w", "a.pcapng", "--lossless", "--filter", "rc")
    pair("fault", "add", "h1", "drop", "--filter", "op == write && dst == h2", "--nth", 40)
    between(pair, "ib_write_bw", "-F", "-n", 10, server="h2")
    capture.terminate()
    finish(capture)

    path, psn = pair.folder / "a.pcapng", "infiniband.bth.psn"
    rows = tshark(path, "infiniband", psn, "frame.comment", "infiniband.aeth.syndrome")
    sequence_nak = "96"
    (lost,) = [row[0] for row in rows if row[1] == "dropped by fault 1"]
    story = [row[1:] for row in rows if row[0] == lost]
    assert story[:3] == [
        ("dropped by fault 1", ""),
        ("", sequence_nak),
        ("retransmission (NAK)", ""),
    ]
    assert [row[0] for row in rows if not row[2]][39] == lost
    assert pair.json("fault", "list")["faults"][0]["hits"] == 1
    pair.await_rest()


def test_bit_errors_have_wrong_vcrcs_and_end_at_the_next_port(pair):
    capture = pair.start_capture("h1", "-w", "a.pcapng", "--lossless")
    pair("fault", "add", "h1", "bit-errors", "--rate", "1e-5", "--direction", "out")
    pair("traffic", "h1", "h2", "--count", 300, status=1)
    (fault,) = pair.json("fault", "clear", "--id", 1)["faults"]
    capture.terminate()
    finish(capture)

    damaged = [p for p in packets(pair.folder / "a.pcapng") if not has_right_crcs(p)]
    assert 0 < fault["hits"] == len(damaged)
    assert pair.counters()["sw1:1"]["rcv_errors"] == pair.total("rcv_errors") == fault["hits"]
    pair.await_rest()


def test_a_delay_holds_packets_that_the_audit_counts(pair):
    pair.ping("h1", "h2")
    pair("fault", "add", "h2", "delay", "--by", "20ms")
    assert float(re.search(r"time=([\d.]+)", pair.ping("h1", "h2").stdout)[1]) >= 40
    pair("fault", "add", "h2", "delay", "--by", "1h", "--filter", "icmp")
    pair.on("h1", "ping", "-c", 1, "-W", 0.1, "h2", status=1)
    wait_until(lambda: pair.json("audit")["packets"] >= 1)
    assert pair.json("audit")["lost_buffers"] == 0
    pair("fault", "clear")
    pair.await_rest()


def test_management_packets_are_struck_only_when_asked_for(pair):
    pair("fault", "add", "h2", "drop")
    pair.on("h2", "smpquery", "-D", "nodedesc", "0,1")
    pair("fault", "add", "h2", "drop", "--filter", "smp", "--direction", "out", "--count", 1)
    # libibmad waits no longer than the device does, so by chance it tries again or gives up.
    pair.on("h2", "sh", "-c", "smpquery -D nodedesc 0,1 || smpquery -D nodedesc 0,1")
    assert pair.json("fault", "clear")["faults"][1]["hits"] == 1
    pair.await_rest()


def test_a_replayed_ping_is_answered_again(pair):
    capture = pair.start_capture("h1", "-w", "a.pcapng", "--filter", "icmp", "-c", 4)
    pair.on("h1", "ping", "-c", 2, "-i", 0.2, "h2")
    finish(capture)

    capture = pair.start_capture("h1", "--json", "--filter", "icmp", "-c", 4)
    report = pair.json("inject", "sw1:1", "a.pcapng", "--filter", "src == h1", "--timing")
    lines = [json.loads(line) for line in finish(capture).stdout.splitlines()]
    assert (report["packets"], report["to"]) == (2, "sw1:1")
    assert sorted((line["src"], line.get("comment")) for line in lines) == [
        *2 * [("h1", "injected")],
        *2 * [("h2", None)],
    ]


def drops_at(ibemu, port):
    return ibemu.json("counters", port)["ports"][0]["drops"]


def send_to(lid, payload_size):
    """The headers and payload of an RC send, to a queue pair that is not there."""
    return struct.pack(">HHHHHHII", 2, lid, 0, 1, 0x0400, 0xFFFF, 0x77, 0) + bytes(payload_size)


def test_hand_made_bytes_are_checked_and_wait_for_credit(pair):
    lid = pair.nodes("host")["h2"]["ports"][0]["lid"]
    pair("inject", "sw1:1", "--hex", send_to(lid, 10).hex())
    pair("inject", "sw1:1", "--hex", send_to(lid, 3).hex(), "--add-crcs")
    pair.await_rest()
    assert drops_at(pair, "sw1:1") == {"bad-vcrc": 1}
    assert drops_at(pair, "h2") == {"no-qp": 1}

    pair("fault", "add", "h2", "stall", "--vl", 0)
    words = ["inject", "h2", "--add-crcs", *40 * ["--hex", send_to(lid, 4096).hex()]]
    assert "9 of 40 packets were not sent" in pair(*words, "--timeout", "1s", status=1).stderr
    pair("fault", "clear")
    pair.await_rest()
    assert drops_at(pair, "h2") == {"no-qp": 41}


def test_unfit_input_is_refused_and_nothing_is_sent(pair):
    pair("sim", "single", "--workload", "shift", "--size", "8K", "-w", "a.pcap", "--snaplen", 64)
    whole = (pair.folder / "a.pcap").read_bytes()
    (pair.folder / "cut.pcap").write_bytes(whole[:-5])
    (pair.folder / "ethernet.pcap").write_bytes(whole[:20] + struct.pack("I", 1))
    (pair.folder / "text").write_text("no capture at all")
    for words, message in [
        ("", "either a capture file or --hex"),
        ("missing", "cannot read missing"),
        ("text", "text is no pcap or pcapng file"),
        ("ethernet.pcap", "holds Ethernet, not InfiniBand"),
        ("a.pcap", "--mend fills in zeros"),
        ("cut.pcap --mend", "cut.pcap is damaged at packet"),
        ("a.pcap --filter arp", "no InfiniBand packet that passes the filter"),
        ("--hex 00g2", "at character 3"),
        ("--hex 0002", "it has 2 bytes"),
        ("--hex 9002000100000000", "VL 9"),
    ]:
        assert message in pair("inject", "h2", *words.split(), status=2).stderr
    assert drops_at(pair, "h2") == {}


def limit_file_size():
    resource.setrlimit(resource.RLIMIT_FSIZE, (100_001, 100_001))


def test_a_simulated_capture_that_outgrows_its_room_is_readable(ibemu):
    words = ["sim", "single", "--workload", "shift", "-w", "a.pcapng"]
    message = ibemu(*words, status=1, preexec_fn=limit_file_size).stderr
    count = int(re.search(r"cannot write a.pcapng after (\d+) packets.*make room", message)[1])
    assert 0 < count == len(tshark(ibemu.folder / "a.pcapng", "infiniband"))


def test_a_live_capture_that_outgrows_its_room_is_readable(pair):
    supervisor = pair.json("status")["supervisor_pid"]
    before = set(family(supervisor))
    capture = pair.start_capture("h1", "-w", "a.pcapng")
    (recorder,) = set(family(supervisor)) - before
    resource.prlimit(recorder, resource.RLIMIT_FSIZE, (100_001, 100_001))
    pair("traffic", "h1", "h2", "--count", 200)

    message = finish(capture, status=1).stderr
    count = int(re.search(r"cannot write .*a.pcapng after (\d+) packets.*make room", message)[1])
    assert 0 < count == len(tshark(pair.folder / "a.pcapng", "infiniband"))
    pair.ping("h1", "h2")


def test_sim_takes_the_same_faults_and_marks_them(ibemu):
    fault = "0 fault add h1 drop --filter 'op == send && dst == h2' --nth 3"
    words = ["single", "--workload", "shift", "--size", "64K", "--check", "-w", "a.pcapng"]
    report = ibemu.json("sim", *words, "--at", fault)
    comments = [
        row[0] for row in tshark(ibemu.folder / "a.pcapng", "frame.comment", "frame.comment")
    ]
    assert report["faults"][0]["hits"] == 1
    assert comments[0] == "dropped by fault 1"
    assert set(comments[1:]) == {"retransmission (NAK)"}


@pytest.mark.parametrize(
    "changes",
    [
        ["0 fault add h2 delay --by 10us"],
        ["0 fault add h2 stall", "60us fault clear --id 1"],
        ["0 fault add h2 bit-errors --rate 1e-6"],
        ["0 link set h2 --width 1X"],
        ["5us link flap h2 --down 10us --up 1ms --count 1"],
        ["0 fault add leaf1:2 duplicate", "5us node kill leaf1", "10us node start leaf1"],
        ["5us node kill h1", "10us node start h1"],
    ],
    ids=lambda changes: changes[-1],
)
def test_a_simulated_run_survives_a_change_and_is_slower_for_it(ibemu, changes):
    words = ["leaf-spine:leaves=2,spines=1,hosts=2", "--workload", "shift", "--ack-timeout", 9]
    report = ibemu.json("sim", *words, "--check", *[w for at in changes for w in ("--at", at)])
    assert report["time_us"] > 1.2 * ibemu.json("sim", *words)["time_us"]
