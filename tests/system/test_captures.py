"""Captures, judged by tshark and by CRCs computed here."""

import json
import os
import signal
import subprocess

import pytest
from harness import TIMEOUT_S, finish, peer, wait_until
from peer import PORT
from wire import has_grh, has_right_crcs, packets, tshark

# From real adapters: an RC acknowledgement, and an ARP request with a GRH.
REAL_PACKETS = [
    "00020004000700011140ffff0087040800d40a551f000001a80355503081",
    "0003c000002100046000000000541b00fe800000000000000002c9020024f636ff12401bffff000000000000ffff"
    "ffff6440ffff00ffffff000020af00000b1b0000040508060000002008001404000180000405fe80000000000000"
    "0002c9020024f6360a00012200000000000000000000000000000000000000000a00003abd6bd6a88883",
]


@pytest.mark.parametrize("packet", map(bytes.fromhex, REAL_PACKETS), ids=["local", "global"])
def test_the_crc_check_agrees_with_real_hardware(packet):
    assert has_right_crcs(packet)
    assert not has_right_crcs(packet[:-8] + b"\xee" + packet[-7:])


@pytest.mark.parametrize("name", ["all.pcapng", "all.pcap"])
def test_bring_up_arp_ping_and_tcp_decode_with_right_crcs(ibemu, name):
    ibemu("up", "--capture", name)
    ibemu.ping("h1", "h16")
    ibemu.serve("h16", PORT, *peer("receive_file"))
    ibemu.on("h1", *peer("send_file", "h16", 1))
    ibemu("down")

    path = ibemu.folder / name
    assert path.read_bytes().startswith(b"\n\r\r\n") == name.endswith("pcapng")
    assert tshark(path, "_ws.malformed || !infiniband || frame.time_delta < 0") == []
    fields = ["infiniband.mad.mgmtclass", "arp.hw.size", "icmp.type", "tcp.dstport"]
    classes, arp_sizes, icmp_types, ports = map(set, zip(*tshark(path, "frame", *fields)))
    assert {"0x81", "0x03"} <= classes
    assert arp_sizes == {"", "20"}
    assert {"0", "8"} <= icmp_types
    assert str(PORT) in ports

    captured = list(packets(path))
    assert {has_grh(packet) for packet in captured} == {False, True}
    assert all(map(has_right_crcs, captured))


def test_a_path_shows_a_packet_on_each_link_in_order(fat_tree):
    fat_tree("capture", "--path", "h1", "h16", "-d", "-w", "path.pcapng")
    fat_tree.ping("h1", "h16")
    assert fat_tree.json("capture", "--stop")["lost"] == 0
    hops = fat_tree.json("trace", "h1", "h16")["hops"]
    links = ["h1/ib0:1 > leaf1:1"] + [f"{h['switch']}:{h['out_port']} > {h['next']}" for h in hops]
    seen = tshark(fat_tree.folder / "path.pcapng", "icmp.type == 8", "frame.interface_name")
    assert [link for (link,) in seen] == links


def test_stop_reports_once_on_a_capture_that_reached_its_count(pair):
    pair("capture", "h1", "--filter", "icmp", "-c", 2, "-d", "-w", "two.pcapng")
    pair.ping("h1", "h2")
    wait_until(lambda: "two.pcapng" in pair("logs").stdout)
    assert pair.json("capture", "--stop")["packets"] == 2
    assert pair.json("capture", "--stop")["packets"] == 0


def test_once_keeps_one_copy(fat_tree):
    fat_tree("capture", "--all", "--once", "--filter", "icmp", "-d", "-w", "once.pcapng")
    fat_tree.ping("h1", "h16")
    fat_tree("capture", "--stop")
    assert tshark(fat_tree.folder / "once.pcapng", "frame", "icmp.type") == [("8",), ("0",)]


def test_link_packets_and_snaplen_decode(pair):
    pair("capture", "h1", "--link-packets", "-d", "-w", "credits.pcapng")
    pair("capture", "h1", "--snaplen", 64, "-d", "-w", "short.pcapng")
    pair("traffic", "h1", "h2", "--count", 100)
    pair("capture", "--stop")
    assert tshark(pair.folder / "credits.pcapng", "infiniband_link")
    assert not tshark(pair.folder / "credits.pcapng", "_ws.malformed")
    assert max(map(len, packets(pair.folder / "short.pcapng"))) == 64


def test_without_a_file_it_prints_lines_until_its_count(pair):
    text = pair.start_capture("h2", "-c", 2, "--filter", "icmp")
    lines = pair.start_capture("h2", "-c", 1, "--filter", "icmp && src == h2", "--json")
    pair.ping("h1", "h2")
    request, reply = finish(text).stdout.splitlines()
    assert "h1 > h2" in request and "echo request" in request and "echo reply" in reply
    assert json.loads(finish(lines).stdout)["dst"] == "h1"


