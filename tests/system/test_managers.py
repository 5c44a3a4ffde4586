"""Masters and standbys, built in and OpenSM."""

import os
import signal

from harness import finish, wait_until
from verbs_programs import listens

# The master has a host of its own, and its leaf keeps another.
FABRIC = "leaf-spine:leaves=2,spines=2,hosts=2"


def roles(ibemu):
    status = ibemu.json("status")
    return status["sm"], status["standby"]


def lids(ibemu):
    return {name: node["ports"][0]["lid"] for name, node in ibemu.nodes("host").items()}


def sent_bytes(ibemu):
    return sum(qp["sent_bytes"] for qp in ibemu.json("qps", "h2")["qps"])


def await_takeover(ibemu, master, standbys):
    def is_done():
        managers = ibemu.json("status")["managers"]
        return roles(ibemu) == ([master], standbys) and not any(m["sweeping"] for m in managers)

    wait_until(is_done)


def test_the_standby_replaces_a_killed_master_and_no_connection_breaks(ibemu):
    ibemu("up", FABRIC, "--standby", "h4")
    assert roles(ibemu) == (["h1"], ["h4"])
    before = lids(ibemu)
    ibemu.serve("h3", 5201, "iperf3", "-s", "-1")
    stream = ibemu.start("exec", "h2", "--", "iperf3", "-c", "h3", "-t", 4, "-b", "500M")
    writes = ["ib_write_bw", "-F", "-D", 4]
    server = ibemu.start("exec", "h3", "--", *writes)
    wait_until(lambda: listens(ibemu, "h3"))
    client = ibemu.start("exec", "h2", "--", *writes, "h3")
    wait_until(lambda: sent_bytes(ibemu))

    os.kill(ibemu.nodes("host")["h1"]["pid"], signal.SIGKILL)
    await_takeover(ibemu, "h4", [])
    for program in stream, client, server:
        finish(program)
    assert all(lids(ibemu)[host] == before[host] for host in ("h2", "h3", "h4"))
    ibemu.ping("h4", "h2")


def test_managers_start_and_stop_by_command(ibemu):
    ibemu("up", FABRIC, "--sm", "none")
    assert "master" in ibemu("sm", "start", "h2").stdout
    ibemu.ping("h1", "h4")
    assert "already" in ibemu("sm", "start", "h2", status=2).stderr
    ibemu("sm", "start", "h3", "--priority", 9)
    assert roles(ibemu) == (["h3"], ["h2"])
    ibemu("sm", "stop", "h3")
    await_takeover(ibemu, "h2", [])
    ibemu.ping("h3", "h1")
    assert "no built-in" in ibemu("sm", "stop", "h3", status=2).stderr


def test_the_file_places_the_managers(ibemu):
    text = f"ibemu: 1\nfrom: {FABRIC}\nsm: {{host: h2, priority: 3, standby: {{h3: 7, h4: 1}}}}\n"
    (ibemu.folder / "lab.yaml").write_text(text)
    ibemu("up", "lab.yaml")
    assert roles(ibemu) == (["h3"], ["h2", "h4"])


def start_opensm(ibemu, host, priority):
    folder = ibemu.folder
    places = [f"OSM_TMP_DIR={folder}", f"OSM_CACHE_DIR={folder}"]
    options = ["-p", priority, "-f", folder / "osm.log", "-d", 2, "--dump_files_dir", folder]
    return ibemu.start("exec", host, "--", "env", *places, "/usr/sbin/opensm", *options)


def sminfo(ibemu):
    program = ibemu.start("exec", "h2", "--", "/usr/sbin/sminfo")
    return program.communicate()[0]


def test_opensm_and_the_built_in_manager_hand_over_by_priority(ibemu):
    ibemu("up", FABRIC, "--sm-host", "h1:3")
    before = lids(ibemu)
    opensm = start_opensm(ibemu, "h4", 5)
    await_takeover(ibemu, "h4", ["h1"])
    wait_until(lambda: "priority 5 state 3" in sminfo(ibemu))
    ibemu.ping("h1", "h3")

    ibemu("sm", "start", "h3", "--priority", 9)
    await_takeover(ibemu, "h3", ["h1"])
    assert "priority 9 state 3" in sminfo(ibemu)
    wait_until(lambda: "Entering STANDBY" in (ibemu.folder / "osm.log").read_text())
    assert ibemu.on("h2", "/usr/sbin/saquery", "SMIR").stdout.count("SMInfoRecord") == 3
    ibemu.ping("h2", "h4")
    assert lids(ibemu) == before
    assert "SubnTrap" not in (ibemu.folder / "osm.log").read_text()
    opensm.terminate()


def test_a_built_in_standby_replaces_opensm(ibemu):
    ibemu("up", FABRIC, "--sm", "opensm", "--standby", "h4")
    await_takeover(ibemu, "h1", ["h4"])
    os.kill(ibemu.nodes("host")["h1"]["pid"], signal.SIGKILL)
    await_takeover(ibemu, "h4", [])
    ibemu.ping("h2", "h3")


RECORDS = {
    "NR": ("NodeRecord dump", 8),
    "LR": ("LinkRecord dump", 16),
    "SWIR": ("SwitchInfoRecord dump", 4),
    "LFTR": ("LFT Record dump", 4),
    "MFTR": ("MFT Record dump", 4),
    "GIR": ("GUIDInfo Record dump", 8),
    "PR": ("PathRecord dump", 64),
    "PIR 1": ("PortInfoRecord dump", 1),
    "--smkey 1 PKTR 1": ("PKeyTableRecord dump", 1),
    "VLAR 1": ("VLArbTableRecord dump", 2),
    "VLAR 1/0/1": ("VLArbTableRecord dump", 1),
    "SL2VL 1": ("SL2VLTableRecord dump", 1),
    "SR": ("ServiceRecord dump", 0),
    "-s": ("PortInfoRecord dump", 1),
}


def test_saquery_gets_every_kind_of_record(ibemu):
    ibemu("up", FABRIC)
    for words, (heading, count) in RECORDS.items():
        output = ibemu.on("h3", "/usr/sbin/saquery", *words.split()).stdout
        assert output.count(heading) == count, words + output


def test_osmtest_passes_against_the_built_in_administrator(ibemu):
    # It expects a group of 300 Gb/s to be refused, so the links must be slower.
    ibemu("up", "single:hosts=3,speed=QDR")
    for flow in "cvm":
        assert '" PASS' in ibemu.on("h2", "/usr/sbin/osmtest", "-f", flow, "-l", "log").stdout
