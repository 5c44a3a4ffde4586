"""`ibemu sim`, as a user runs it."""

import html.parser
import json
import os
import pty
import re
import select
import signal

import pytest
import wire
from harness import SOURCE_DIR, TIMEOUT_S, finish

# 400 Gb/s, less 26 bytes of headers and CRCs for each 4,096.
GOODPUT_GBPS = 400 * 4096 / 4122
# h1 and h2, on leaf1, send through its two uplinks.
ACROSS = ["--workload", "shift", "--shift", 8, "--ack-timeout", 4]
DEADLOCK = ["ring:switches=5", "--routing", "minhop", "--workload", "shift", "--shift", 2]
ENDLESS = ["--workload", "permutation", "--size", "100G"]


def sim(ibemu, *words, **options):
    return ibemu.json("sim", *words, **options)


def items(ibemu, *words, status=0):
    report = sim(ibemu, *words, "--acceptance", status=status)
    assert report["passed"] == (status == 0)
    return {item["id"]: item for item in report["items"]}


def failed(checklist):
    return {name for name, item in checklist.items() if not item["passed"]}


def test_the_size_of_a_file_of_flows_is_what_the_average_source_sends(ibemu):
    (ibemu.folder / "flows").write_text("h1 h2 8K\nh1 h3 4K\nh2 h3 4K\n")
    report = sim(ibemu, "single:hosts=3", "--flows", "flows", "--html", "page")
    assert report["size"] == 8192
    assert report["algbw_gbps"] == pytest.approx(8 * 8192 / report["time_us"] / 1000)
    assert "KiB from the average source" in (ibemu.folder / "page").read_text()


def test_report_has_the_agreed_keys_and_the_bandwidths_of_nccl_tests(ibemu):
    report = sim(ibemu, "--workload", "ring-all-reduce", "--size", "4M", "--check")
    assert (report["drops"], report["deadlock"], report["corrupt"]) == (0, False, 0)
    assert report["packets"] == 16 * 2 * 15 * 64
    assert report["algbw_gbps"] == pytest.approx(8 * 4 * 2**20 / report["time_us"] / 1000)
    assert report["busbw_gbps"] == pytest.approx(report["algbw_gbps"] * 2 * 15 / 16)
    assert report["busbw_gbps"] == pytest.approx(GOODPUT_GBPS, rel=0.02)
    assert report["bring_up_us"] > 0


def test_incast_is_hottest_at_the_receiver_and_stalls_upstream(ibemu):
    report = sim(ibemu, "single:hosts=5", "--workload", "incast", "--details")
    hottest = report["hottest_links"][0]
    assert (hottest["from"], hottest["to"]) == ("sw1:5", "h5/ib0:1")
    assert hottest["busy"] > 0.98
    assert {link["to"] for link in report["stalled_links"]} == {f"sw1:{n}" for n in range(1, 5)}
    assert report["stalled_links"][0]["stalled"] == pytest.approx(0.65, abs=0.05)
    assert len(report["flow_list"]) == 4 and len(report["link_list"]) == 10

    # The area under the plot is what the ranks received.
    timeline = report["plots"]["timeline"]
    starts = [0] + [sample["time_us"] for sample in timeline]
    bits = sum(5000 * s["gbps"] * (s["time_us"] - start) for s, start in zip(timeline, starts))
    assert bits / 8 == pytest.approx(4 * 2**20 * 4120 / 4096, rel=0.001)


def test_managers_are_at_rest_when_the_workload_starts(ibemu):
    assert sim(ibemu, "h100-10k:mini", "--workload", "shift")["events"] == []


def test_switch_latency_and_cable_length_add_up_along_the_path(ibemu):
    def time_us(*words):
        return sim(ibemu, "chain:switches=5", "--workload", "pair", "--size", 64, *words)["time_us"]

    assert time_us("--switch-latency", "300ns") - time_us() == pytest.approx(5 * 0.2)
    assert time_us("--cable-length", 102) - time_us() == pytest.approx(6 * 0.5)