def test_a_duration_ends_a_capture_of_nothing(pair):
    totals = pair.json(
        "capture", "h1", "--filter", "tcp", "--duration", "10ms", "-w", "none.pcapng"
    )
    assert totals["packets"] == 0
    assert tshark(pair.folder / "none.pcapng", "frame") == []


def test_ctrl_c_completes_the_file(pair):
    capture = pair.start_capture("h1", "--filter", "icmp", "-w", "cut.pcapng")
    pair.ping("h1", "h2")
    capture.send_signal(signal.SIGINT)
    assert "2 packets captured" in finish(capture).stderr
    assert len(tshark(pair.folder / "cut.pcapng", "icmp")) == 2


def test_tshark_reads_from_a_pipe(pair):
    capture = pair.start_capture("h1", "--filter", "icmp", "-c", 2, "-w", "-")
    pair.ping("h1", "h2")
    command = ["tshark", "-n", "-r", "-"]
    shown = subprocess.check_output(command, stdin=capture.stdout, text=True, timeout=TIMEOUT_S)
    assert shown.count("Echo (ping)") == 2
    finish(capture)


def test_a_reader_that_leaves_ends_the_capture_quietly(pair):
    reading, writing = os.pipe()
    capture = pair.start_capture("h1", stdout=writing)
    os.close(writing)
    os.close(reading)
    pair.ping("h1", "h2")
    finish(capture)
    pair.ping("h2", "h1")


@pytest.mark.parametrize("line", ["capture h1 -w -", "capture --all --follow", "events", "logs -f"])
def test_a_command_that_has_nothing_to_write_still_sees_its_reader_leave(pair, line):
    command = pair.start(*line.split())
    starts_on_stderr = line in ("events", "capture --all --follow")
    assert command.stderr.readline() if starts_on_stderr else command.stdout.buffer.read(1)
    command.stdout.close()
    assert command.wait(TIMEOUT_S) == 0


def start_bulk_capture(ibemu, *flags):
    bulk = ("--filter", "len > 4096", "-w", "-")
    return ibemu.start_capture("h1", *bulk, *flags, text=False)


def stop_and_read(ibemu, capture):
    stop = ibemu.start("capture", "--stop", "--json")
    (ibemu.folder / "read.pcapng").write_bytes(finish(capture).stdout)
    return json.loads(finish(stop).stdout), len(list(packets(ibemu.folder / "read.pcapng")))


def test_a_slow_reader_loses_records_and_stalls_nothing(pair):
    capture = start_bulk_capture(pair)
    assert pair.json("traffic", "h1", "h2", "--count", 50000)["received"] == 50000
    totals, written = stop_and_read(pair, capture)
    assert totals["packets"] == written < 50000 <= written + totals["lost"]


def test_a_lossless_capture_holds_the_fabric_back_instead(pair):
    capture = start_bulk_capture(pair, "--lossless", "-c", 20000)
    traffic = pair.start("traffic", "h1", "h2", "--count", 20000)
    result = finish(capture)
    finish(traffic)
    assert b"20000 packets captured, 0 lost" in result.stderr


@pytest.mark.parametrize(
    "mistake", [["h1", "--filter", "scr == h1"], ["h9"], ["h1", "-c", "0"], ["--path", "h1"]]
)
def test_a_mistake_leaves_the_file_alone(pair, mistake):
    (pair.folder / "old.pcapng").write_text("precious")
    pair("capture", *mistake, "-w", "old.pcapng", status=2)
    assert (pair.folder / "old.pcapng").read_text() == "precious"


def test_a_refused_up_leaves_its_capture_file_alone(pair):
    (pair.folder / "old.pcapng").write_text("precious")
    assert "already running" in pair("up", "--capture", "old.pcapng", status=1).stderr
    assert (pair.folder / "old.pcapng").read_text() == "precious"


def test_binary_never_goes_to_a_terminal(pair):
    master, terminal = os.openpty()
    assert "terminal" in pair("capture", "h1", "-w", "-", stdout=terminal, status=2).stderr
    os.close(terminal)
    os.close(master)


def test_a_full_disk_is_an_error_and_the_fabric_lives(pair):
    assert "No space" in pair("capture", "h1", "-w", "/dev/full", status=1).stderr
    pair.ping("h1", "h2")


def test_a_file_has_one_capture_at_a_time(pair):
    file = pair.folder / "a.pcapng"
    pair("capture", "h1", "-d", "-w", file)
    (pair.folder / "link").symlink_to(file)
    pair("traffic", "h1", "h2", "-c", 5)
    written = wait_until(file.read_bytes)
    for line in "capture h2 -d -w a.pcapng", "capture h2 -w link", "sim --workload pair -w link":
        assert "another capture is writing" in pair(*line.split(), status=2).stderr
    for _ in range(2):
        pair("capture", "h1", "-d", "-w", "/dev/null")
    pair("capture", "--stop")
    whole = file.read_bytes()
    assert whole.startswith(written)
    pair("capture", "h1", "-w", file, "--duration", "1ms", "--filter", "rc")
    assert file.stat().st_size < len(whole)
