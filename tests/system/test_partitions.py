"""Partitions and quality of service."""

import pytest
from harness import real_dump, wait_until

LAB = """ibemu: 1
from: single:hosts=5
partitions:
  default: {limited: all}
  storage: {pkey: 0x10, members: h2, limited: 'h[3-4]', mtu: 2048}
  compute: {pkey: 0x20, members: 'h1,h5', sl: 1}
"""

# A packet of 4,096 bytes takes 65 blocks.
WEIGHTS = """ibemu: 1
from: single:hosts=3
qos:
  sl2vl: {1: 4, 2: 5}
  low: {0: 65, 4: 65, 5: 195}
"""


def up(ibemu, text, *flags):
    (ibemu.folder / "lab.yaml").write_text(text)
    ibemu("up", "lab.yaml", *flags)
    return ibemu


@pytest.fixture
def lab(ibemu):
    return up(ibemu, LAB)


def test_each_partition_has_an_interface_with_a_name_and_its_mtu(lab):
    lab.ping("h3", "h2-storage")
    lab.ping("h2", "-6", "h4-ib0.8010")
    lab.ping("h5", "h1-compute")
    assert "mtu 2044" in lab.on("h3", "ip", "link", "show", "ib0.8010").stdout
    assert "mtu 4092" in lab.on("h5", "ip", "link", "show", "ib0.8020").stdout
    lab.on("h3", "ip", "link", "show", "ib0.8020", status=1)
    lab.serve("h2", 7174, "rping", "-s", "-C", 1)
    lab.on("h3", "rping", "-c", "-a", "h2-storage", "-C", 1, "-V")


@pytest.mark.parametrize(
    "source, target, partition",
    [("h2", "h5", "storage"), ("h3", "h4", "storage"), ("h2", "h5", "default")],
    ids=["outsider", "two limited members", "limited in the default partition"],
)
def test_a_forbidden_packet_is_dropped_and_counted(lab, source, target, partition):
    route = [source, target, "--partition", partition]
    assert "partition" in lab.json("trace", *route, status=1)["reason"]
    lab("counters", "--reset")
    report = lab.json("traffic", *route, "--count", 100, status=1)
    assert (report["received"], report["lost"]) == (0, 100)
    assert lab.counters()[f"sw1:{target[1]}"]["drops"]["partition-out"] >= 100


def test_opensm_is_given_the_same_partitions_and_weights(ibemu):
    up(ibemu, LAB + WEIGHTS[WEIGHTS.index("qos:") :], "--sm", "opensm")
    ibemu.ping("h3", "h2-storage")
    assert "mtu 2044" in ibemu.on("h3", "ip", "link", "show", "ib0.8010").stdout
    ibemu("trace", "h3", "h4", "--partition", "storage", status=1)
    assert ibemu.json("trace", "h1", "h5", "--partition", "compute", "--send")["hops"][0]["vl"] == 4
    log = next(ibemu.state.glob("*/opensm/opensm.log")).read_text()
    # With QoS on, OpenSM remarks on a policy file that is not there.
    assert log.count("ERR") == log.count("ERR AC01")


def test_members_talk_and_outsiders_cannot_send(lab):
    assert lab.json("traffic", "h3", "h2", "--partition", "0x10", "-c", 50)["received"] == 50
    assert lab.json("traffic", "all-to-all", "--partition", "compute", "-c", 5)["flows"] == 2
    assert lab.json("trace", "h1", "h5", "--partition", "compute", "--send")["hops"][0]["vl"] == 1
    outsider = lab("traffic", "h5", "h2", "--partition", "storage", status=1)
    assert "not a member" in outsider.stderr
    assert "'storage'" in lab("trace", "h1", "h2", "--partition", "storag", status=2).stderr


def test_partitions_conf_sets_the_mtus(ibemu):
    text = "Default=0x7fff, ipoib, mtu=5: ALL=full;\nsmall=0x8001, ipoib, mtu=4: ALL=full;\n"
    (ibemu.folder / "partitions.conf").write_text(text)
    ibemu("up", "single", "--partitions", "partitions.conf")
    assert "mtu 4092" in ibemu.on("h1", "ip", "link", "show", "ib0").stdout
    assert "mtu 2044" in ibemu.on("h1", "ip", "link", "show", "ib0.8001").stdout


def test_a_real_partitions_conf_works(ibemu):
    ibemu("up", "single", "--partitions", real_dump("bentwire.partitions.conf"))
    ibemu.ping_each("h1", ["h2", "h2-DMZ", "h2-private0", "h2-private1", "h2-ipoib"])


# A sender in a process of its own may wait for a core. Slower links let its buffer outlast that.
@pytest.mark.parametrize("pack, slowdown", [("all", 10000), (1, 30000)])
def test_two_service_levels_share_a_paced_link_by_their_weights(ibemu, pack, slowdown):
    up(ibemu, WEIGHTS, "--slowdown", slowdown, "--pack", pack)
    ibemu.start("traffic", "h1", "h3", "--sl", 1, "--duration", "1h")
    ibemu.start("traffic", "h2", "h3", "--sl", 2, "--duration", "1h")

    def arrived():
        rows = {row["port"]: row for row in ibemu.json("counters", "sw1")["ports"]}
        return rows[1]["rcv_packets"], rows[2]["rcv_packets"]

    start = wait_until(lambda: min(now := arrived()) > 200 and now)
    end = wait_until(lambda: (now := arrived())[1] > start[1] + 1500 and now)
    sent = [after - before for before, after in zip(start, end)]
    assert sent[1] / sum(sent) == pytest.approx(0.75, rel=0.05)
    assert sent[0] / sum(sent) == pytest.approx(0.25, rel=0.05)