def test_same_seed_gives_the_same_bytes(ibemu):
    def run(seed):
        words = ["--workload", "permutation", "--size", "32K", "--seed", seed, "--ack-timeout", 4]
        words += ["--at", "0 fault add h1 drop --share 0.2", "-w", "a.pcapng", "--html", "a.html"]
        report = ibemu("sim", "--json", "--details", *words).stdout
        return [report] + [(ibemu.folder / name).read_bytes() for name in ("a.pcapng", "a.html")]

    first = run(1)
    assert run(1) == first
    assert all(other != part for other, part in zip(run(2), first))


def test_tshark_decodes_a_capture_of_hollow_packets(ibemu):
    words = ["--workload", "all-reduce", "--size", "256K", "--link", "h1", "--link", "spine1:3"]
    ibemu("sim", *words, "-w", "a.pcapng")
    path = ibemu.folder / "a.pcapng"
    rows = wire.tshark(path, "infiniband.bth && !_ws.malformed", "frame.time_epoch")
    packets = list(wire.packets(path))
    assert len(rows) == len(packets) > 240
    assert rows == sorted(rows)
    assert all(wire.has_right_crcs(packet) for packet in packets[::7])


def test_filter_once_and_limit_choose_the_packets(ibemu):
    def count(*words):
        pair = ["--workload", "pair", "--hosts", "h1,h16", "--size", "40K"]
        ibemu("sim", *pair, "-w", "a.pcap", "--filter", "src == h1", *words)
        return len(list(wire.packets(ibemu.folder / "a.pcap")))

    assert count() == 10 * 6
    assert count("--once") == 10
    assert count("--once", "--link", "leaf8") == 10
    assert count("--packets", 7) == 7


def test_print_shows_packets_by_name_in_place_of_the_report(ibemu):
    words = ["sim", "single", "--workload", "pair", "--size", 64, "--print"]
    lines = ibemu(*words, "--link", "h1").stdout.splitlines()
    assert len(lines) == 2
    assert lines[0].startswith("0.000000000 [h1/ib0:1 > sw1:1] h1 > h2 vl 0 len 90: RC ")
    assert "[sw1:1 > h1/ib0:1] h2 > h1 " in lines[1]
    assert "give --print or --json" in ibemu(*words, "--json", status=2).stderr


def test_capture_from_the_first_packet_shows_the_bring_up(ibemu):
    ibemu("sim", "single", "--workload", "pair", "--size", 64, "--capture", "a.pcapng")
    linear_forwarding_table_set = "infiniband.mad.attributeid == 0x19 && infiniband.mad.method == 2"
    assert wire.tshark(ibemu.folder / "a.pcapng", linear_forwarding_table_set)


@pytest.mark.parametrize("words", [[], ["--ack-timeout", 1]])
def test_deadlock_is_reported_with_its_credit_loop(ibemu, words):
    result = ibemu("sim", "--json", *DEADLOCK, *words, status=1)
    report = json.loads(result.stdout)
    assert report["deadlock"] and report["busbw_gbps"] == 0
    assert sorted(report["credit_loop"]) == [f"sw{n}:2" for n in range(1, 6)]
    assert "deadlock" in result.stderr


def test_lifetimes_long_cables_and_timeouts_are_no_deadlock(ibemu):
    report = sim(ibemu, *DEADLOCK, "--size", "512K", "--hoq-life", "1ms")
    assert "hoq-expired" in {drop["name"] for drop in report["drops_by_name"]}
    assert (
        sim(ibemu, "--workload", "incast", "--size", "256K", "--cable-length", 10000)["drops"] == 0
    )


@pytest.mark.parametrize("change", ["link down leaf1:3", "node kill spine1"])
def test_manager_routes_round_a_failure(ibemu, change):
    report = sim(ibemu, *ACROSS, "--check", "--details", "--at", f"5us {change}")
    failure, sweep = report["events"][0], report["events"][-1]
    assert (failure["time_us"], failure["text"]) == (5, change)
    assert sweep["text"].startswith("subnet up") and sweep["time_us"] < report["time_us"]
    assert report["drops"] == sum(drop["packets"] for drop in report["drops_by_name"]) > 0
    sent = {link["from"]: link["bytes"] for link in report["link_list"]}
    assert sent["leaf1:3"] < 5 * 50_000 and sent["leaf1:3"] + sent["leaf1:4"] > 2 * 2**20


