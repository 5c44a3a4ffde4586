"""The patch switch, and `apply`."""

import json
import re

import pytest
from harness import SOURCE_DIR, Processes, finish
from load import Repeated
from sessions import offline

EXAMPLES = SOURCE_DIR / "examples"
NO_PLAN = {key: [] for key in ("added", "removed", "replaced", "connected", "disconnected")}
WITHOUT_H1 = "ibemu: 1\nfrom: single:hosts=3\nremove: [h1]\nhosts: {h4: }\nlinks: [h4 -- sw1]\n"


def cables(ibemu):
    return {frozenset((cable["a"], cable["b"])) for cable in ibemu.json("patch list")["cables"]}


def path(ibemu, source, destination):
    return [hop["switch"] for hop in ibemu.json("trace", source, destination)["hops"]]


def state(ibemu):
    """All that a change could show in."""
    status = ibemu.json("status")
    return status["nodes"], status["links"], ibemu.total("link_downed")


def test_a_pod_is_added_with_no_packet_lost_and_no_lid_changed(ibemu):
    ibemu("up", "h200-2k:mini")
    lids, hosts = ibemu.lids(), list(ibemu.nodes("host"))
    pids = {node["pid"] for node in ibemu.json("status")["nodes"]}
    # Datagrams, so that nothing could be sent again. A run with a half-added host would be refused.
    with Repeated(ibemu, "all-to-all", "--hosts", ",".join(hosts), "--duration", 0.5) as load:
        plan = ibemu.json("apply", "h200-2k:mini,pods=3")
        load.await_another()
    assert plan["settled"] and plan["added"] and not plan["disconnected"]
    assert ibemu.lids().items() > lids.items()
    assert {node["pid"] for node in ibemu.json("status")["nodes"]} > pids
    assert ibemu.total("xmit_discards") == ibemu.total("link_downed") == 0
    ibemu("routes", "--verify")
    ibemu.ping_each(hosts[0], [host for host in ibemu.nodes("host") if host not in hosts])


def test_hosts_and_their_programs_stay_through_a_change_of_shape(fat_tree):
    program = Processes([int(fat_tree("exec", "-d", "h2", "--", "tail", "-f", "/dev/null").stdout)])
    hosts = fat_tree.nodes("host")
    plan = fat_tree.json("apply", "leaf-spine")
    assert plan["replaced"] == ["leaf1", "leaf2", "leaf3", "leaf4"]
    assert fat_tree.nodes("host") == hosts and program.alive()
    assert len(path(fat_tree, "h1", "h16")) == 3
    assert fat_tree.json("apply", "leaf-spine", "--dry-run") == NO_PLAN | {"dry_run": True}
    fat_tree.ping_each("h2", list(hosts))
    fat_tree.await_rest()


def test_a_removed_host_ends_its_programs_and_the_others_keep_their_addresses(ibemu):
    ibemu("up", "single:hosts=3")
    program = Processes([int(ibemu("exec", "-d", "h2", "--", "tail", "-f", "/dev/null").stdout)])
    (ibemu.folder / "next.yaml").write_text(
        "ibemu: 1\nfrom: single:hosts=3\nremove: [h2]\nhosts: {a1: }\nlinks: [a1 -- sw1]\n"
    )
    plan = ibemu.json("apply", "next.yaml")
    assert (plan["removed"], plan["added"]) == (["h2"], ["a1"])
    assert not program.alive()
    addresses = {name: host["ports"][0]["ip"] for name, host in ibemu.nodes("host").items()}
    assert addresses == {"h1": "198.18.0.1", "a1": "198.18.0.2", "h3": "198.18.0.3"}
    assert [manager["host"] for manager in ibemu.json("status")["managers"]] == ["h1"]
    ibemu.ping("h3", "a1")
    assert "h2" not in ibemu.on("h1", "cat", "/etc/hosts").stdout


