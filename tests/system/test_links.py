"""Links and nodes that fail and return."""

import os
import signal

import pytest
from harness import finish, wait_until
from load import rc_stream, tcp_stream


def link_states(ibemu):
    return {link["a"]: link["state"] for link in ibemu.json("status")["links"]}


def pull_uplink(ibemu, hop):
    port = f"{hop['switch']}:{hop['out_port']}"
    assert ibemu.json("link down", port)["links"][0]["state"] == "down"
    return "link", "up", port


def kill_by_command(ibemu, hop):
    assert ibemu.json("node kill", hop["switch"])["state"] == "dead"
    return "node", "start", hop["switch"]


def kill_by_signal(ibemu, hop):
    os.kill(ibemu.nodes("switch")[hop["switch"]]["pid"], signal.SIGKILL)
    wait_until(lambda: list(link_states(ibemu).values()).count("down") == 4)
    return "node", "start", hop["switch"]


@pytest.mark.parametrize(
    "fail, places",
    [(pull_uplink, (0, 1, 2, 3)), (kill_by_command, (1, 2)), (kill_by_signal, (1, 2, 3))],
)
def test_every_byte_arrives_while_parts_of_its_path_fail_and_return(fat_tree, fail, places):
    lids = fat_tree.lids()
    with tcp_stream(fat_tree, "h1", "h16"), rc_stream(fat_tree, "h1", "h16") as rc:
        for place in places:
            before = fat_tree.json("trace", "h1", "h16")["hops"]
            mend = fail(fat_tree, before[place])
            rc.await_another()
            assert fat_tree.json("trace", "h1", "h16")["hops"] != before
            assert fat_tree.json(" ".join(mend))["settled"]
            assert fat_tree.json("trace", "h1", "h16")["hops"] == before
    assert set(link_states(fat_tree).values()) == {"active"}
    assert fat_tree.lids() == lids
    fat_tree.await_rest()


def test_the_buffers_in_a_killed_switch_go_back_to_their_senders(ibemu):
    ibemu("up", "ring:switches=5", "--routing", "minhop")
    result = ibemu("traffic", "shift", "--shift", 2, status=1)
    assert "deadlock" in result.stderr and "`ibemu why`" in result.stderr
    stuck = ibemu.json("audit")
    assert stuck["packets"] > 100 and stuck["spent_credit_blocks"] > 5 * 1900
    ibemu("node", "kill", "sw3")
    assert "lost buffers are back" in ibemu("logs").stdout
    ibemu.await_rest()


@pytest.mark.parametrize("pack", [1, "all"])
@pytest.mark.parametrize("node", ["leaf2", "h4", "h1"])
def test_a_node_returns_with_its_lid_and_a_host_with_its_manager(ibemu, pack, node):
    ibemu("up", "leaf-spine:leaves=2,hosts=2", "--pack", pack)
    lids = ibemu.lids()
    ibemu.ping("h1", "h4")
    ibemu("node", "kill", node)
    assert {n["name"] for n in ibemu.json("status")["nodes"] if n["state"] == "dead"} == {node}
    assert "down" in ibemu("traffic", "h1", "h4", status=1).stderr
    ibemu("node", "start", node)
    assert ibemu.json("status")["sm"] == ["h1"]
    assert ibemu.lids() == lids
    ibemu.ping("h1", "h4")
    assert "PORT_ACTIVE" in ibemu.on("h4", "ibv_devinfo").stdout


def test_a_lazy_host_in_use_is_in_use_again_when_it_returns(ibemu):
    ibemu("up", "single", "--lazy")
    ibemu.ping("h1", "h2")
    ibemu("node", "kill", "h2")
    ibemu("node", "start", "h2")
    ibemu.ping("h2", "h1")


def test_a_capture_and_a_fault_outlast_the_cable_and_the_switch(pair):
    capture = pair.start_capture("sw1:2", "-c", 2, "--filter", "op == send && src == h1")
    pair("fault", "add", "sw1:2", "duplicate")
    for change in ("link", "down", "h2"), ("link", "up", "h2"), ("node", "kill", "sw1"):
        pair(*change)
    pair("node", "start", "sw1")
    assert pair.json("traffic", "h1", "h2", "-c", 1)["sent"] == 1
    assert len(finish(capture).stdout.splitlines()) == 2


def test_a_slower_link_shows_to_management_tools_and_can_be_restored(pair):
    assert pair.json("link set", "h2", "--width", "1X", "--speed", "HDR")["links"][0] == {
        "a": "h2/ib0:1",
        "b": "sw1:2",
        "state": "active",
        "speed": "1X HDR",
    }
    assert "Rate: 50" in pair.on("h2", "ibstat").stdout
    pair.ping("h1", "h2")
    assert "cannot run at 4X XDR" in pair("link", "set", "h2", "--speed", "XDR", status=2).stderr
    assert pair.json("link set", "h2")["links"][0]["speed"] == "4X NDR"


def test_a_flapping_link_counts_each_fall_and_ends_up(pair):
    pair("link", "flap", "h2", "--down", "5ms", "--up", "5ms", "--count", 3)
    wait_until(lambda: pair.counters()["sw1:2"]["link_downed"] == 3)
    wait_until(lambda: set(link_states(pair).values()) == {"active"})
    pair.ping("h1", "h2")


def test_a_disabled_port_stays_so_with_its_cable_put_back(ibemu):
    ibemu("up", "single:hosts=3")
    ibemu.on("h1", "ibportstate", "-D", "0,1", 3, "disable")
    ibemu("link", "down", "h3")
    assert ibemu.json("link up", "h3")["links"][0]["state"] == "down"


def test_changes_wait_for_a_stopped_process_which_can_still_be_killed(ibemu):
    ibemu("up", "leaf-spine:leaves=2,hosts=1")
    os.kill(ibemu.nodes("switch")["spine1"]["pid"], signal.SIGSTOP)
    assert "spine1 does not answer" in ibemu("link", "down", "h2", status=1).stderr
    ibemu("node", "kill", "spine1")
    ibemu("node", "start", "spine1")
    assert set(link_states(ibemu).values()) == {"active"}
    ibemu.await_rest()


def test_mistakes_name_the_way_out(pair):
    assert "such as sw1:1" in pair("link", "down", "sw1", status=2).stderr
    assert "did you mean" in pair("node", "kill", "sw2", status=2).stderr
