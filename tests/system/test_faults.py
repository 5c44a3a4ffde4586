"""Cables that drop, corrupt and duplicate packets."""

import pytest
from test_verbs import between, read_numbers

COUNT = 20000
RPING_PORT = 7174


@pytest.mark.parametrize("action", ["drop", "corrupt"])
def test_a_fault_takes_its_share_and_no_credit(pair, action):
    pair("fault", "add", "sw1:2", action, "--share", 0.1, "--seed", 7)
    report = pair.json("traffic", "h1", "h2", "--count", COUNT, status=1)
    (fault,) = pair.json("fault", "clear")["faults"]

    assert (fault["port"], fault["action"], fault["seed"]) == ("sw1:2", action, 7)
    assert 0.09 < fault["hits"] / fault["packets"] < 0.11
    assert report["corrupt"] == 0
    assert report["received"] == pytest.approx(COUNT - fault["hits"], abs=10)
    if action == "corrupt":
        assert pair.total("rcv_errors") == fault["hits"]
    assert pair.json("fault", "list") == {"faults": []}
    assert pair.json("traffic", "h1", "h2", "--count", COUNT)["received"] == COUNT


def test_rc_delivers_every_byte_over_a_cable_with_all_three(pair):
    for action in "drop", "corrupt", "duplicate":
        pair("fault", "add", "h2", action, "--share", 0.01)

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
        ("add sw1:1", "needs a port, and drop, corrupt or duplicate"),
        ("add sw1 drop", "such as sw1:1"),
        ("add sw1:1 drop --share 0", "more than 0"),
        ("list --share 0.5", "go with fault add"),
    ]:
        assert message in pair("fault", *words.split(), status=2).stderr
    assert pair.json("fault", "list") == {"faults": []}
