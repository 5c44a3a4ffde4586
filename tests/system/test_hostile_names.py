"""Text from a user's file stays text in everything that ibemu writes. test_web.py has the page."""

import csv
import html.parser
import io
import json
import subprocess
from xml.etree import ElementTree

import pytest
from harness import HOSTILE_TEXTS, PROGRAM, TIMEOUT_S, hostile_topology


@pytest.fixture
def topology(ibemu):
    return hostile_topology(ibemu.folder)


def read_by(command, text):
    return subprocess.check_output(command, input=text, text=True, timeout=TIMEOUT_S)


@pytest.mark.parametrize("name", ["<script>", "$(x)"])
def test_such_a_name_is_refused_in_our_own_files(ibemu, name):
    (ibemu.folder / "t.yaml").write_text(f"ibemu: 1\nswitches:\n  {json.dumps(name)}:\n")
    assert "cannot be a name" in ibemu("topo", "check", "t.yaml", status=2).stderr


def test_a_picture_has_only_shapes_and_text(ibemu, topology):
    ibemu("topo", "draw", topology, "-o", "out.svg")
    elements = list(ElementTree.parse(ibemu.folder / "out.svg").iter())
    tags = {element.tag.rpartition("}")[2] for element in elements}
    assert tags <= {"svg", "g", "rect", "path", "text", "title"}
    assert topology in [element.text for element in elements]


def test_graphviz_finds_only_the_fabrics_nodes(ibemu, topology):
    graph = json.loads(
        read_by(["dot", "-Tjson"], ibemu("topo", "convert", topology, "--to", "dot").stdout)
    )
    names = {node["name"] for node in graph["objects"] if "pos" in node}
    assert names == {"script-x-script", "touch-x", "x-img-src-x", "SUM-A1"}
    assert len(graph["edges"]) == 3


def test_a_cable_list_has_no_formula(ibemu, topology):
    rows = list(csv.reader(io.StringIO(ibemu("topo", "cables", topology).stdout)))
    assert len(rows) == 4 and len({len(row) for row in rows}) == 1
    assert not [cell for row in rows for cell in row if cell.startswith(tuple("=+-@"))]


@pytest.mark.parametrize("form", ["yaml", "ibnetdiscover"])
def test_a_description_survives_converting(ibemu, topology, form):
    (ibemu.folder / "out").write_text(ibemu("topo", "convert", topology, "--to", form).stdout)
    again = ibemu("topo", "convert", "out", "--to", "ibnetdiscover").stdout
    assert all(text in again for text in HOSTILE_TEXTS)


class Page(html.parser.HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.text = set(), ""
        self.feed(text)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)

    def handle_data(self, data):
        self.text += data


def test_the_simulators_page_gains_no_element(ibemu, topology):
    ibemu("sim", topology, "--workload", "incast", "--size", "4K", "--html", "out.html")
    page = Page((ibemu.folder / "out.html").read_text())
    assert not page.tags & {"script", "img"}
    assert topology in page.text


def test_completion_offers_plain_words_and_runs_nothing(ibemu, topology):
    ibemu("up", topology, "--pack", "all")
    script = """source <("$0" completion); COMP_WORDS=("$0" counters "$1"); COMP_CWORD=2
                _ibemu "$0"; printf '%s\\n' "${COMPREPLY[@]}" """

    def complete(typed):
        command = ["bash", "-c", script, PROGRAM, typed]
        return subprocess.check_output(command, cwd=ibemu.folder, env=ibemu.env, text=True).split()

    assert sorted(complete("")) == ["SUM-A1", "script-x-script", "touch-x", "x-img-src-x"]
    assert complete("$(touch x)") == []
    assert not (ibemu.folder / "x").exists()
