"""Credits, pacing and deadlock, on a live fabric under built-in traffic."""

import json

import pytest

RING = "ring:switches=5"
ROUND_THE_RING = ("traffic", "shift", "--shift", 2)
# Links, and not the CPU, are then the bottleneck.
PACED = ("--slowdown", 1000)


def assert_intact(report):
    assert report["received"] == report["sent"] > 0
    assert report["corrupt"] == report["reordered"] == 0


@pytest.mark.parametrize(
    "pattern, flow_count", [("h1 h16", 1), ("permutation", 16), ("all-to-all", 240), ("shift", 16)]
)
def test_each_pattern_sends_its_count(fat_tree, pattern, flow_count):
    report = fat_tree.json("traffic", *pattern.split(), "--count", 20, "--size", "8K")
    assert_intact(report)
    assert report["sent"] == flow_count * 20 * 2


def test_incast_loses_nothing_and_waits_along_the_tree(ibemu):
    ibemu("up", *PACED)
    assert_intact(ibemu.json("traffic", "incast", "h16", "--count", 400))
    counters = ibemu.counters()
    assert not any(port["xmit_discards"] or port["rcv_errors"] for port in counters.values())
    # The last hop is the root of the tree, and all before it wait.
    for hop in ibemu.json("trace", "h1", "h16")["hops"][:-1]:
        assert counters[f"{hop['switch']}:{hop['out_port']}"]["xmit_wait"] > 0


def test_incast_at_full_speed_loses_nothing(fat_tree):
    assert_intact(fat_tree.json("traffic", "incast", "--size", 64, "--duration", "300ms"))


def test_slowdown_bounds_the_rate(ibemu):
    ibemu("up", "single:hosts=2", "--slowdown", 10000)
    report = ibemu.json("traffic", "h1", "h2", "--count", 1000)
    assert_intact(report)
    # A busy machine can only make it slower. The margin is for the first burst.
    assert 0 < report["gbps"] <= 1.1 * 400 / 10000


def test_a_very_slow_link_still_shows_its_rate(ibemu):
    ibemu("up", "single:hosts=2", "--slowdown", 2000000)
    fields = dict(map(str.split, ibemu("traffic", "h1", "h2", "-c", 5).stdout.splitlines()))
    assert 0 < float(fields["gbps"]) < 0.0005


def test_a_ring_under_minhop_deadlocks_as_verify_foretells(ibemu):
    ibemu("up", RING, "--routing", "minhop", *PACED)
    verdict = ibemu.json("routes", "--verify", status=1)
    assert verdict["unreachable"] == 0
    assert {port.split(":")[0] for port in verdict["credit_loop"]} == set(ibemu.nodes("switch"))
    assert " -> ".join(verdict["credit_loop"]) in ibemu("routes", "--verify", status=1).stdout

    report = ibemu.json(*ROUND_THE_RING, "--count", 2000, status=1)
    assert report["deadlock"] and not report["stalled"]
    assert report["stuck"] == report["sent"] - report["received"] > 0
    assert ibemu.total("xmit_discards") == 0


@pytest.mark.parametrize("words", ["--count 100", "--transport rc --ack-timeout 1"])
def test_a_receiver_that_grants_no_credit_is_a_stall_and_no_deadlock(pair, words):
    pair("fault", "add", "h2", "stall")
    result = pair("traffic", "h1", "h2", "--json", *words.split(), status=1)
    report = json.loads(result.stdout)
    assert (report["stalled"], report["deadlock"]) == (True, False) and report["failure"]
    assert f"stalled: {report['stuck']} packets are stuck" in result.stderr


def test_hoq_life_moves_the_ring_by_discards(ibemu):
    ibemu("up", RING, "--routing", "minhop", "--hoq-life", "10ms", *PACED)
    report = ibemu.json(*ROUND_THE_RING, "--count", 600, status=1)
    assert not report["deadlock"]
    assert report["sent"] == 5 * 600
    assert ibemu.total("xmit_discards") == report["lost"] == report["sent"] - report["received"] > 0


def test_updn_cures_the_ring(ibemu):
    ibemu("up", RING, "--routing", "updn", *PACED)
    assert ibemu.json("routes", "--verify")["credit_loop"] == []
    assert_intact(ibemu.json(*ROUND_THE_RING, "--count", 2000))


def test_a_deadlocked_lane_does_not_block_another(ibemu):
    ibemu("up", RING, "--routing", "minhop", *PACED)
    assert ibemu.json(*ROUND_THE_RING, "--count", 2000, "--sl", 1, status=1)["deadlock"]
    assert_intact(ibemu.json("traffic", "h1", "h3", "--count", 200, "--sl", 0))
    ibemu.ping("h1", "h3")


def test_ftree_falls_back_on_a_ring_and_says_so(ibemu):
    assert "updn" in ibemu("up", RING).stderr
    assert ibemu.json("status")["routing"] == "updn"


def test_a_loop_that_only_paths_to_switches_close_is_a_warning(ibemu):
    ring = "".join(f"  - s{number} -- s{number % 5 + 1}\n" for number in range(1, 6))
    lab = "ibemu: 1\nswitches:\n  s[1-5]: {ports: 4}\nhosts:\n  h[1-3]:\nlinks:\n"
    (ibemu.folder / "lab.yaml").write_text(lab + "  - h[1-3] -- s[1-3]\n" + ring)
    ibemu("up", "lab.yaml", "--routing", "minhop")
    verdict = ibemu.json("routes", "--verify")
    assert verdict["credit_loop"] == [] and len(verdict["management_loop"]) == 5
    assert " -> ".join(verdict["management_loop"]) in ibemu("routes", "--verify").stdout
