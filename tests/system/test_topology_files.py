"""Files as the real ibnetdiscover prints them, and files that are beyond the limits."""

import os
import subprocess

import pytest
from harness import TIMEOUT_S, wait_until

NET = """\
switchguid=0x100
Switch 8 "leaf" # "MF0;leaf1:SX6036/U1" base port 0 lid 1 lmc 0
[1] "a"[1] # "" lid 3 4xFDR
[2] "a"[2] # "" lid 4 2xHDR
[3] "b"[1] # "" lid 5 4xQDR
[4] "c"[1] # "" lid 6 4xEDR
[5] "gate"[1]
[8] "top"[1] # "" lid 2 12xDDR

Switch 2 "top" # "Quantum Mellanox Technologies" base port 0 lid 2 lmc 0
[1] "leaf"[8] # "" lid 1 12xDDR

caguid=0x200
Ca 2 "a" # "n1 mlx4_0"
[1] "leaf"[1] # lid 3 lmc 0 "" lid 1 4xFDR
[2] "leaf"[2] # lid 4 lmc 0 "" lid 1 2xHDR

Ca 1 "b" # "it's 'a' - 'b'  #2"
[1] "leaf"[3] # lid 5 lmc 0 "" lid 1 4xQDR

Ca 1 "c" # "MT4129 ConnectX7   Mellanox Technologies"
[1] "leaf"[4] # lid 6 lmc 0 "" lid 1 4xEDR

rtguid=0x300
Rt 1 "gate" # "router"
[1] "leaf"[5]
"""
NAME_MAP = '0x101 "spine1"\n0x205 "n2 HCA-1"\n'
CABLES = {
    ("leaf1:1", "n1/ib0:1", "FDR", "4X"),
    ("leaf1:2", "n1/ib0:2", "HDR", "2X"),
    ("it-s-a--b-2/ib0:1", "leaf1:3", "QDR", "4X"),
    ("leaf1:4", "n2/ib0:1", "EDR", "4X"),
    ("leaf1:5", "router:1", "SDR", "4X"),
    ("leaf1:8", "spine1:1", "DDR", "12X"),
}
MEMORY_CAP_MIB = 512


@pytest.fixture
def discover(tmp_path):
    """Runs ibnetdiscover on NET, and returns the file with all that it printed."""
    (tmp_path / "net").write_text(NET)
    (tmp_path / "map").write_text(NAME_MAP)
    env = os.environ | {"IBSIM_SOCKNAME": f"ibemu-{os.getpid()}", "PATH": "/usr/bin:/usr/sbin"}
    log, dump = tmp_path / "ibsim.log", tmp_path / "dump"

    def run(*flags):
        with dump.open("w") as output:
            command = ["ibsim-run", "ibnetdiscover", *flags]
            options = {"stdout": output, "stderr": output, "cwd": tmp_path, "env": env}
            subprocess.run(command, check=True, timeout=TIMEOUT_S, **options)
        return dump

    with log.open("w") as output:
        command = ["stdbuf", "-oL", "ibsim", "-s", "-n", "net"]
        simulator = subprocess.Popen(command, stdout=output, stderr=output, cwd=tmp_path, env=env)
    try:
        wait_until(lambda: "ready" in log.read_text())
        yield run
    finally:
        simulator.kill()
        simulator.wait()


def cables(ibemu, *words):
    rows = [row.split(",") for row in ibemu("topo", "cables", *words).stdout.splitlines()[1:]]
    return {(*sorted([":".join(row[:2]), ":".join(row[2:4])]), *row[4:6]) for row in rows}


def test_every_option_of_ibnetdiscover_gives_the_same_fabric(ibemu, discover):
    for flags in [], ["-g"], ["-f"], ["-s"], ["-m"], ["-p"], ["-p", "-s"]:
        assert cables(ibemu, discover(*flags), "--node-name-map", "map") == CABLES, flags
        assert cables(ibemu, discover(*flags, "--node-name-map", "map")) == CABLES, flags
    assert "without -l" in ibemu("topo", "check", discover("-l"), status=2).stderr
    discover("--cache", "cache")
    assert "--load-cache" in ibemu("topo", "check", "cache", status=2).stderr


def test_a_list_of_cables_that_we_wrote_reads_back(ibemu):
    spec = "leaf-spine:rails=2,uplinks=2,uplink-speed=XDR"
    written = ibemu("topo", "cables", spec, "--length", "1.5,20").stdout
    (ibemu.folder / "cables.csv").write_text(written)
    again = ibemu("topo", "cables", "cables.csv")
    assert (again.stdout, again.stderr.count("warning")) == (written, 0)