def test_link_that_comes_back_is_used_again(ibemu):
    changes = ["--at", "100us link up h2", "--at", "5us link down h2"]
    report = sim(ibemu, "single", "--workload", "pair", "--check", "--ack-timeout", 4, *changes)
    assert report["retries"] > 0 and report["time_us"] > 100


def test_standby_takes_over_from_a_killed_master(ibemu):
    words = ["--hosts", "h3,h16", "--workload", "pair", "--standby", "h2", "--ack-timeout", 17]
    changes = ["0 node kill h1", "0 link down leaf2:3", "0 link down leaf8:4"]
    report = sim(ibemu, *words, *[word for at in changes for word in ("--at", at)])
    assert report["events"][-1]["node"] == "h2/ib0" and report["retries"] > 0


def test_dead_receiver_fails_its_flow_and_never_hangs(ibemu):
    result = ibemu("sim", "--workload", "all-reduce", "--at", "1us node kill h7", status=1)
    assert "retry exceeded" in result.stderr


def test_faults_strike_between_their_times_and_data_survives(ibemu):
    changes = ["--at", "0 fault add h2 corrupt --share 0.1 --seed 3", "--at", "10us fault clear"]
    report = sim(ibemu, "single", "--workload", "pair", "--check", "--ack-timeout", 4, *changes)
    (fault,) = report["faults"]
    drops = {drop["name"]: drop["packets"] for drop in report["drops_by_name"]}
    assert fault["hits"] == drops["bad-icrc"] > 0
    assert fault["packets"] < 150


def test_three_tier_loses_to_leaf_spine_by_its_oversubscription(ibemu):
    def ratio(*words):
        designs = ["three-tier:oversubscription=4", "leaf-spine:leaves=4,spines=4,hosts=4"]
        slow, fast = (sim(ibemu, design, *words, "--size", "8M")["time_us"] for design in designs)
        return slow / fast

    assert ratio("--workload", "shift", "--shift", 8) == pytest.approx(4, rel=0.02)
    # Of a host's 15 peers, 12 are beyond its switch's one uplink.
    assert ratio("--workload", "all-to-all") == pytest.approx(4 * 12 / 15, rel=0.02)


def test_given_routes_are_the_ones_that_packets_take(ibemu):
    design = "leaf-spine:leaves=2,spines=2,hosts=2"
    ibemu("up", design)
    tables = ibemu("exec", "h1", "--", "dump_fts").stdout
    ibemu("down")
    (ibemu.folder / "same.fts").write_text(tables)
    # Only leaves have a port 4, which is their second uplink.
    (ibemu.folder / "narrow.fts").write_text(re.sub(r"(?m)^(0x\w{4}) 004", r"\1 003", tables))

    def time_us(*words):
        return sim(ibemu, design, "--workload", "shift", "--shift", 2, *words)["time_us"]

    assert time_us("--routes", "same.fts") == time_us()
    assert time_us("--routes", "narrow.fts") == pytest.approx(2 * time_us(), rel=0.02)


def test_h100_passes_acceptance(ibemu):
    checklist = items(ibemu, "h100-10k:mini")
    assert len(checklist) == 9 and not failed(checklist)
    assert checklist["pod_ratio"]["value"] > 0.95
    assert checklist["compute_first"]["value"] > 0.9
    assert "computing routes is not counted" in checklist["convergence"]["measured"]


def test_acceptance_fails_without_half_of_the_cores(ibemu):
    example = (SOURCE_DIR / "examples/h100-10k-half-cores.yaml").read_text()
    small = example.replace("from: h100-10k", "from: h100-10k:mini").replace("129-256", "3-4")
    (ibemu.folder / "half.yaml").write_text(small)
    checklist = items(ibemu, "half.yaml", status=1)
    assert failed(checklist) == {"tiers", "pod_ratio"}
    assert checklist["tiers"]["value"] == 2
    assert checklist["pod_ratio"]["value"] == pytest.approx(0.5, abs=0.02)


