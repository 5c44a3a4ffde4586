"""Real programs, and a guest's Soft-RoCE, across a live Ethernet fat-tree."""

import contextlib
import itertools
from pathlib import Path

import pytest
import wire
from frames import icrcs_that_scapy_agrees_with
from harness import BOOT_TIMEOUT_S, Ibemu, finish
from sessions import compile_c

CHECKED = "send ok\nwrite ok\nread ok\natomics ok\ndatagrams ok\n"

# Each server has a port of its own, since the last one may not have ended yet.
ports = itertools.count(18600)


@pytest.fixture(scope="module")
def fabric(tmp_path_factory):
    with contextlib.closing(Ibemu(tmp_path_factory.mktemp("ethernet"))) as ibemu:
        source = Path(__file__).with_name("exchange.c")
        compile_c(source, ibemu.folder, "-O2", "-lrdmacm", "-libverbs")
        ibemu("up", "--link-layer", "ethernet")
        yield ibemu


@pytest.fixture(scope="module")
def guest(fabric):
    finish(fabric.start("vm", "start", "h5", "--no-kvm"), timeout_s=BOOT_TIMEOUT_S)
    return "h5"


def on(ibemu, host, flags, words):
    return ibemu(*["vm"] * (host == "h5"), "exec", *flags, host, "--", *words).stdout


def run_pair(ibemu, program, client="h1", server="h16"):
    port = next(ports)
    words = [*program.split(), "-p", port]
    is_rping = program.startswith("rping")
    waits = ["--ready", port]
    on(ibemu, server, ["-d", *waits], words + ["-s"] * is_rping)
    return on(ibemu, client, [], words + ["-c", "-a"] * is_rping + [server])


def exchange(ibemu, method, family, client="h1", server="h16"):
    port = next(ports)
    words = ["./exchange", method, family, port]
    on(ibemu, server, ["-d", "--ready", port], words)
    return on(ibemu, client, [], [*words, server + "-ip6" * (family == "ipv6")])


def test_devices_are_ethernet_with_gids_from_the_ip_addresses(fabric):
    info = " ".join(fabric.on("h16", "ibv_devinfo", "-v").stdout.split())
    assert "link_layer: Ethernet" in info and "port_lid: 0 " in info
    assert "GID[ 1]: ::ffff:198.18.0.16, RoCE v2" in info
    assert "GID[ 2]: 2001:2::10, RoCE v2" in info
    status = fabric.json("status")
    assert (status["link_layer"], status["links"][0]["speed"]) == ("ethernet", "400GbE")
    assert fabric.nodes("host")["h1"]["ports"][0]["interface"] == "eth0"


def test_ping_crosses_five_routers(fabric):
    assert "ttl=59" in fabric.ping("h1", "-s", 4172, "-M", "do", "h16").stdout
    assert "ttl=59" in fabric.ping("h1", "h16-ip6").stdout
    assert "ttl=63" in fabric.ping("h1", "-s", 9000, "h2").stdout
    fabric.on("h1", "ping", "-c", 1, "-W", 0.2, "-t", 5, "h16", status=1)
    assert sum(row["drops"].get("ttl-expired", 0) for row in fabric.counters().values()) == 1


@pytest.mark.parametrize(
    "program",
    [
        "ib_write_bw -F -n 50",
        "ib_read_bw -F -n 50 -R",
        "ib_send_lat -F -n 20 -c UD",
        "ib_atomic_lat -F -n 20 -x 2",
        "ibv_rc_pingpong -g 0 -c -n 20",
        "rping -V -C 5 -S 20000",
    ],
)
def test_stock_programs_run_unchanged(fabric, program):
    run_pair(fabric, program)


@pytest.mark.parametrize(("method", "family"), [("cm", "ipv4"), ("cm", "ipv6"), (1, "ipv4")])
def test_every_operation_carries_checked_data(fabric, method, family):
    assert exchange(fabric, method, family) == CHECKED


def test_faults_are_made_up_for(fabric):
    for port, action in [("h1", "drop"), ("h1", "duplicate"), ("h16", "corrupt")]:
        fabric("fault", "add", port, action, "--share", 0.03, "--filter", "rc")
    assert exchange(fabric, "cm", "ipv4") == CHECKED
    assert all(fault["hits"] for fault in fabric.json("fault", "list")["faults"])
    fabric("fault", "clear")
    fabric.await_rest()


def test_routes_follow_links_and_switches(fabric):
    def ways_to_h16():
        (switch,) = fabric.json("routes", "leaf1")["switches"]
        return next(row["group"] for row in switch["routes"] if row["destination"] == "h16")

    assert ways_to_h16() == [3, 4]
    first = fabric.json("trace", "h1", "h16", "--send")["hops"][1]["switch"]
    fabric("node", "kill", first)
    assert len(ways_to_h16()) == 1
    assert fabric.json("trace", "h1", "h16", "--send")["hops"][1]["switch"] != first
    fabric("node", "start", first)
    assert ways_to_h16() == [3, 4]
    fabric("link", "down", "leaf1:3")
    assert ways_to_h16() == [4]
    fabric.ping("h16", "h1")
    fabric("link", "up", "leaf1:3")


@pytest.mark.parametrize(
    "words",
    [
        "sm start h1",
        "routes --verify",
        "capture --path h1 h16 -c 1",
        "inject h1 --hex 0000000000000000",
    ],
)
def test_commands_for_infiniband_say_so(fabric, words):
    assert "Ethernet" in fabric(*words.split(), status=2).stderr


@pytest.mark.parametrize("guest_serves", [False, True])
def test_soft_roce_talks_to_our_adapter(fabric, guest, guest_serves):
    ends = ("h16", guest) if guest_serves else (guest, "h16")
    assert exchange(fabric, "cm", "ipv6", *ends) == CHECKED
    assert exchange(fabric, 1, "ipv4", *ends) == CHECKED
    run_pair(fabric, "ib_write_bw -F -n 20", *ends)


def test_tshark_and_scapy_agree_with_both_of_them(fabric, guest):
    fabric("capture", "h16", "-d", "--lossless", "-w", "e.pcapng")
    run_pair(fabric, "rping -V -C 3 -S 9000", guest, "h16")
    fabric("capture", "--stop")
    path = fabric.folder / "e.pcapng"
    assert wire.tshark(path, "_ws.malformed") == []
    sources = wire.tshark(path, "infiniband.bth", "ip.src", "ip.ttl")
    assert set(sources) == {("198.18.0.5", "59"), ("198.18.0.16", "64")}
    assert icrcs_that_scapy_agrees_with(path) == len(sources)


def test_an_incast_pauses_and_loses_nothing(ibemu):
    words = ["single:hosts=4", "--link-layer", "ethernet", "--pfc-threshold", "64K"]
    ibemu("up", *words, "--slowdown", 2000)
    ibemu("capture", "h1", "-d", "--lossless", "--filter", "flow-control", "-w", "p.pcapng")
    report = ibemu.json("traffic", "incast", "--duration", 0.3)
    ibemu("capture", "--stop")
    assert report["received"] == report["sent"] > 0 == report["corrupt"]
    pauses = wire.tshark(ibemu.folder / "p.pcapng", "macc.cbfc.pause_time.c0 == 65535")
    assert len(pauses) == ibemu.counters()["sw1:1"]["xmit_pauses"] > 0
