"""pause, step, break and resume; queues, why and top; and following a packet in a capture."""

import fcntl
import json
import os
import pty
import re
import select
import signal
import struct
import subprocess
import termios

import pytest
from harness import TIMEOUT_S, finish, wait_until

# Links are then the bottleneck, and cost little CPU.
SLOW = ("--slowdown", 5000)
PACKED = ("--pack", "all")
RING = ("ring:switches=5", "--routing", "minhop", *PACKED, "--slowdown", 1000)


def stop_of(state):
    return state["journey"][-1]


def catch(ibemu, *breakpoint, traffic):
    """Returns the traffic command, which has been paused at the breakpoint."""
    ibemu("break", *breakpoint)
    running = ibemu.start("traffic", "--json", *traffic)
    ibemu("break", "wait")
    return running


def release(ibemu, running, status=0):
    ibemu("break", "clear")
    ibemu("resume")
    return json.loads(finish(running, status).stdout)


def findings(ibemu, *flags):
    process = ibemu.start("why", "--json", "--since", "1h", "--duration", "0.1", *flags)
    report = json.loads(process.communicate(timeout=TIMEOUT_S)[0])
    assert process.returncode == (not report["ok"]) == bool(report["findings"])
    return report["findings"]


def only_finding(ibemu, kind):
    [finding] = findings(ibemu)
    assert finding["kind"] == kind
    return finding


@pytest.mark.parametrize("flags", ["--sm opensm", "--link-layer ethernet"])
def test_a_ping_is_stepped_under_opensm_and_on_ethernet(ibemu, flags):
    ibemu("up", "chain:switches=2", *PACKED, *flags.split())
    ibemu("break", "icmp && src == h1")
    ping = ibemu.start("exec", "h1", "--", "ping", "-c", 1, "-W", TIMEOUT_S, "h2")
    words = ibemu("break", "wait").stdout
    assert "so it can go" in words and ("credit" in words) == ("opensm" in flags)
    journey = ibemu.json("step", "-c", 2)["journey"]
    assert [stop["node"] for stop in journey] == ["sw1", "sw2", "h2"]
    ibemu("resume")
    finish(ping)
    assert findings(ibemu) == []


def test_a_ping_is_stepped_across_five_switches_and_goes_on(fat_tree):
    fat_tree("break", "icmp && src == h1")
    ping = fat_tree.start("exec", "h1", "--", "ping", "-c", 1, "-W", TIMEOUT_S, "h16")
    assert "by breakpoint 1" in fat_tree("break", "wait").stdout
    assert "entry for DLID 16 (h16) is port 4" in fat_tree("step").stdout
    state = fat_tree.json("step", "-c", 100)
    *switches, host = state["journey"]
    keys = ("in_port", "out_port", "vl", "next")
    assert [(stop["node"], *map(stop.get, keys)) for stop in switches] == [
        (hop["switch"], *map(hop.get, keys)) for hop in fat_tree.json("trace", "h1", "h16")["hops"]
    ]
    assert len(switches) == 5
    assert (host["node"], host["fate"], state["held"]) == ("h16", "delivered", False)
    assert "journey is over" in fat_tree("step", status=1).stderr
    assert fat_tree.json("audit")["lost_buffers"] == 0
    fat_tree("resume")
    finish(ping)
    assert fat_tree.json("break list")["breakpoints"][0]["hits"] == 1


def test_resume_runs_to_a_breakpoint_at_a_node_and_past_one_for_anywhere(ibemu):
    ibemu("up", *PACKED)
    running = catch(ibemu, "ud && len > 4000", traffic=("h1", "h16", "-c", 1))
    ibemu("break", "len > 4000", "--at", "spine8")
    ibemu("resume")
    stop = stop_of(ibemu.json("break wait"))
    assert (stop["node"], stop["breakpoint"]) == ("spine8", 2)
    ibemu("resume")
    finish(running)


