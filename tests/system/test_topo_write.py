"""topo convert, cables and draw, and what other programs make of their output."""

import contextlib
import csv
import io
import json
import os
import subprocess
import uuid
from xml.etree import ElementTree

import pytest
from harness import SOURCE_DIR, TIMEOUT_S, real_dump, wait_until

SVG = "{http://www.w3.org/2000/svg}"
ODD_TEXT = '<b a="1"> &amp; \\N "w=99'
ODD_FILE = f"""ibemu: 1
speed: EDR
switches:
  sw: {{ports: 4, description: '{ODD_TEXT}'}}
hosts:
  h[1-2]:
links:
  - h[1-2] -- sw
"""


def source(name):
    return real_dump(name) if "." in name else name


def run(*command, **options):
    options |= {"capture_output": True, "text": True, "timeout": TIMEOUT_S}
    return subprocess.run(command, check=True, **options)


@contextlib.contextmanager
def ibsim(path):
    """Gives the environment of its clients."""
    env = os.environ | {"IBSIM_SOCKNAME": f"ibemu-test-{uuid.uuid4()}"}
    env["PATH"] += ":/usr/sbin"
    log = path.with_suffix(".log")
    command = ["stdbuf", "-oL", "ibsim", "-s", path]
    with log.open("w") as file:
        streams = {"stdin": subprocess.PIPE, "stdout": file, "stderr": file}
        with subprocess.Popen(command, env=env, cwd=path.parent, **streams) as process:
            try:
                wait_until(lambda: process.poll() is not None or "ready" in log.read_text())
                assert process.poll() is None, log.read_text()[-2000:]
                yield env
            finally:
                process.kill()


def cables(ibemu, topology, *flags):
    return list(csv.DictReader(io.StringIO(ibemu("topo", "cables", topology, *flags).stdout)))


def rediscovered(ibemu, topology):
    """What the real ibnetdiscover finds when ibsim has loaded our file."""
    ours, theirs = ibemu.folder / "ours.topo", ibemu.folder / "theirs.topo"
    ours.write_text(ibemu("topo", "convert", topology, "--to", "ibnetdiscover").stdout)
    with ibsim(ours) as env:
        theirs.write_text(run("ibsim-run", "ibnetdiscover", env=env, cwd=ibemu.folder).stdout)
    return theirs


def ends(rows):
    return [(row["from"], row["from_port"], row["to"], row["to_port"]) for row in rows]


@pytest.mark.parametrize(
    "name", ["fat-tree:speed=HDR", "ring:speed=QDR,width=1", "leaf-spine:rails=2,speed=EDR"]
)
def test_ibsim_builds_the_same_cables_at_the_same_rates(ibemu, name):
    assert cables(ibemu, rediscovered(ibemu, name)) == cables(ibemu, name)


@pytest.mark.parametrize(
    "name",
    [
        "h100-10k:mini",
        "avakas-2016.ports",
        "manpage-2007.topo",
        "mixed-ufm-lab-2021.topo",
        "ndr-dgx-2025.topo",
        "slurm-azure.topology.conf",
    ],
)
def test_ibsim_builds_the_same_cables(ibemu, name):
    """Its rates may differ: ibsim 0.10 does not know NDR or XDR."""
    found = cables(ibemu, rediscovered(ibemu, source(name)))
    assert ends(found) == ends(cables(ibemu, source(name)))


def test_ibsim_takes_no_description_for_an_option(ibemu):
    (ibemu.folder / "odd.yaml").write_text(ODD_FILE)
    assert len(cables(ibemu, rediscovered(ibemu, "odd.yaml"))) == 2


@pytest.mark.parametrize("name", ["fat-tree", "ring", "h200-2k:mini", "mixed-ufm-lab-2021.topo"])
def test_graphviz_lays_out_every_cable(ibemu, name):
    dot = run("dot", "-Tjson0", input=ibemu("topo", "convert", source(name), "--to", "dot").stdout)
    assert dot.stderr == ""
    assert len(json.loads(dot.stdout)["edges"]) == len(cables(ibemu, source(name)))


def test_a_description_stays_text_in_dot(ibemu):
    (ibemu.folder / "odd.yaml").write_text(ODD_FILE)
    dot = run("dot", "-Tsvg", input=ibemu("topo", "convert", "odd.yaml", "--to", "dot").stdout)
    links = ElementTree.fromstring(dot.stdout).iter(f"{SVG}a")
    tips = [link.get("{http://www.w3.org/1999/xlink}title") for link in links]
    assert ODD_TEXT.replace("\\", "\\x5c") in tips


def test_slurms_file_reads_back_as_the_same_tree(ibemu):
    result = ibemu("topo", "convert", "fat-tree", "--to", "slurm")
    assert "warning: Slurm's topology.conf has no place for: adapters and port" in result.stderr
    (ibemu.folder / "topology.conf").write_text(result.stdout)
    assert ibemu("topo", "convert", "topology.conf", "--to", "slurm").stdout == result.stdout


