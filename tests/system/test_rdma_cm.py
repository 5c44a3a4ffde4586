"""librdmacm's programs and perftest -R, as Debian builds them, between the ends of the fat tree."""

import contextlib
import re
import signal

import pytest
from harness import Ibemu, finish, wait_until
from sessions import as_ordinary_user, crossing, offline
from wire import tshark

RPING_PORT = UDADDY_PORT = 7174
UCMATOSE_PORT = 7471
PERFTEST_PORT = 18515
RPING = ["rping", "-V", "-C", 50, "-S", 4000]
BOTH = ["h1", "h16"]

CONNECT_AND_DIE = f"""
import os, signal
from pyverbs import cm_enums, cmid, qp
peer = cmid.AddrInfo(dst="h16", dst_service="{RPING_PORT}", port_space=cm_enums.RDMA_PS_TCP)
endpoint = cmid.CMID(creator=peer, qp_init_attr=qp.QPInitAttr(cap=qp.QPCap()))
endpoint.connect()
os.kill(os.getpid(), signal.SIGKILL)
"""


@pytest.fixture(scope="module")
def fabric(tmp_path_factory):
    with contextlib.closing(Ibemu(tmp_path_factory.mktemp("cm"))) as ibemu:
        ibemu("up")
        yield ibemu


def listening_ports(ibemu, host):
    listed = ibemu.state.glob(f"*/devices/{host}/rdma_cm_listeners")
    return [int(port) for path in listed for port in path.read_text().split()]


def start_server(ibemu, port, *words, host="h16"):
    """Unlike with `exec -d`, its status and output are the test's to check."""
    wait_until(lambda: port not in listening_ports(ibemu, host))
    server = ibemu.start("exec", host, "--", *words)
    wait_until(lambda: server.poll() is not None or port in listening_ports(ibemu, host))
    return server


def converse(ibemu, port, server_words, client_words, host="h16"):
    """Both must succeed. Returns what the client prints."""
    server = start_server(ibemu, port, *server_words, host=host)
    try:
        client = ibemu.on("h1", *client_words)
        finish(server)
    finally:
        server.kill()
    return client.stdout


def rping(ibemu, listen_address, address, host="h16"):
    server, client = [*RPING, "-s", "-a", listen_address], [*RPING, "-c", "-v", "-a", address]
    assert converse(ibemu, RPING_PORT, server, client, host).count("ping data: rdma-ping-") == 50


@pytest.mark.parametrize(
    "listen_address, address", [("0.0.0.0", "h16"), ("h16", "h16"), ("::", "h16-ip6")]
)
def test_rping_checks_its_data_across_the_fabric(fabric, listen_address, address):
    with crossing(fabric, BOTH, 50 * 4000):
        rping(fabric, listen_address, address)


@pytest.mark.parametrize("address", ["127.0.0.1", "h1"])
def test_rping_within_one_host_crosses_no_switch(fabric, address):
    fabric("counters", "--reset")
    rping(fabric, "0.0.0.0", address, host="h1")
    assert fabric.total("xmit_bytes") < 50 * 4000


@pytest.mark.parametrize("flags", [[], ["-m", "-t", 32, "-a", 16]], ids=["plain", "options"])
def test_ucmatose(fabric, flags):
    words = ["ucmatose", "-c", 20, "-C", 10, "-S", 1000, *flags]
    with crossing(fabric, BOTH, 20 * 10 * 1000):
        assert "return status 0" in converse(fabric, UCMATOSE_PORT, words, [*words, "-s", "h16"])


@pytest.mark.parametrize("port_space", ["0x111", "0x2"], ids=["udp", "ipoib"])
def test_udaddy(fabric, port_space):
    words = ["udaddy", "-c", 4, "-C", 10, "-S", 2000, "-p", port_space]
    with crossing(fabric, BOTH, 4 * 10 * 2000):
        assert "return status 0" in converse(fabric, UDADDY_PORT, words, [*words, "-s", "h16"])


def test_ucmatose_with_gids_for_addresses(fabric):
    def words(host):
        gid = fabric.on(host, "cat", "/sys/class/infiniband/ib0/ports/1/gids/0").stdout.strip()
        return ["ucmatose", "-f", "gid", "-P", "ib", "-S", 1000, "-b", gid]

    server = words("h16")
    with crossing(fabric, BOTH, 10 * 1000):
        converse(fabric, UCMATOSE_PORT, server, [*words("h1"), "-s", server[-1]])


def test_synchronous_endpoints(fabric):
    shown = converse(fabric, UCMATOSE_PORT, ["rdma_server"], ["rdma_client", "-s", "h16"])
    assert "end 0" in shown


