"""The command line's conventions: help, errors, exit statuses and reports."""

import os
import re
import shlex
import subprocess

import pytest
from harness import SOURCE_DIR, finish, wait_until

COMMANDS = """
    up down list logs run exec shell mpirun status trace routes counters capture traffic doctor
    fault apply audit
""".split() + [
    "inject",
    "link set",
    "link flap",
    "node kill",
    "patch connect",
    "patch save",
    "topo check",
    "topo diff",
    "vm start",
    "vm exec",
    "vm stop",
    "vm attach",
]


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_an_example_and_the_docs_have_its_flags(ibemu, command):
    text = ibemu(*command.split(), "--help").stdout
    assert f"ibemu {command}" in text.split("Example:")[1]
    assert f"\n  {command} " in ibemu("--help").stdout
    docs = (SOURCE_DIR / "docs/commands.md").read_text()
    for flag in re.findall(r"^  (?:-\w, )?(--[\w-]+)", text, re.MULTILINE):
        assert re.search(rf"{flag}\b", docs)


def test_the_man_page_formats_without_warnings(ibemu):
    groff = ["groff", "-man", "-ww", "-Tascii", "-P-cbou"]
    page = subprocess.run(groff, input=ibemu("manual").stdout, capture_output=True, text=True)
    assert page.stderr == ""
    assert all(f"   ibemu {command} [FLAGS]" in page.stdout for command in COMMANDS)


def test_version(ibemu):
    assert re.fullmatch(r"ibemu \d+\.\d+\.\d+\n", ibemu("--version").stdout)


@pytest.mark.parametrize(
    "line, status, message",
    [
        ("", 2, "usage"),
        ("stauts", 2, "did you mean 'status'"),
        ("up --rooting=updn", 2, "did you mean '--routing'"),
        ("up --routing", 2, "--routing needs"),
        ("up --routing ftre", 2, "ftree"),
        ("up --slowdown 0", 2, "--slowdown takes a number from 1"),
        ("up --slowdown nan", 2, "--slowdown takes"),
        ("up --pack -1", 2, "--pack takes"),
        ("up --hoq-life soon", 2, "such as 10ms"),
        ("up --hoq-life 1h", 2, "at most 2.1s"),
        ("traffic h1 h2 --duration 721h", 2, "to 720h"),
        ("up --sm opensm --routing fat", 2, "no routing engine 'fat'"),
        ("up --sm builtin --sm-args=-Q", 2, "use --sm opensm"),
        ("up --adaptive --routing minhop", 2, "safe from credit loops"),
        ("up --adaptive --sm none", 2, "settings of the subnet manager"),
        ("up --link-layer ethernet --sm opensm", 2, "Ethernet has none"),
        ("up --sm none --routing updn", 2, "subnet manager"),
        ("up --name ../x", 2, "cannot name a fabric"),
        ("up fat-tre", 2, "fat-tree"),
        ("up missing.yaml", 2, "missing.yaml"),
        ("up a b", 2, "does not expect 'b'"),
        ("up single --capture no/such/folder", 2, "no/such/folder"),
        ("status", 1, "ibemu up"),
        ("status --json=yes", 2, "takes no value"),
        ("trace h1", 2, "needs SRC DST"),
        ("trace h1 h2 --sl 16", 2, "from 0 to 15"),
        ("traffic incst", 2, "did you mean 'incast'"),
        ("traffic h1 h2 --size 99999999999G", 2, "--size takes"),
        ("capture", 2, "--all"),
        ("capture h1 --all", 2, "either"),
        ("capture h1 -d", 2, "-d needs -w"),
        ("exec h1", 125, "CMD"),
        ("exec h1 -- true", 125, "no fabric"),
        ("run fat-tre -- true", 125, "fat-tree"),
        ("down", 0, "no fabric"),
    ],
)
def test_a_mistake_is_named_and_starts_nothing(ibemu, line, status, message):
    result = ibemu(*line.split(), status=status)
    assert message in result.stderr
    assert result.stdout == ""
    assert ibemu.json("list")["fabrics"] == []


def test_a_bad_file_is_named_with_its_line(ibemu):
    (ibemu.folder / "lab.yaml").write_text("ibemu: 1\nswitchs:\n")
    assert "lab.yaml:2" in ibemu("up", "lab.yaml", status=2).stderr


def test_a_mistyped_node_gets_the_nearest_name(fat_tree):
    for line in "trace h1 laef8", "routes laef8", "counters laef8", "capture laef8", "logs laef8":
        assert "'leaf8'" in fat_tree(*line.split(), status=2).stderr
    assert "leaf1" in fat_tree.on("leaf1", "true", status=125).stderr


def test_a_node_is_named_by_name_lid_or_guid(fat_tree):
    (port,) = fat_tree.nodes("host")["h16"]["ports"]
    by_name = fat_tree.json("trace", "h1", "h16")["hops"]
    for name in port["lid"], port["guid"], "h16/ib0:1":
        assert fat_tree.json("trace", "--sl=0", "h1", name)["hops"] == by_name
    assert fat_tree.on(port["lid"], "uname", "-n").stdout == "h16\n"


def test_status_shows_the_whole_fat_tree(fat_tree):
    status = fat_tree.json("status")
    assert len({node["pid"] for node in status["nodes"]}) == 36
    assert len({port["lid"] for node in status["nodes"] for port in node["ports"]}) == 36
    assert [link["state"] for link in status["links"]] == ["active"] * 48
    assert re.search(r"^h16/ib0:1 .* ib0 +198\.18\.", fat_tree("status").stdout, re.MULTILINE)


