"""The Linux kernel's Soft-RoCE, in a guest, against ibemu's own adapter in another pod."""

import contextlib
import itertools
from pathlib import Path

import pytest
from harness import BOOT_TIMEOUT_S, Ibemu, finish
from sessions import compile_c

GUEST, HOST = "h1", "h16"
EITHER_WAY = pytest.mark.parametrize(("client", "server"), [(GUEST, HOST), (HOST, GUEST)])
CHECKED = "send ok\nwrite ok\nread ok\natomics ok\ndatagrams ok\n"

# Each server has a port of its own, since the last one may not have ended yet.
ports = itertools.count(18600)


@pytest.fixture(scope="module")
def booted(tmp_path_factory):
    with contextlib.closing(Ibemu(tmp_path_factory.mktemp("interop"))) as ibemu:
        source = Path(__file__).with_name("exchange.c")
        compile_c(source, ibemu.folder, "-O2", "-lrdmacm", "-libverbs")
        ibemu("up")
        finish(ibemu.start("vm", "start", GUEST, "--no-kvm"), timeout_s=BOOT_TIMEOUT_S)
        yield ibemu


@pytest.fixture
def fabric(booted):
    booted("counters", "--reset")
    yield booted
    booted("fault", "clear")


def on(ibemu, host, flags, words):
    return ibemu(*["vm"] * (host == GUEST), "exec", *flags, host, "--", *words).stdout


def exchange(ibemu, client, server, method, family):
    port = next(ports)
    words = ["./exchange", method, family, port]
    on(ibemu, server, ["-d", "--ready", port], words)
    return on(ibemu, client, [], [*words, server + "-ip6" * (family == "ipv6")])


def drops(ibemu):
    counters = ibemu.json("counters")
    return {name for row in counters["ports"] + counters["guests"] for name in row["drops"]}


@EITHER_WAY
@pytest.mark.parametrize(("method", "family"), [("cm", "ipv4"), ("cm", "ipv6"), (0, "ipv4")])
def test_every_operation_carries_checked_data(fabric, client, server, method, family):
    assert exchange(fabric, client, server, method, family) == CHECKED
    # The program provokes RNR NAKs, and a slow guest may send twice.
    assert drops(fabric) <= {"no-receive", "out-of-sequence", "duplicate"}


@pytest.mark.parametrize(("client", "server", "method"), [(GUEST, HOST, "cm"), (HOST, GUEST, 0)])
def test_lost_and_doubled_packets_are_made_up_for(fabric, client, server, method):
    fabric("fault", "add", GUEST, "drop", "--share", 0.03, "--seed", 1)
    fabric("fault", "add", HOST, "duplicate", "--share", 0.03, "--seed", 2)
    assert exchange(fabric, client, server, method, "ipv4") == CHECKED
    assert [fault["hits"] > 0 for fault in fabric.json("fault", "list")["faults"]] == [True, True]


@EITHER_WAY
@pytest.mark.parametrize(
    "program",
    [
        "ibv_rc_pingpong -g 0 -c -e -n 20",
        "ibv_ud_pingpong -g 0 -c -e -n 20",
        "ib_write_bw -x 0 -F -n 20",
        "rping -V -C 5 -S 20000",
    ],
)
def test_stock_programs_pass(fabric, client, server, program):
    port = next(ports)
    words = [*program.split(), "-p", port]
    is_rping = words[0] == "rping"
    on(fabric, server, ["-d", "--ready", port], [*words, *["-s"] * is_rping])
    assert "invalid data" not in on(fabric, client, [], [*words, *["-c", "-a"] * is_rping, server])
