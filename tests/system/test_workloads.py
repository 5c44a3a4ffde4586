"""Workloads over RC on a live fabric."""

import signal

import pytest
from harness import finish, wait_until

RAILS = "leaf-spine:leaves=4,spines=2,hosts=3,rails=2"
ALIKE = ("workload", "ranks", "groups", "size", "flows", "bytes", "messages", "rank_sent_bytes")
WORKLOADS = (
    "ring-all-reduce tree-all-reduce halving-doubling-all-reduce all-gather all-to-all "
    "permutation bisection incast shift pair"
).split()


def assert_exact(report):
    assert report["checked"] and report["bytes"] > 0
    assert report["corrupt"] == report["failed_flows"] == report["unfinished_flows"] == 0


@pytest.mark.parametrize("packing", [(), ("--pack", 4)])
def test_every_workload_is_exact_and_sends_what_it_does_in_sim(ibemu, packing):
    ibemu("up", RAILS, *packing)
    for workload in WORKLOADS:
        live = ibemu.json("traffic", workload, "--transport", "rc", "--size", 100004)
        simulated = ibemu.json("sim", RAILS, "--workload", workload, "--size", 100004)
        assert_exact(live)
        assert {key: live[key] for key in ALIKE} == {key: simulated[key] for key in ALIKE}


def test_hosts_pods_rails_and_groups_choose_who_sends(ibemu):
    def flows(*words):
        report = ibemu.json("traffic", *words, "--size", "16K", "--details")
        assert_exact(report)
        return [f"{flow['src']}>{flow['dst']}" for flow in report["flow_list"]]

    ibemu("up", RAILS)
    assert flows("incast", "h5", "--hosts", "pod:2,rail:1") == ["h4/ib1>h5/ib1", "h6/ib1>h5/ib1"]
    assert flows("all-reduce", "--hosts", "h1,h6", "--groups", 2) == [
        "h1/ib0>h6/ib0",
        "h1/ib1>h6/ib1",
        "h6/ib0>h1/ib0",
        "h6/ib1>h1/ib1",
    ]
    assert flows("h2/ib1", "h3") == ["h2/ib1>h3/ib0"]
    datagrams = ibemu.json("traffic", "all-to-all", "--hosts", "leaf1", "--count", 5)
    assert (datagrams["flows"], datagrams["received"]) == (6, 30)


def test_a_file_of_flows_runs_from_its_start_times(pair):
    (pair.folder / "flows.csv").write_text("src,dst,size,start\nh1,h2,1M\nh2,h1,5,50ms\n")
    first, second = pair.json("traffic", "--flows", "flows.csv", "--details")["flow_list"]
    assert (first["bytes"], second["bytes"]) == (1 << 20, 5)
    assert 50000 <= second["start_us"] < second["end_us"]

    (pair.folder / "flows.csv").write_text("h1 h2 1M\nh1 h3 1M\n")
    assert "flows.csv:2: " in pair("traffic", "--flows", "flows.csv", status=2).stderr


def test_a_collective_is_exact_on_a_lossy_link_and_fails_on_a_dead_one(pair):
    pair("fault", "add", "h1", "drop", "--share", 0.03, "--seed", 1)
    report = pair.json("traffic", "all-reduce", "--ack-timeout", 1)
    assert_exact(report)
    assert report["retries"] > 0 and report["lost"] > 0

    pair("fault", "add", "h1", "drop", "--share", 1)
    failed = pair("traffic", "all-reduce", "--size", "8K", "--ack-timeout", 1, status=1)
    assert "such as h1/ib0 to h2/ib0: retry exceeded" in failed.stderr


def test_an_interrupted_workload_leaves_the_fabric_usable(pair):
    endless = pair.start("traffic", "shift", "--transport", "rc", "--size", "1G", "-c", 1000)
    wait_until(lambda: pair.total("xmit_packets") > 10000)
    endless.send_signal(signal.SIGINT)
    finish(endless, -signal.SIGINT)
    wait_until(lambda: pair.total("xmit_packets") == pair.total("xmit_packets"))
    assert_exact(pair.json("traffic", "all-gather"))


@pytest.mark.parametrize(
    "words, complaint",
    [
        ("all-reduce --duration 1s", "not --duration"),
        ("all-reduce --transport ud", "all-reduce needs RC"),
        ("shift --transport uc", "takes ud or rc"),
        ("all-gather h1", "choose its hosts with --hosts"),
        ("h1 h2 --hosts h1", "not both"),
        ("--flows missing.txt", "missing.txt: cannot read it"),
        ("al-gather", "did you mean 'all-gather'"),
    ],
)
def test_a_wrong_call_is_refused_before_any_fabric_is_needed(ibemu, words, complaint):
    assert complaint in ibemu("traffic", *words.split(), status=2).stderr