def test_the_manager_moves_when_its_host_is_removed(ibemu):
    ibemu("up", "single:hosts=3")
    lids = ibemu.lids()
    (ibemu.folder / "next.yaml").write_text(WITHOUT_H1)
    ibemu("apply", "next.yaml", "--dry-run")
    assert ibemu.json("status")["topology"] == "single:hosts=3"
    assert ibemu.json("apply", "next.yaml")["settled"]
    status = ibemu.json("status")
    assert (status["sm"], status["topology"]) == (["h2"], "next.yaml")
    ibemu.ping("h3", "h4")
    assert len(ibemu.lids().items() & lids.items()) == len(lids) - 1


def test_the_host_of_opensm_is_not_removed(ibemu):
    ibemu("up", "single:hosts=3", "--sm", "opensm")
    (ibemu.folder / "next.yaml").write_text(WITHOUT_H1)
    assert "runs OpenSM" in ibemu("apply", "next.yaml", status=2).stderr


def test_a_new_host_joins_the_partitions_that_name_it(ibemu):
    text = "ibemu: 1\nfrom: single:hosts=3\n{}partitions:\n  blue: {{pkey: 0x10, members: {}}}\n"
    (ibemu.folder / "two.yaml").write_text(text.format("remove: [h3]\n", "h1"))
    (ibemu.folder / "three.yaml").write_text(text.format("", "'h1,h3'"))
    (ibemu.folder / "all.yaml").write_text(text.format("", "all"))
    ibemu("up", "two.yaml")
    assert "partitions of running hosts" in ibemu("apply", "all.yaml", status=2).stderr
    ibemu("apply", "three.yaml")
    assert ibemu.json("traffic", "h1", "h3", "--partition", "blue", "-c", 5)["received"] == 5


@pytest.mark.parametrize("flags", [["--lazy"], ["--pack", 4], ["--sm", "opensm"], ["--no-netns"]])
def test_every_kind_of_fabric_grows(tmp_path, flags):
    with offline(tmp_path) as ibemu:
        ibemu("up", "chain:switches=2", *flags)
        assert ibemu.json("apply", "leaf-spine:leaves=2,hosts=2")["settled"]
        assert ibemu.json("traffic", "all-to-all", "-c", 3)["received"] == 36
        assert "PORT_ACTIVE" in ibemu.on("h4", "ibv_devinfo").stdout
        assert ibemu.on("h1", "getent", "ahostsv4", "h4").stdout


def test_a_refused_change_changes_nothing(ibemu):
    (ibemu.folder / "spare.yaml").write_text(
        "ibemu: 1\nfrom: leaf-spine:leaves=2,hosts=2\nhosts: {h5: {ports: 2}}\n"
        "switches: {sw1: }\nlinks: [h5 -- sw1, sw1 -- sw1]\n"
    )
    (ibemu.folder / "broken.yaml").write_text("ibemu: 1\nlinks: [h1 -- sw9]\n")
    ibemu("up", "spare.yaml", "--pack", 3)
    before = state(ibemu)
    for line, reason in {
        "apply broken.yaml": "broken.yaml:2",
        "apply fat-tree:k=24": "shared memory left",
        "apply single:hosts=1": "shares its process",
        "patch connect leaf1:1 sw1": "already cabled to h1",
        "patch connect leaf1 sw1": "no free port",
        "patch connect sw1:9 sw1:9": "both ends",
        "patch connect h5/ib0:2 sw1": "has no interface",
        "patch connect sw1 sw1 --speed fast": "fast",
        "patch swap h1 h5/ib0:2": "has no interface",
        "patch disconnect sw1:9": "has no cable",
        "patch load nothing": "no cabling is saved",
        f"patch load {EXAMPLES}/two-shapes-ring.yaml": "ring1",
        "patch mirror h1 leaf1": "is a node",
    }.items():
        assert reason in ibemu(*line.split(), status=2).stderr, line
    assert ibemu.json("apply", "leaf-spine:leaves=2,hosts=3", "--dry-run")["added"]
    assert state(ibemu) == before