@pytest.mark.parametrize("transport", ["ud", "rc"])
def test_nothing_times_out_in_a_pause(ibemu, transport):
    ibemu("up", "chain:switches=2", "--standby", "h2", "--hoq-life", "1s")
    flags = ("--size", "4K", "--ack-timeout", 1) if transport == "rc" else ("-c", 1)
    running = catch(ibemu, "len > 4000", traffic=("h1", "h2", *flags))
    paused_us = ibemu.json("pause")["time_us"]
    # Longer than the lifetime, the retry timeout and the patience of `traffic`.
    assert [each["kind"] for each in findings(ibemu, "--duration", 2.5)] == ["paused"]
    assert ibemu.json("pause")["time_us"] == paused_us
    assert ibemu.json("audit")["packets"] >= 1 and running.poll() is None
    report = release(ibemu, running)
    assert report["sent"] == report["received"] > 0
    assert not any(port["drops"] for port in ibemu.counters().values())
    assert ibemu.json("status")["sm"] == ["h1"]


def test_an_incast_is_diagnosed_and_a_packet_is_stepped_through_it(ibemu):
    ibemu("up", *SLOW)
    running = ibemu.start("traffic", "incast", "--duration", "1h")

    def whole_tree():
        return [each for each in findings(ibemu, "--duration", 0.5) if len(each["nodes"]) == 15]

    [tree] = wait_until(whole_tree)
    assert (tree["kind"], tree["ports"][0]) == ("congestion", "leaf8:2")
    assert ibemu.json("top", "--interval", 0.3)["stalled"]

    first = stop_of(ibemu.json("pause", "leaf1:4"))
    [queue] = ibemu.json("queues", "leaf1:4")["queues"]
    assert (first["ahead"], first["credit_blocks"]) == (0, queue["credit_blocks"])
    assert queue["blocks"] == 65 * queue["packets"]
    assert queue["packets"] == sum(each["packets"] for each in queue["inputs"])
    far = ibemu.json("queues", queue["peer"])["queues"][0]
    assert queue["credit_blocks"] + far["held_blocks"] == 2048

    journey = ibemu.json("step", "-c", 5)["journey"]
    assert (len(journey), journey[-1]["fate"]) == (6, "delivered")
    assert len({stop["packet"] for stop in journey}) == 1
    assert sum(stop["others_sent"] for stop in journey) > 0
    assert ibemu.json("audit")["lost_buffers"] == 0 and running.poll() is None


def test_a_deadlock_is_named_and_its_packets_cannot_be_stepped(ibemu):
    ibemu("up", *RING)
    assert ibemu.json("traffic", "shift", "--shift", 2, "-c", 2000, status=1)["deadlock"]
    cycle = only_finding(ibemu, "deadlock")["ports"]
    assert {port.split(":")[0] for port in cycle} == set(ibemu.nodes("switch"))
    assert "waits for that buffer" in ibemu("pause", cycle[0]).stdout
    assert stop_of(ibemu.json("step", status=1))["stuck"]


def test_a_missing_route_is_named_and_the_drop_is_seen(ibemu):
    ibemu("up", "chain:switches=2")
    table = ibemu.on("h1", "ibroute", "-D", "0,1").stdout
    lid = ibemu.json("trace", "h1", "h2")["dlid"]
    ibemu("down")
    (ibemu.folder / "one.fts").write_text(re.sub(rf"0x{lid:04x} .*\n", "", table))
    ibemu("up", "chain:switches=2", "--routes", "one.fts")
    assert only_finding(ibemu, "missing-route")["nodes"] == ["sw1"]
    running = catch(ibemu, "dst == h2 && len > 4000", traffic=("h1", "h2", "-c", 1))
    assert stop_of(ibemu.json("pause"))["drop"] == "no-route"
    assert release(ibemu, running, status=1)["lost"] == 1


def test_a_partition_mismatch_is_named_until_the_counters_are_reset(ibemu):
    lab = "ibemu: 1\nfrom: single:hosts=3\npartitions:\n  storage: {pkey: 0x10, members: 'h[1-2]'}"
    (ibemu.folder / "lab.yaml").write_text(lab)
    ibemu("up", "lab.yaml")
    assert findings(ibemu) == []
    ibemu("traffic", "h1", "h3", "--partition", "storage", "-c", 5, status=1)
    assert "h3 is not in the partition of P_Key 0x8010" in only_finding(ibemu, "partition")["text"]
    ibemu("counters", "--reset")
    assert ibemu("why", "--duration", 0.01).stdout == "Nothing is wrong.\n"


