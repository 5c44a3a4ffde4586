"""The Linux kernel's Soft-RoCE, in a guest, against ibemu's own adapter in another pod."""

import contextlib

import pytest
from interop import CHECKED, Interop

GUEST, HOST = "h1", "h16"
EITHER_WAY = pytest.mark.parametrize(("client", "server"), [(GUEST, HOST), (HOST, GUEST)])


@pytest.fixture(scope="module")
def booted(tmp_path_factory):
    with contextlib.closing(Interop(tmp_path_factory.mktemp("interop"))) as ibemu:
        ibemu("up")
        ibemu.boot(GUEST)
        yield ibemu


@pytest.fixture
def fabric(booted):
    booted("counters", "--reset")
    yield booted
    booted("fault", "clear")


def drops(ibemu):
    counters = ibemu.json("counters")
    return {name for row in counters["ports"] + counters["guests"] for name in row["drops"]}


@EITHER_WAY
@pytest.mark.parametrize(("method", "family"), [("cm", "ipv4"), ("cm", "ipv6"), (0, "ipv4")])
def test_every_operation_carries_checked_data(fabric, client, server, method, family):
    assert fabric.exchange(client, server, method, family) == CHECKED
    # The program provokes RNR NAKs, and a slow guest may send twice.
    assert drops(fabric) <= {"no-receive", "out-of-sequence", "duplicate"}


@pytest.mark.parametrize(("client", "server", "method"), [(GUEST, HOST, "cm"), (HOST, GUEST, 0)])
def test_lost_and_doubled_packets_are_made_up_for(fabric, client, server, method):
    fabric("fault", "add", GUEST, "drop", "--share", 0.03, "--seed", 1)
    fabric("fault", "add", HOST, "duplicate", "--share", 0.03, "--seed", 2)
    assert fabric.exchange(client, server, method, "ipv4") == CHECKED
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
    assert "invalid data" not in fabric.run_pair(client, server, program)