@pytest.mark.parametrize("form", ["yaml", "slurm"])
def test_what_we_write_shows_a_cut_between_lines_but_may_be_edited(ibemu, form):
    lines = ibemu("topo", "convert", "leaf-spine", "--to", form).stdout.splitlines(True)
    (ibemu.folder / "cut").write_text("".join(lines[:-2]))
    (ibemu.folder / "edited").write_text("".join(lines[:-2] + lines[-1:] + lines[-2:-1]))
    message = f"cut:{len(lines) - 2}: the file stops before its '# End of topology'"
    assert message in ibemu("topo", "convert", "cut").stderr
    assert ibemu("topo", "convert", "edited").stderr == ""


@pytest.mark.parametrize("spec", ["h200-2k", "h100-10k", "xdr-144"])
def test_a_preset_at_full_size_reads_back(ibemu, spec):
    written = {}
    for form in "yaml", "ibnetdiscover":
        written[form] = ibemu("topo", "convert", spec, "--to", form).stdout
        (ibemu.folder / form).write_text(written[form])
        report = ibemu.json("topo diff", spec, form)
        assert report["same"] and not report["renamed_nodes"]
    assert ibemu("topo", "convert", "yaml").stdout == written["yaml"]


def test_a_wrong_format_gets_the_nearest(ibemu):
    result = ibemu("topo", "convert", "ring", "--to", "yml", status=2)
    assert "did you mean 'yaml'?" in result.stderr and result.stdout == ""


def test_a_cable_has_no_type_until_it_has_a_length(ibemu):
    result = ibemu("topo", "cables", "single")
    assert result.stdout.splitlines()[1] == "h1/ib0,1,sw1,1,NDR,4X,,"
    assert "no length, and so no type, for 2 cables" in result.stderr
    assert ibemu.json("topo cables", "single")["cables"][0]["type"] is None
    assert "--length: 'x' is not" in ibemu("topo", "cables", "ring", "--length=x", status=2).stderr


def test_default_lengths_that_no_cable_needs_are_warned_of(ibemu):
    assert "--length has no effect" in ibemu("topo", "cables", "h200-2k:mini", "--length=2").stderr


def test_default_lengths_go_by_tier_and_are_counted(ibemu):
    totals = ibemu.json("topo cables", "fat-tree", "--length", "2.5,20m,100")["totals"]
    assert [(total["length_m"], total["type"], total["count"]) for total in totals] == [
        (2.5, "DAC", 16),
        (20, "AOC", 16),
        (100, "optics", 16),
    ]


@pytest.mark.parametrize("name", ["h100-10k:mini", "mixed-ufm-lab-2021.topo"])
def test_a_cable_list_reads_back(ibemu, name):
    text = ibemu("topo", "cables", source(name), "--length", 2).stdout
    (ibemu.folder / "cables.csv").write_text(text)
    assert sorted(ibemu("topo", "cables", "cables.csv").stdout.split()) == sorted(text.split())


def test_the_picture_of_ten_thousand_ports_renders_and_gives_its_totals(ibemu):
    ibemu("topo", "draw", "h100-10k", "-o", "design.svg", "--title", ODD_TEXT + "\x01")
    texts = [
        text.text for text in ElementTree.parse(ibemu.folder / "design.svg").iter(f"{SVG}text")
    ]
    assert texts[0] == ODD_TEXT.replace("\\", "\\x5c") + "\\x01"
    assert {"pod 5", "226 hosts", "256 cores", "10,240 cables", "×1,808"} <= set(texts)
    assert run("rsvg-convert", "design.svg", "-o", "design.png", cwd=ibemu.folder).stderr == ""


def test_the_picture_in_the_docs_is_current(ibemu):
    picture = (SOURCE_DIR / "docs/h100-10k.svg").read_text()
    is_current = ibemu("topo", "draw", "h100-10k", "-o", "-").stdout == picture
    assert is_current, "run: ibemu topo draw h100-10k -o docs/h100-10k.svg"


def test_a_drawing_replaces_the_file_that_a_link_points_to(ibemu):
    (ibemu.folder / "old.svg").write_text("old")
    (ibemu.folder / "link.svg").symlink_to("old.svg")
    ibemu("topo", "draw", "ring", "-o", "link.svg")
    assert (ibemu.folder / "old.svg").read_text() == ibemu("topo", "draw", "ring", "-o", "-").stdout


def test_a_failed_drawing_replaces_nothing(ibemu):
    for name in "old.svg", "plan.yaml":
        (ibemu.folder / name).write_text("kept")
    ibemu("topo", "draw", "fat-tree:k=3", "-o", "old.svg", status=2)
    assert "end it in .svg" in ibemu("topo", "draw", "ring", "-o", "plan.yaml", status=2).stderr
    assert {(ibemu.folder / name).read_text() for name in ("old.svg", "plan.yaml")} == {"kept"}
    result = ibemu("topo", "draw", "ring", "-o", "nowhere/a.svg", status=2)
    assert "cannot write nowhere/a.svg: No such file or directory" in result.stderr