def test_broken_equipment_is_named(ibemu):
    ibemu("up", *PACKED)
    ibemu("fault", "add", "spine2:4", "corrupt")
    ibemu("traffic", "h1", "h16", "-c", 5, status=1)
    assert only_finding(ibemu, "link-errors")["ports"] == ["spine2:4", "core4:1"]
    ibemu("fault", "clear")
    ibemu("counters", "--reset")
    for breaking, mending, kind in [
        ("link down leaf1:4", "link up leaf1:4", "link-down"),
        ("link set leaf1:4 --speed SDR", "link set leaf1:4", "slow-link"),
        ("patch disconnect h3", "patch connect h3 leaf2:1", "cabling"),
        ("node kill core1", "node start core1", "dead-node"),
        ("sm stop h1", "sm start h1", "no-manager"),
    ]:
        ibemu(*breaking.split())
        only_finding(ibemu, kind)
        ibemu(*mending.split())
    assert findings(ibemu) == []


def test_a_fabric_that_is_cut_in_two_is_named_though_it_needs_no_manager(ibemu):
    ibemu("up", "chain:switches=2", *PACKED, "--link-layer", "ethernet")
    ibemu("patch", "disconnect", ibemu.json("trace", "h1", "h2")["hops"][0]["next"])
    assert "No cables lead from h1 to h2" in only_finding(ibemu, "cabling")["text"]


@pytest.mark.parametrize("pattern, pace", [("all-to-all", ()), ("permutation", SLOW)])
def test_a_healthy_loaded_fabric_has_no_findings(ibemu, pattern, pace):
    ibemu("up", *pace)
    ibemu.start("traffic", pattern, "--duration", "1h")
    wait_until(lambda: ibemu.json("queues")["queues"])
    assert findings(ibemu, "--duration", 0.5) == []


def test_other_commands_work_in_a_pause_or_say_why_not(ibemu):
    ibemu("up", "chain:switches=2")
    assert "is running" in ibemu("step", status=1).stderr
    ibemu("break", "arp || len > 4000", "--at", "sw2")
    ibemu("pause")
    assert ibemu.json("status")["paused"]
    for words in ("counters", "routes", "trace h1 h2", "exec h1 -- ibstat", "node kill sw2"):
        assert "paused" in ibemu(*words.split()).stderr
    for words in ("traffic h1 h2", "trace h1 h2 --send", "sm start h2"):
        assert "`ibemu resume` first" in ibemu(*words.split(), status=1).stderr
    assert not ibemu.json("node start", "sw2")["settled"]
    ibemu("resume")
    wait_until(lambda: all(link["state"] == "active" for link in ibemu.json("status")["links"]))
    ibemu.start("traffic", "h1", "h2", "-c", 1)
    assert stop_of(ibemu.json("break wait"))["node"] == "sw2"


def test_multicast_copies_and_directed_routes_can_be_followed(ibemu):
    ibemu("up", "single:hosts=3")
    ibemu("break", "arp")
    ibemu.start("exec", "h1", "--", "ping", "-c", 1, "h2")
    assert "to ports 2 and 3" in ibemu("break", "wait").stdout
    assert "no copy" in ibemu("step", "--port", 1, status=2).stderr
    assert stop_of(ibemu.json("step", "--port", 3))["node"] == "h3"
    ibemu("break", "clear")
    ibemu("break", "smp && mad.attribute == 0x10")
    ibemu("resume")
    ibemu.start("exec", "h2", "--", "smpquery", "-D", "nodedesc", "0,1,3")
    assert "directed route's next hop by port 3" in ibemu("break", "wait").stdout
    assert stop_of(ibemu.json("step"))["node"] == "h3"


def test_mistakes_set_no_breakpoint(pair):
    assert "^" in pair("break", "src ==", status=2).stderr
    assert "sw1" in pair("break", "icmp", "--at", "sw11", status=2).stderr
    assert "no breakpoint 3" in pair("break", "clear", 3, status=2).stderr
    assert "no breakpoint to wait for" in pair("break", "wait", status=1).stderr
    pair("break", "icmp")
    assert "no packet" in pair("break", "wait", "--timeout", "1ms", status=1).stderr


