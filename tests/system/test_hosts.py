"""Real programs talk over IPoIB."""

import json

import pytest
from harness import peer, real_dump
from load import transfer
from peer import PORT

HOSTS = [f"h{number}" for number in range(1, 17)]


def test_all_240_pairs_ping(fat_tree):
    for source in HOSTS:
        fat_tree.ping_each(source, [host for host in HOSTS if host != source])


def test_a_gigabyte_arrives_with_the_same_hash(fat_tree):
    transfer(fat_tree, "h1", "h16", "h16", 1024)
    assert fat_tree.total("xmit_discards") == fat_tree.total("rcv_errors") == 0


def test_iperf3_runs_unchanged(fat_tree):
    fat_tree.serve("h16", 5201, "iperf3", "--server", "--one-off")
    report = json.loads(fat_tree.on("h1", "iperf3", "-c", "h16", "-n", "64M", "--json").stdout)
    assert report["end"]["sum_received"]["bytes"] > 0


def test_trace_names_the_five_switches_whose_counters_move(fat_tree):
    fat_tree.ping("h1", "h16")
    hops = fat_tree.json("trace", "h1", "h16")["hops"]
    fat_tree("counters", "--reset")
    # With a deadline, ping waits for 50 replies, however late the last one is.
    fat_tree.on("h1", "ping", "-q", "-c", 50, "-w", 60, "-i", 0.01, "-s", 4000, "h16")

    back = fat_tree.json("trace", "h16", "h1")["hops"]
    switches = fat_tree.nodes("switch")
    busy = {
        name
        for name, port in fat_tree.counters().items()
        if port["node"] in switches and port["xmit_bytes"] >= 50 * 4000
    }
    assert len(hops) == 5
    assert busy == {f"{hop['switch']}:{hop['out_port']}" for hop in hops + back}


@pytest.mark.parametrize("size", [0, 1, 4064, 4065, 60000])
def test_ping_of_any_size_is_answered(pair, size):
    pair.ping("h1", "-s", size, "h2")


def test_ipv6_carries_ping_and_tcp(fat_tree):
    (port,) = fat_tree.nodes("host")["h16"]["ports"]
    assert port["ipv6"] in fat_tree.ping("h1", "-6", "h16").stdout
    assert port["ipv6"] in fat_tree.ping("h1", "h16-ip6").stdout
    assert port["ip"] in fat_tree.ping("h1", "h16").stdout
    transfer(fat_tree, "h1", "h16", port["ipv6"], 16)


@pytest.mark.parametrize("group", ["239.1.2.3", "ff05::1234"])
def test_multicast_reaches_each_member(fat_tree, group):
    members = ["h16", "h2", "h9"]
    for host in members:
        fat_tree.serve(host, PORT, *peer("answer_group", group))
    assert fat_tree.on("h1", *peer("call_group", group, len(members))).stdout.split() == members


def test_each_rail_is_an_interface_of_its_own(ibemu):
    ibemu("up", "leaf-spine:leaves=2,spines=1,hosts=2,rails=2")
    ports = ibemu.nodes("host")["h2"]["ports"]
    assert [port["interface"] for port in ports] == ["ib0", "ib1"]
    for port in ports:
        ibemu.ping("h1", "-I", port["interface"], port["ip"])
    rows = ibemu("counters", "h2").stdout.splitlines()[1:3]
    assert [row.split()[:2] for row in rows] == [["h2/ib0", "1"], ["h2/ib1", "1"]]


@pytest.mark.parametrize(
    "dump, switch_count, link_count",
    [("mixed-ufm-lab-2021.topo", 2, 16), ("loginoff-152.topo", 8, 192)],
)
def test_a_real_dump_comes_up_and_its_hosts_ping(ibemu, dump, switch_count, link_count):
    ibemu("up", real_dump(dump))
    assert len(ibemu.nodes("switch")) == switch_count
    assert [link["state"] for link in ibemu.json("status")["links"]] == ["active"] * link_count
    first, *others = ibemu.nodes("host")
    ibemu.ping_each(first, others)
    ibemu.ping_each(others[-1], others[:-1])


@pytest.mark.parametrize("pack, process_count", [("1", 36), ("6", 6), ("all", 1)])
def test_nodes_work_however_they_are_packed(ibemu, pack, process_count):
    ibemu("up", "--pack", pack)
    assert len({node["pid"] for node in ibemu.json("status")["nodes"]}) == process_count
    transfer(ibemu, "h1", "h16", "h16", 16)


def test_without_a_manager_links_are_up_and_commands_say_what_is_missing(ibemu):
    ibemu("up", "single:hosts=2", "--sm", "none")
    assert {link["state"] for link in ibemu.json("status")["links"]} == {"init"}
    assert not any(switch["routes"] for switch in ibemu.json("routes")["switches"])
    ping = ibemu.ping("h1", "-W", 0.1, "h2", status=1)
    for result in (
        ping,
        ibemu("trace", "h1", "h2", status=1),
        ibemu("traffic", "h1", "h2", status=1),
    ):
        assert "subnet manager" in result.stdout + result.stderr
        assert "ibemu sm start" in result.stdout + result.stderr


def test_a_host_beyond_the_reach_of_a_directed_route_is_named(ibemu):
    result = ibemu("up", "chain:switches=70", "--pack", "all", status=1)
    assert "cannot reach h2/ib0:1" in result.stderr


def test_switches_beyond_that_reach_get_a_warning(ibemu):
    cables = "".join(f"  - s{number} -- s{number + 1}\n" for number in range(1, 70))
    lab = "ibemu: 1\nswitches:\n  s[1-70]: {ports: 4}\nhosts:\n  h1:\nlinks:\n  - h1 -- s1\n"
    (ibemu.folder / "lab.yaml").write_text(lab + cables)
    assert "nothing beyond 1 of the ports" in ibemu("up", "lab.yaml", "--pack", "all").stderr


@pytest.mark.parametrize("topology", ["fat-tree", "single:mtu=1024"])
def test_a_healthy_fabric_shows_no_drops(ibemu, topology):
    ibemu("up", topology)
    ibemu.ping("h1", "h2")
    counters = ibemu.json("counters")
    assert [row for row in counters["ports"] + counters["interfaces"] if row["drops"]] == []


def test_two_hosts_need_no_switch(ibemu):
    (ibemu.folder / "lab.yaml").write_text("ibemu: 1\nhosts:\n  h[1-2]:\nlinks:\n  - h1 -- h2\n")
    ibemu("up", "lab.yaml")
    ibemu.ping("h1", "h2")
    assert "no running switch" in ibemu("routes").stderr
