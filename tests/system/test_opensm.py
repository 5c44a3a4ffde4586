"""Debian's OpenSM as a fabric's manager."""

import contextlib
import os
import re
import signal

import pytest
from diags import Managed, umad_case
from harness import finish, wait_until
from wire import tshark

GET, SET = 1, 2
PORT_INFO, MULTICAST_TABLE = 0x15, 0x1B

TWO_SUBNETS = """
ibemu: 1
switches: {a: {ports: 2}, b: {ports: 2}}
hosts:
  h[1-2]: {adapters: 2}
links:
  - h[1-2]/ib0 -- a:[1-2]
  - {link: "h[1-2]/ib1 -- b:[1-2]", speed: SDR, width: 1, mtu: 1024}
"""


@pytest.fixture
def ibemu(tmp_path):
    with contextlib.closing(Managed(tmp_path)) as program:
        yield program


def opensm_pid(ibemu):
    return int(wait_until(lambda: re.search(r"opensm\[(\d+)\]", ibemu("logs").stdout))[1])


def write_bandwidth(ibemu, client, server, *flags):
    command = ["ib_write_bw", "-n", 100, "-F", *flags]
    ibemu.serve(server, 18515, *command)
    ibemu.on(client, *command, server)


def switches_that_carried(ibemu, run, least_bytes):
    ibemu("counters", "--reset")
    run()
    ports = ibemu.counters().values()
    return {port["node"] for port in ports if port["xmit_bytes"] >= least_bytes} & set(
        ibemu.nodes("switch")
    )


@pytest.mark.parametrize("engine", ["ftree", "updn", "minhop", "dfsssp"])
def test_traffic_takes_the_paths_that_each_engine_sets(ibemu, engine):
    assert ibemu.json("up", "--sm", "opensm", "--routing", engine)["routing"] == engine
    path, way_back = ibemu.ibtracert("h3", "h16"), ibemu.ibtracert("h16", "h3")
    assert len(path) == 5 and path == ibemu.traced("h3", "h16")

    pinged = switches_that_carried(ibemu, lambda: ibemu.ping("h3", "-s", 60000, "h16"), 60000)
    assert pinged == {*path, *way_back}
    written = switches_that_carried(ibemu, lambda: write_bandwidth(ibemu, "h3", "h16"), 6000000)
    assert written == set(path)
    assert "SUBNET UP" in ibemu.opensm_log()
    assert not re.findall(r".*(?:ERR|0x01 ->).*", ibemu.opensm_log())


def test_second_sweep_changes_nothing(ibemu):
    def fabric():
        return sorted(ibemu.tool("sh", "-c", "iblinkinfo -l; dump_fts -n | grep ^0x").splitlines())

    def sweeps():
        return ibemu.opensm_log().count("SUBNET UP")

    ibemu("up", "--sm", "opensm")
    before, tables = sweeps(), fabric()
    ibemu("capture", "h1", "-d", "-w", "sweep.pcapng", "--filter", "vl == 15")
    os.kill(opensm_pid(ibemu), signal.SIGHUP)
    wait_until(lambda: sweeps() > before)
    assert fabric() == tables
    ibemu("down")

    def attributes(method):
        asked = f"infiniband.mad.method == {method}"
        rows = tshark(ibemu.folder / "sweep.pcapng", asked, "infiniband.mad.attributeid")
        return {int(attribute, 16) for attribute, in rows}

    assert PORT_INFO in attributes(GET)
    assert attributes(SET) <= {MULTICAST_TABLE}


def test_osmtest_passes(ibemu):
    ibemu("up", "single:hosts=2", "--sm", "opensm")
    # Flow v waits out two requests that OpenSM ignores. Flows a, s and f take 10 s or more.
    for flow in "cvemq":
        assert '" PASS' in ibemu.tool("osmtest", "-f", flow, "-t", 500, "-l", "osmtest.log")


def test_status_follows_opensm(ibemu):
    def managers():
        status = ibemu.json("status")
        return status["sm"], status["standby"], status["routing"]

    ibemu("up", "leaf-spine:leaves=2,spines=2,hosts=2", "--routing", "dfsssp")
    assert managers() == (["h1"], [], "dfsssp")
    ibemu("sm", "start", "h3", "--priority", 9)
    wait_until(lambda: managers() == (["h3"], ["h1"], "ftree"))
    os.kill(opensm_pid(ibemu), signal.SIGKILL)
    ibemu("sm", "stop", "h3")
    wait_until(lambda: managers() == ([], [], None))