def test_top_ranks_ports_and_shows_the_managers_events(ibemu):
    ibemu("up", "single:hosts=3", *SLOW)
    ibemu.start("traffic", "incast", "--duration", "1h")
    wait_until(lambda: ibemu.json("queues")["queues"])
    report = wait_until(lambda: (top := ibemu.json("top", "--interval", 0.3))["stalled"] and top)
    assert {port["port"] for port in report["busiest"][:3]} == {"sw1:3", "h1/ib0:1", "h2/ib0:1"}
    assert any("subnet up" in event["text"] for event in report["events"])
    ibemu("pause")
    assert "PAUSED" in ibemu("top", "--interval", 0.05).stdout


@pytest.mark.parametrize("ending", ["q", "signal"])
def test_top_follows_a_resize_and_restores_the_terminal(pair, ending):
    ours, theirs = pty.openpty()
    mode = termios.tcgetattr(theirs)

    def read_until(end):
        shown = b""
        while not shown.endswith(end):
            assert select.select([ours], [], [], TIMEOUT_S)[0]
            shown += os.read(ours, 1)
        return shown

    top = pair.start("top", "--interval", "1h", stdin=theirs, stdout=theirs)
    assert b"subnet up" in read_until(b"\033[J")
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 3, 40, 0, 0))
    top.send_signal(signal.SIGWINCH)
    assert read_until(b"\033[J").count(b"\n") == 2
    if ending == "q":
        os.write(ours, b"q")
    else:
        top.terminate()
    read_until(b"\033[?25h\033[?1049l")
    finish(top)
    assert termios.tcgetattr(theirs) == mode


def follow(ibemu, *flags, traffic_status=0):
    follower = ibemu.start_capture("--follow", "--json", "--filter", "len > 4000", *flags)
    ibemu("traffic", "h1", "h16", "-c", 20, status=traffic_status)
    return [json.loads(line) for line in finish(follower).stdout.splitlines()]


def test_follow_shows_one_packet_at_each_hop(ibemu):
    ibemu("up", *PACKED)
    [journey] = follow(ibemu, "--path", "h1", "h16")
    hops, trace = journey["hops"], ibemu.json("trace", "h1", "h16")["hops"]
    assert journey["arrived"] and len({hop["psn"] for hop in hops}) == 1
    assert [hop["to"] for hop in hops[1:]] == [hop["next"] for hop in trace]
    assert hops[-1]["time_us"] == pytest.approx(sum(hop["stay_us"] for hop in hops[1:]))
    ibemu("fault", "add", "core4:4", "drop")
    [journey] = follow(ibemu, traffic_status=1)
    assert not journey["arrived"] and journey["hops"][-1]["from"] == "core4:4"


def test_tshark_shows_the_profiles_columns_and_colours(pair):
    pair.env |= {"HOME": str(pair.folder), "XDG_CONFIG_HOME": str(pair.folder / "config")}
    pair.env.pop("WIRESHARK_CONFIG_DIR", None)
    folder = pair.folder / "config/wireshark/profiles/ibemu"
    assert pair.json("wireshark")["folder"] == str(folder)
    pair("capture", "--all", "-d", "-w", "rc.pcapng", "--filter", "rc")
    pair("traffic", "h1", "h2", "--transport", "rc", "--size", "1K", "--sl", 3)
    pair("capture", "--stop")

    columns = [f"_ws.col.{title}" for title in ("Hop", "SLID", "DLID", "VL", "QP", "PSN")]
    fields = [f"-e{field}" for field in (*columns, "frame.coloring_rule.name")]
    command = ["tshark", "-C", "ibemu", "--color", "-r", "rc.pcapng", "-Tfields", *fields]
    shown = subprocess.run(command, cwd=pair.folder, env=pair.env, capture_output=True, text=True)
    assert shown.returncode == 0 and "ibemu" not in shown.stderr, shown.stderr
    first, second, *_, ack = [line.split("\t") for line in shown.stdout.splitlines()]
    assert (first[0], second[0]) == ("h1/ib0:1 > sw1:1", "sw1:2 > h2/ib0:1")
    assert [int(value, 0) for value in first[1:4]] == [1, 2, 3]
    assert first[4:6] == second[4:6] and all(first[4:6])
    assert (first[6], second[6], ack[6]) == ("First hop", "Last hop", "ACK")

    (folder / "colorfilters").write_text("mine")
    assert "--force" in pair("wireshark", status=1).stderr
    assert (folder / "colorfilters").read_text() == "mine"
    pair("wireshark", "--force")