def test_swapped_hosts_keep_their_lids_and_the_fabric_shows_the_new_cables(fat_tree):
    lids = fat_tree.lids()
    fat_tree("patch", "swap", "h2", "h16")
    assert path(fat_tree, "h1", "h16") == ["leaf1"]
    assert fat_tree.lids() == lids
    fat_tree.ping("h2", "h16")
    (fat_tree.folder / "found.topo").write_text(fat_tree.on("h1", "ibnetdiscover").stdout)
    fat_tree("patch", "save", "now.yaml")
    fat_tree("topo", "diff", "now.yaml", "found.topo")


def test_a_host_without_a_cable_keeps_its_interface_and_can_be_cabled_again(pair):
    before = cables(pair)
    pair("patch", "disconnect", "h2")
    assert pair.nodes("host")["h2"]["ports"][0]["state"] == "down"
    for line in "counters", "routes --verify", "qps h2", "exec h2 -- ibstat":
        pair(*line.split())
    assert "h2" in pair("trace", "h1", "h2", status=2).stderr
    pair("patch", "connect", "h2", "sw1")
    assert cables(pair) == before
    pair.ping("h1", "h2")


def test_a_host_without_a_cable_is_left_out_of_workloads_and_can_be_swapped_in(ibemu):
    ibemu("up", "single:hosts=3")
    ibemu("patch", "disconnect", "h2")
    assert ibemu.json("traffic", "all-reduce", "--size", "4K")["ranks"] == 2
    assert "has no cable" in ibemu("sm", "start", "h2", status=2).stderr
    assert "'h9'" in ibemu("patch", "swap", "h3", "h9", status=2).stderr
    ibemu("patch", "swap", "h3", "h2")
    assert frozenset(("h2/ib0:1", "sw1:3")) in cables(ibemu)
    ibemu.ping("h1", "h2")


def test_a_host_that_starts_without_its_cable_still_has_its_manager(pair):
    for line in "patch disconnect h1", "node kill h1", "node start h1", "patch connect h1 sw1":
        pair(*line.split())
    assert pair.json("status")["sm"] == ["h1"]
    pair.ping("h1", "h2")


def test_one_set_of_hosts_moves_between_saved_shapes(ibemu):
    ibemu("up", EXAMPLES / "two-shapes.yaml")
    tree = cables(ibemu)
    ibemu("patch", "save", "tree")
    assert "--force" in ibemu("patch", "save", "tree", status=2).stderr
    ibemu("patch", "load", EXAMPLES / "two-shapes-ring.yaml")
    assert path(ibemu, "h1", "h2") == ["ring1", "ring2"]
    ibemu.ping_each("h1", ["h2", "h3", "h4"])
    assert "did you mean 'tree'" in ibemu("patch", "load", "tre", status=2).stderr
    ibemu("patch", "load", "tree")
    assert cables(ibemu) == tree and ibemu.json("patch list")["saved"] == ["tree"]
    ibemu.ping_each("h1", ["h2", "h3", "h4"])


def test_a_capture_of_a_monitor_port_follows_the_mirror(ibemu):
    ibemu("up", "single:hosts=4")
    ibemu("patch", "mirror", "h2", "mon1")
    capture = ibemu.start_capture("mon1", "-c", 2, "--filter", "op == send && src == h1")
    for mirrored in "h2", "h3":
        ibemu("patch", "mirror", mirrored, "mon1")
        for host in "h4", "h3", "h2":
            ibemu("traffic", "h1", host, "-c", 1)
    assert re.findall(r"h1 \S+ (h\d)", finish(capture).stdout) == ["h2", "h3"]
    assert json.loads(ibemu("patch", "unmirror", "mon1", "--json").stdout) == {"monitors": []}