def test_mckey_reaches_every_member_with_one_copy_from_the_sender(fabric):
    words = ["stdbuf", "-oL", "mckey", "-m", "239.1.2.3", "-C", 50, "-S", 2000]
    members = [fabric.start("exec", host, "--", *words) for host in ("h8", "h16", "h16")]
    for member in members:
        assert any("joined dgid: ff12:4001:ffff::f01:203" in line for line in member.stdout)
    with crossing(fabric, ["h1"], 50 * 2000):
        fabric.on("h1", *words, "-s", "-o")
        for member in members:
            assert "data transfers complete" in finish(member).stdout
    ports = {host: fabric.json("counters", host)["ports"][0] for host in ("h1", "h2", "h8", "h16")}
    received = {host: port["rcv_bytes"] for host, port in ports.items()}
    assert received["h8"] // (50 * 2000) == received["h16"] // (50 * 2000) == 1
    assert received["h1"] < 2000 * 10 and received["h2"] < 2000


@pytest.mark.parametrize("measure", ["bw", "lat"])
@pytest.mark.parametrize("operation", ["send", "write", "read", "atomic"])
def test_perftest_connects_by_rdma_cm(fabric, operation, measure):
    size = 8 if operation == "atomic" else 4096
    words = [f"ib_{operation}_{measure}", "-R", "-F", "-n", 200]
    words += [] if operation == "atomic" else ["-s", size]
    with crossing(fabric, ["h16" if operation == "read" else "h1"], 200 * size):
        shown = converse(fabric, PERFTEST_PORT, words, [*words, "h16"])
    assert re.search(rf"^ {size} +200 ", shown, re.MULTILINE), shown


def test_perftest_finds_a_datagram_service(fabric):
    words = ["ib_send_lat", "-R", "-F", "-c", "UD", "-n", 200, "-s", 1024]
    with crossing(fabric, BOTH, 200 * 1024):
        converse(fabric, PERFTEST_PORT, words, [*words, "h16"])


def test_perftest_fails_for_an_address_outside_the_fabric_and_sends_nothing(fabric):
    outside = "192.0.2.1"
    assert "unreachable" in fabric.on("h1", "ip", "route", "get", outside, status=2).stderr

    def packets_during_an_attempt():
        fabric("counters", "--reset")
        assert "rdma_resolve_addr" in fabric.on("h1", "ib_write_bw", "-R", outside, status=1).stderr
        return fabric.total("xmit_packets")

    # Hosts send a little of their own accord, such as probes of earlier tests' neighbours.
    wait_until(lambda: packets_during_an_attempt() == 0)


@pytest.mark.parametrize(
    "address, complaint", [("198.18.0.99", "ADDR_ERROR, error -110"), ("h16", "REJECTED, error 8")]
)
def test_an_absent_host_or_server_is_reported(fabric, address, complaint):
    assert complaint in fabric.on("h1", "rping", "-c", "-a", address, "-p", 9, status=255).stderr


def test_a_killed_client_is_disconnected_and_a_killed_server_frees_its_port(fabric):
    server = start_server(fabric, RPING_PORT, "rping", "-s")
    fabric.on("h1", "/usr/bin/python3", "-c", CONNECT_AND_DIE, status=-signal.SIGKILL)
    assert "DISCONNECT EVENT" in server.stderr.readline()
    server.kill()
    rping(fabric, "0.0.0.0", "h16")


def test_tshark_follows_the_conversation_from_arp_to_the_end(pair):
    capture = pair.start_capture("h2", "-w", "cm.pcapng")
    rping(pair, "0.0.0.0", "h2", host="h2")
    pair("down")
    capture.wait()

    path = pair.folder / "cm.pcapng"
    steps = [step for (step,) in tshark(path, "infiniband.mad.mgmtclass == 7", "_ws.col.Info")]
    wanted = ["ConnectRequest", "ConnectReply", "ReadyToUse", "DisconnectRequest"]
    assert list(dict.fromkeys(steps))[:4] == [f"CM: {step}" for step in wanted]
    fields = [f"infiniband.cm.req.{name}" for name in ("ip_cm.sip4", "ip_cm.dip4")]
    assert tshark(path, "infiniband.cm.req", *fields)[0] == ("198.18.0.1", "198.18.0.2")
    assert tshark(path, "arp.opcode == 2", "arp.src.proto_ipv4")[0] == ("198.18.0.2",)
    assert tshark(path, "_ws.malformed") == []


@pytest.mark.parametrize("flags", [[], ["--no-netns"]], ids=["namespaces", "no-netns"])
def test_each_rail_is_reached_by_its_own_addresses(tmp_path, flags):
    with offline(tmp_path) if flags else contextlib.closing(Ibemu(tmp_path)) as ibemu:
        ibemu("up", "leaf-spine:leaves=2,spines=1,hosts=2,rails=2", *flags)
        for address in "h2-ib1", "h2-ib1-ip6":
            ibemu("counters", "--reset")
            rping(ibemu, address, address, host="h2")
            sent = {
                port["name"]: port["xmit_bytes"] for port in ibemu.json("counters", "h2")["ports"]
            }
            assert sent["h2/ib1:1"] > 50 * 4000 > sent["h2/ib0:1"]


def test_rping_runs_for_an_ordinary_user():
    server = f"ibemu exec -d --ready {RPING_PORT} h2 -- rping -s"
    client = "ibemu exec h1 -- rping -c -a h2 -C 3 -V -v"
    shown = as_ordinary_user(f"ibemu run single:hosts=2 -- sh -c '{server} && {client}'")
    assert shown.count("ping data") == 3