def test_a_guest_cannot_take_the_host_of_a_running_opensm(ibemu):
    ibemu("up", "single:hosts=2", "--sm", "opensm")
    pid = opensm_pid(ibemu)
    refusal = ibemu("vm", "attach", "h1", status=1).stderr
    assert "OpenSM runs on h1" in refusal and f"process {pid}" in refusal
    assert "SMINFO_MASTER" in ibemu.tool("sminfo")
    os.kill(pid, signal.SIGKILL)
    wait_until(lambda: not ibemu.json("status")["sm"])
    ibemu("vm", "attach", "h1")


def test_up_says_how_to_get_a_missing_opensm(ibemu):
    hide = 'mount --bind /dev/null /usr/sbin/opensm && exec "$@"'
    ibemu.prefix = ["unshare", "--map-root-user", "--mount", "sh", "-c", hide, "sh"]
    assert "sudo apt install opensm" in ibemu("up", "--sm", "opensm", status=1).stderr
    ibemu.prefix = []
    assert ibemu.json("list")["fabrics"] == []


def test_opensm_logs_a_wrong_key(ibemu):
    ibemu("up", "single:hosts=3", "--sm", "opensm")
    ibemu.tool(*umad_case("send_wrong_qkey", ibemu.lid("h3")))
    wait_until(lambda: "num:258" in ibemu.opensm_log())
    assert ibemu.fields("smpquery", "portinfo", ibemu.lid("h3"))["QkeyViolations"] == "1"


@pytest.mark.parametrize("code, mtu", [(4, 2044), (5, 4092)])
def test_partitions_conf_sets_the_ipoib_mtu(ibemu, code, mtu):
    (ibemu.folder / "my.conf").write_text(f"Default=0x7fff, ipoib, mtu={code} : ALL=full;\n")
    ibemu("up", "single:hosts=2", "--sm-args", "-P my.conf")
    assert f" mtu {mtu} " in ibemu.tool("ip", "link", "show", "ib0")
    ibemu.ping("h1", "-s", 9000, "h2")


def test_lmc_and_m_key_are_obeyed(ibemu):
    (ibemu.folder / "my.conf").write_text("m_key 0x1234\nm_key_protection_level 2\n")
    ibemu("up", "leaf-spine:leaves=2,spines=2,hosts=2", "--sm-args", "--lmc 2 -F my.conf")
    query = ["smpquery", "-t", 50, "portinfo", ibemu.lid("h4") + 3]
    ibemu.tool(*query, status=255)
    info = ibemu.fields(*query, "-y", "0x1234", "-t", 5000)
    assert info["LMC"] == "2" and int(info["MkeyViolations"]) > 0
    wait_until(lambda: "num:256" in ibemu.opensm_log())
    write_bandwidth(ibemu, "h1", "h4", "-R")


def test_hosts_join_on_slow_links(ibemu):
    ibemu("up", "single:hosts=2", "--sm", "opensm", "--slowdown", 10000)
    ibemu.ping("h1", "h2")


def test_each_subnet_has_its_own_opensm_and_mtu(ibemu):
    (ibemu.folder / "two.yaml").write_text(TWO_SUBNETS)
    ibemu("up", "two.yaml", "--sm", "opensm", "--routing", "minhop")
    assert re.findall(r"ib\d:.* mtu (\d+)", ibemu.tool("ip", "link")) == ["4092", "1020"]
    ibemu.ping_each("h1", ["h2-ib0", "h2-ib1"])


def test_librdmacm_works_without_namespaces(ibemu):
    ibemu("up", "single:hosts=2", "--sm", "opensm", "--no-netns")
    assert "SMINFO_MASTER" in ibemu.tool("sminfo")
    write_bandwidth(ibemu, "h1", "h2", "-R")


def test_up_says_when_opensm_ends_early(ibemu):
    failure = ibemu("up", "single:hosts=2", "--sm-args", "--version", status=1).stderr
    assert "OpenSM has ended" in failure and "opensm.log" in failure


def test_up_says_when_opensm_falls_back(ibemu):
    notice = finish(ibemu.start("up", "ring:switches=5", "--sm", "opensm")).stderr
    assert "OpenSM routes with minhop instead of ftree" in notice


def test_run_saves_the_log(ibemu):
    ibemu("run", "single:hosts=2", "--sm", "opensm", "--artifacts", "out", "--", "true")
    assert "SUBNET UP" in (ibemu.folder / "out/opensm.log").read_text()


def test_opensm_started_by_hand_manages_a_bare_fabric(ibemu):
    ibemu("up", "single:hosts=2", "--sm", "none")
    ibemu.env["OSM_CACHE_DIR"] = str(ibemu.folder)
    command = ["opensm", "-F", os.devnull, "-f", "opensm.log", "--dump_files_dir", "."]
    ibemu("exec", "-d", "h1", "--", *command)
    wait_until(lambda: ibemu("logs").stdout.count("has joined") == 2)
    assert ibemu.ping("h1", "h2").stderr == ""