@pytest.mark.parametrize("design", ["h200-2k:mini", "xdr-144:mini", "fat-tree"])
def test_other_designs_meet_the_bandwidth_items(ibemu, design):
    checklist = items(ibemu, design, "--standby", "h2", status=1)
    assert failed(checklist) == {"partitions", "compute_first"}
    assert checklist["compute_first"]["value"] == pytest.approx(0.5, abs=0.03)


@pytest.mark.parametrize("design", ["single", "chain", "ring"])
def test_acceptance_says_why_an_item_cannot_be_measured(ibemu, design):
    checklist = items(ibemu, design, status=1)
    assert checklist["standby"]["value"] is None
    assert "--standby" in checklist["standby"]["measured"]


class Page(html.parser.HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.attributes, self.text = [], set(), ""
        self.feed(path.read_text())

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.attributes |= {name for name, _ in attrs}

    def handle_data(self, data):
        self.text += data


def test_page_stands_alone_and_names_stay_text(ibemu):
    name = "<script>'&.yaml"
    (ibemu.folder / name).write_text("ibemu: 1\nfrom: fat-tree\n")
    ibemu("sim", name, *ACROSS, "--at", "5us link down leaf1:3", "--html", "a.html")
    page = Page(ibemu.folder / "a.html")
    assert f"shift on {name}" in page.text and "link down leaf1:3" in page.text
    assert "script" not in page.tags and not page.attributes & {"src", "href"}
    assert page.tags.count("svg") == 4 + 2 * 6
    assert "prefers-color-scheme:dark" in page.text and "url(" not in page.text


def test_terminal_shows_progress_and_ctrl_c_reports_what_has_run(ibemu):
    ours, theirs = pty.openpty()
    words = [*ENDLESS, "--json", "-w", "a.pcapng", "--link", "h1", "--snaplen", 64]
    process = ibemu.start("sim", *words, stderr=theirs, env=ibemu.env | {"TERM": "xterm"})
    shown = b""
    while b"permutation [" not in shown:
        assert select.select([ours], [], [], TIMEOUT_S)[0]
        shown += os.read(ours, 4096)
    process.send_signal(signal.SIGINT)
    report = json.loads(finish(process, -signal.SIGINT).stdout)
    os.close(ours)
    os.close(theirs)
    assert report["outcome"] == "interrupted" and report["packets"] > 0
    assert wire.tshark(ibemu.folder / "a.pcapng", "infiniband.bth")


@pytest.mark.parametrize(
    "words, message",
    [
        (["--routing", "ftre"], "did you mean ftree?"),
        (["--at", "5 link down leaf1:3"], "'5' is no time"),
        (["--at", "5us"], "a time and a command"),
        (["--at", "5us lnk down leaf1:3"], "did you mean 'link'?"),
        (["--at", "5us link down leaf1"], "such as leaf1:1"),
        (["--at", "5us node kill spine99"], "spine99"),
        (["--at", "5us fault add h1 dorp"], "did you mean 'drop'?"),
        (["--at", "5us fault add h1 drop --share 0"], "more than 0"),
        (["--at", "5us fault list"], "changes nothing"),
        (["--filter", "src == nobody"], "nobody"),
        (["--link", "leaf1:9"], "leaf1"),
        (["--switch-latency", 100], "give its unit"),
        (["--acceptance"], "does not go with --workload"),
        (["--print"], "give --print or --write"),
        (["--flows", "missing.txt"], "missing.txt: cannot read it"),
        (["--flows", "./page"], "is the file of --flows; give --html another"),
        (["capture"], "is the topology; give --write another"),
        (["--html", "new", "-w", "./new"], "is the file of --html"),
        (["--html", "missing/a.html"], "cannot write missing/a.html"),
    ],
)
def test_wrong_call_is_explained_and_costs_no_file(ibemu, words, message):
    capture, page = kept = [ibemu.folder / name for name in ("capture", "page")]
    for path in kept:
        path.write_text("precious")
    result = ibemu("sim", "--workload", "pair", "-w", capture, "--html", page, *words, status=2)
    assert message in result.stderr
    assert capture.read_text() == page.read_text() == "precious"