def test_routes_agree_with_trace_and_verify(fat_tree):
    trace = fat_tree.json("trace", "h1", "h16", "--send")
    assert trace["delivered"] and trace["confirmed"]
    for hop in trace["hops"]:
        table = fat_tree("routes", hop["switch"]).stdout
        assert re.search(rf"^{hop['switch']} +{trace['dlid']} +{hop['out_port']} +h16", table, re.M)
    verdict = fat_tree.json("routes", "--verify")
    assert (verdict["pairs"], verdict["unreachable"], verdict["max_hops"]) == (240, 0, 5)


def test_counters_count_and_reset(pair):
    pair("traffic", "h1", "h2", "--count", 1000, "--size", 64)
    (port,) = pair.json("counters", "h1", "--reset")["ports"]
    assert 1000 <= port["xmit_packets"] < 1100
    assert pair.json("counters", "h1")["ports"][0]["xmit_packets"] < 100
    assert pair("counters").stdout.split()[:3] == ["NODE", "PORT", "XMIT_PACKETS"]


def test_counters_of_one_port_reset_no_other(pair):
    (switch,) = pair.nodes("switch")
    pair("traffic", "h1", "h2", "--count", 1000, "--size", 64)
    assert [port["port"] for port in pair.json("counters", f"{switch}:2", "--reset")["ports"]] == [
        2
    ]
    counters = pair.counters()
    assert counters[f"{switch}:2"]["xmit_packets"] < 100 < counters[f"{switch}:1"]["rcv_packets"]


def test_exec_keeps_the_folder_environment_input_and_status(pair):
    (pair.folder / "input").write_text("typed")
    script = 'echo "$(uname -n) $PWD $GREETING $(cat)"; exit 42'
    with open(pair.folder / "input") as stdin:
        options = {"env": pair.env | {"GREETING": "hello"}, "stdin": stdin, "status": 42}
        assert (
            pair.on("h2", "sh", "-c", script, **options).stdout == f"h2 {pair.folder} hello typed\n"
        )
    pair.on("h1", "./input", status=126)
    pair.on("h1", "no-such-program", status=127)
    pair("exec", "-d", "h1", "--", "no-such-program", status=127)


def test_shell_keeps_the_terminal(pair):
    master, terminal = os.openpty()
    os.write(master, b"test -t 0 && uname -n; exit\n")
    assert pair("shell", "h2", stdin=terminal, env=pair.env | {"SHELL": "sh"}).stdout == "h2\n"
    os.close(terminal)
    os.close(master)


def test_a_server_that_fails_early_gives_its_status_and_logs_why(pair):
    pair("exec", "-d", "--ready", 80, "h1", "--", "sh", "-c", "echo no disk >&2; exit 3", status=3)
    wait_until(lambda: "no disk" in pair("logs", "h1").stdout)
    assert "no disk" not in pair("logs", "h2").stdout


def test_logs_follow_until_the_fabric_ends(pair):
    follower = pair.start("logs", "-f", "h1")
    pair("exec", "-d", "h1", "--", "echo", "news")
    assert any(line.endswith("news\n") for line in follower.stdout)
    pair("down")
    finish(follower)
    assert any(event["text"].endswith("news") for event in pair.json("logs")["events"])


def test_other_peoples_text_cannot_steer_the_terminal(ibemu):
    name = "lab\033[2J.yaml"
    (ibemu.folder / name).write_text("ibemu: 1\nfrom: single:hosts=2\n")
    ibemu("up", name)
    ibemu("exec", "-d", "h1", "--", "printf", r"\033[2Jcleared\377\n")
    wait_until(lambda: "cleared" in ibemu("logs").stdout)
    shown = [ibemu(command).stdout for command in ("list", "status", "logs")]
    for text in shown + [ibemu("trace", "h1", "\033[2J", status=2).stderr]:
        assert "\033" not in text and "[2J" in text


def test_output_that_cannot_be_written_is_a_failure(pair):
    with open("/dev/full", "w") as full:
        assert "cannot write" in pair("status", stdout=full, status=1).stderr


def test_bash_completes_commands_flags_values_and_nodes(pair):
    def complete(line):
        words = shlex.join(["ibemu", *line.split(" ")])
        script = f"""source <(ibemu completion); COMP_WORDS=({words})
            COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1)); _ibemu ibemu; echo "${{COMPREPLY[*]}}" """
        return subprocess.check_output(["bash", "-c", script], env=pair.env, text=True).split()

    assert complete("tra") == ["trace", "traffic"]
    assert complete("up --routi") == ["--routing"]
    assert complete("up --routing ")[:3] == ["ftree", "updn", "minhop"]
    assert complete("up --routing df") == ["dfsssp"]
    assert complete("v") == ["vm"]
    assert complete("vm st") == ["start", "stop"]
    assert complete("vm stop ") == ["h1", "h2"]
    assert complete("exec ") == ["h1", "h2"]
    assert complete("status --name d") == ["default"]


def test_doctor_passes_here_and_names_what_fails(ibemu):
    assert ibemu.json("doctor")["ok"]
    ibemu.state.chmod(0o777)
    assert "IBEMU_RUNTIME_DIR" in ibemu("doctor", status=1).stdout
    ibemu.state.chmod(0o700)
