"""A cluster's own routes, from dump_fts, and the verifier against ibdmchk."""

import re
import subprocess

import pytest
from harness import TIMEOUT_S

PORT_LINE = re.compile(
    r"(CA|SW) +(\d+) +(\d+) 0x(\w+) \S+ +\S+ - (CA|SW) +(\d+) +(\d+) 0x(\w+) \( '(.*)' - '(.*)' \)"
)


def save(ibemu, name, *command):
    text = ibemu.on("h1", *command).stdout
    (ibemu.folder / name).write_text(text)
    return text


def dump(ibemu, *up):
    """Leaves cluster.topo and cluster.fts, and returns the text of the second."""
    ibemu("up", *up)
    save(ibemu, "cluster.topo", "ibnetdiscover")
    save(ibemu, "cluster.ports", "ibnetdiscover", "-p")
    tables = save(ibemu, "cluster.fts", "dump_fts")
    ibemu("down")
    return tables


def entries(tables):
    """{switch GUID: {LID: port}}"""
    return {
        guid: dict(re.findall(r"^(0x\w{4}) (\d+)", body, re.M))
        for guid, body in re.findall(r" guid (0x\w+)(.*?)dumped", tables, re.S)
    }


def with_entry(tables, switch, lid, entry):
    pattern = rf"(\({switch}\):\n(?:.*\n)*?)0x{lid:04x} \d+(.*\n)"
    changed, count = re.subn(pattern, rf"\g<1>0x{lid:04x} {entry}\2" if entry else r"\1", tables, 1)
    assert count == 1
    return changed


def test_opensms_routes_are_installed_as_they_were_dumped(ibemu):
    tables = dump(ibemu, "--sm", "opensm", "--routing", "minhop")
    assert ibemu.json("up", "cluster.topo", "--routes", "cluster.fts")["routing"] == "file"
    assert entries(ibemu.on("h1", "dump_fts").stdout) == entries(tables)
    assert len(entries(tables)) == 20
    assert ibemu.json("trace", "h1", "h16")["delivered"]
    ibemu.ping("h1", "h16")


def test_the_tables_of_some_switches_leave_the_others_computed(ibemu):
    ibemu("up", "chain:switches=2")
    lid = ibemu.json("trace", "h1", "h2")["dlid"]
    table = ibemu.on("h1", "ibroute", "-D", "0,1").stdout
    ibemu("down")
    (ibemu.folder / "one.fts").write_text(re.sub(rf"0x{lid:04x} .*\n", "", table))
    started = ibemu("up", "chain:switches=2", "--routes", "one.fts")
    assert "no table for 1 of the 2 switches" in started.stderr
    assert not ibemu.json("trace", "h1", "h2", status=1)["delivered"]
    assert ibemu.json("trace", "h2", "h1")["delivered"]


def test_a_bad_file_starts_nothing(ibemu):
    (ibemu.folder / "bad.fts").write_text("\nUnicast lids [0x0-0x1] of switch guid 0x99 (s):\n")
    refusal = ibemu("up", "--routes", "bad.fts", status=2).stderr
    assert "bad.fts:2: the topology has no switch with GUID 0x0000000000000099" in refusal
    assert not list(ibemu.state.glob("*/log"))
    for flag, value in ("--routing", "updn"), ("--sm", "opensm"), ("--sm", "none"):
        assert "--routes" in ibemu("up", "--routes", "bad.fts", flag, value, status=2).stderr


def subnet_list(ports):
    """OpenSM's subnet.lst, from what `ibnetdiscover -p` prints."""

    def end(kind, lid, port, guid, name):
        return (
            f"{{ {kind} Ports:{'10' if kind == 'SW' else '01'} SystemGUID:{guid} NodeGUID:{guid} "
            f"PortGUID:{guid} VenID:000000 DevID:0000 Rev:00000000 {{{name}}} "
            f"LID:{int(lid):04X} PN:{int(port):02X} }}"
        )

    return "".join(
        f"{end(*row[:4], row[8])} {end(*row[4:8], row[9])} PHY=4x LOG=ACT\n"
        for row in PORT_LINE.findall(ports)
    )


def ibdmchk(folder, tables):
    """It crashes after a good verdict, and always writes to /var/cache/ibutils."""
    (folder / "subnet.lst").write_text(subnet_list((folder / "cluster.ports").read_text()))
    (folder / "mcfdbs").write_text("")
    with (folder / "fdbs").open("w") as fdbs:
        for guid, table in entries(tables).items():
            print(f"dump_ucast_routes: Switch {guid}\nLID    : Port : Hops : Optimal", file=fdbs)
            fdbs.writelines(f"{lid} : {port}  : 01   : yes\n" for lid, port in table.items())
    script = (
        "ulimit -c 0; mount --bind . /var/cache/ibutils && "
        "exec stdbuf -oL ibdmchk -s subnet.lst -f fdbs -m mcfdbs"
    )
    command = ["unshare", "--map-root-user", "--mount", "sh", "-c", script]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=TIMEOUT_S)
    return done.stdout + done.stderr


def both_verdicts(ibemu, tables, status):
    (ibemu.folder / "judged.fts").write_text(tables)
    ibemu("up", "cluster.topo", "--routes", "judged.fts", "--pack", "all")
    ours = ibemu.json("routes", "--verify", status=status)
    ibemu("down")
    return ours, ibdmchk(ibemu.folder, tables)


@pytest.mark.parametrize(
    "topology, engine, has_loop",
    [
        ("fat-tree:k=4", "ftree", False),
        ("ring:switches=6", "updn", False),
        ("ring:switches=6", "minhop", True),
    ],
)
def test_ibdmchk_agrees_about_credit_loops(ibemu, topology, engine, has_loop):
    tables = dump(ibemu, topology, "--routing", engine)
    ours, theirs = both_verdicts(ibemu, tables, status=int(has_loop))
    assert f"Scanned:{ours['pairs']} CA to CA paths" in theirs
    assert ours["unreachable"] == 0
    assert bool(ours["credit_loop"]) == has_loop
    assert ("-E- credit loops in routing" in theirs) == has_loop
    assert ("-I- no credit loops found" in theirs and "-E-" not in theirs) != has_loop


def test_ibdmchk_counts_the_same_broken_pairs(ibemu):
    """h16 has LID 16, and hangs on port 2 of leaf8. Port 1 has h15, and port 3 a spine."""
    tables = dump(ibemu)
    for switch, entry, broken in (
        ("leaf2", None, 2),
        ("leaf8", None, 15),
        ("leaf8", "001", 15),
        ("leaf8", "003", 15),
    ):
        ours, theirs = both_verdicts(ibemu, with_entry(tables, switch, 16, entry), status=1)
        assert ours["unreachable"] == broken
        assert f"Found {broken} missing paths" in theirs