def test_slurm_includes_files_from_the_folder_of_the_one_that_names_them(ibemu):
    (ibemu.folder / "etc/racks").mkdir(parents=True)
    (ibemu.folder / "etc/topology.conf").write_text("Include racks/all\nInclude top # last\n")
    (ibemu.folder / "etc/racks/all").write_text("SwitchName=s1 Nodes=a,b\ninclude two\n")
    (ibemu.folder / "etc/top").write_text("SwitchName=top Switches=s[1-2]\n")
    two = ibemu.folder / "etc/racks/two"
    two.write_text("SwitchName=s2 Nodes=b,c\n")
    report = ibemu.json("topo check", "etc/topology.conf")
    assert (report["switches"], report["hosts"], report["links"]) == (3, 3, 6)
    for text, message in {
        "\nSwitchName=s2 Switches=gone\n": "etc/racks/two:2: gone has no SwitchName line",
        "SwitchName=s1 Nodes=c\n": "etc/racks/two:1: s1 is also on line 1 of etc/racks/all",
        "Include two\n": "etc/racks/two:1: Include leads through more than 8 files",
        "Include /dev/null\n" * 1000: "more than 1000 files",
    }.items():
        two.write_text(text)
        assert message in ibemu("topo", "check", "etc/topology.conf", status=2).stderr


def test_a_dash_is_standard_input(ibemu):
    (ibemu.folder / "piped").write_text("SwitchName=s Nodes=a,b\n")
    with (ibemu.folder / "piped").open() as piped:
        assert ibemu.json("topo check", "-", stdin=piped)["hosts"] == 2


def test_a_name_map_need_only_serve_the_dump_that_a_plan_is_compared_with(ibemu):
    (ibemu.folder / "plan").write_text("from,to\nh1,sw1\n")
    (ibemu.folder / "dump").write_text(
        ibemu("topo", "convert", "plan", "--to=ibnetdiscover").stdout
    )
    guid = (ibemu.folder / "dump").read_text().split('"S-')[1][:16]
    (ibemu.folder / "map").write_text(f'0x{guid} "top"\n')
    for found, warnings in ("dump", 0), ("plan", 1):
        result = ibemu("topo", "diff", "plan", found, "--node-name-map", "map")
        assert result.stderr.count("map names no node") == warnings


BOMBS = {
    "nested more than 16 deep": "ibemu: 1\nlinks: " + "[" * 100_000,
    "more than 100000 names": "ibemu: 1\nhosts:\n  h[1-999999999][1-999999999]:\n",
    "more than 2000000 members": "ibemu: 1\nfrom: single\npartitions:\n  p:\n    pkey: 1\n"
    + "    members:\n      - &all h[1-100000]\n"
    + "      - *all\n" * 10_000,
    "more than 1024 MiB": f"ibemu: 1\nremove:\n  - &long {'x' * 1_000_000}\n"
    + "  - *long\n" * 2000,
    "more than 1000000 cables": "ibemu: 1\nhosts: {'h[1-9999]': }\n"
    + "links:\n  - mesh: h[1-9999] -- h[1-9999]\n",
    "more than 2000000 ports": "".join(f'Switch 254 "s{n}"\n' for n in range(8000)),
    "more than 1000000 names": "".join(f"SwitchName=s{n} Nodes=n[1-9999]\n" for n in range(9999)),
    "more than 49151 switches": "from,to\n" + "".join(f"h{n},sw{n}\n" for n in range(30_000)),
    "more than 5000000 lines": "SwitchName=s Nodes=n\n" + "\n" * 5_000_000,
}


@pytest.fixture
def capped(ibemu):
    ibemu.prefix = ["prlimit", f"--as={MEMORY_CAP_MIB << 20}"]
    return ibemu


@pytest.mark.parametrize("limit", BOMBS)
def test_a_file_beyond_a_limit_is_refused_under_a_memory_cap(capped, limit):
    (capped.folder / "bomb").write_text(BOMBS[limit])
    assert limit in capped("topo", "check", "bomb", status=2).stderr


def test_a_huge_or_endless_file_is_refused_under_a_memory_cap(capped):
    with (capped.folder / "huge").open("w") as huge:
        huge.truncate(1 << 33)
    for path in "huge", "/dev/zero":
        assert "larger than 128 MiB" in capped("topo", "check", path, status=2).stderr
