"""What a newcomer types by analogy with another command."""

import os
import subprocess
import sys
import time

import pytest
from harness import SOURCE_DIR, TIMEOUT_S


def python(program, code):
    """Runs `code` with `fabric` attached to the running one."""
    env = program.env | {"PYTHONPATH": str(SOURCE_DIR / "control/python")}
    words = [sys.executable, "-c", f"import ibemu; fabric = ibemu.attach(); {code}"]
    return subprocess.run(words, env=env, capture_output=True, text=True, timeout=TIMEOUT_S)


def test_a_faults_id_is_not_taken_for_a_lid(pair):
    pair("fault", "add", "h2", "drop")
    pair("fault", "add", "h1", "drop")
    for verb in "list", "clear":
        assert f"fault {verb} --id 1" in pair("fault", verb, 1, status=2).stderr
    pair("fault", "clear", "--id", 1)
    assert [fault["id"] for fault in pair.json("fault list")["faults"]] == [2]


def test_break_takes_the_words_of_fault(pair):
    pair("break", "add", "tcp", "--at", "h2")
    pair("break", "add", "tcp.port", "==", 22)
    (left,) = pair.json("break clear", "--id", 1)["breakpoints"]
    assert left["filter"] == "tcp.port == 22"
    assert "needs FILTER" in pair("break", "add", status=2).stderr
    assert "goes with break clear" in pair("break", "tcp", "--id", 2, status=2).stderr
    assert "one id" in pair("break", "clear", 2, "--id", 2, status=2).stderr
    assert pair.json("break clear", 2)["breakpoints"] == []


def test_patch_save_writes_through_a_link_and_into_a_pipe(pair):
    target, link, pipe = (pair.folder / name for name in ("a.yaml", "link.yaml", "pipe.yaml"))
    target.write_text("old")
    link.symlink_to(target)
    assert "--force" in pair("patch", "save", link, status=2).stderr
    pair("patch", "save", link, "--force")
    assert link.is_symlink() and "ibemu: 1" in target.read_text()
    os.mkfifo(pipe)
    with open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)) as reader:
        pair("patch", "save", pipe)
        assert reader.read() == target.read_text()


def test_patch_save_names_the_file_that_it_cannot_write(pair):
    assert "cannot write no/a.yaml: No such" in pair("patch", "save", "no/a.yaml", status=2).stderr
    assert "is a folder" in pair("patch", "save", ".", status=2).stderr


def test_completion_goes_on_after_a_leading_name(pair):
    def complete(line):
        return pair("complete", "--", *line.split(" ")).stdout.split()

    assert complete("--name d") == ["default"]
    assert complete("--name default sta") == ["status"]
    assert complete("--name default link d") == ["down"]
    assert complete("--name default exec ") == ["h1", "h2"]


def test_a_saved_cabling_that_is_cut_short_is_noticed(pair):
    pair("patch", "save", "a.yaml")
    whole = (pair.folder / "a.yaml").read_text()
    assert pair("topo", "convert", "a.yaml").stdout == whole
    (pair.folder / "cut.yaml").write_text(whole[: whole.index("links:")])
    reading = pair.start("topo", "convert", "cut.yaml")
    assert "cut" in reading.communicate()[1].replace("cut.yaml", "")


def test_another_tools_word_leads_to_ours(ibemu):
    assert "did you mean 'down'" in ibemu("stop", status=2).stderr
    assert "did you mean '--version'" in ibemu("version", status=2).stderr


def test_a_kind_before_its_port_is_put_right(ibemu):
    assert "fault add h1 drop" in ibemu("fault", "add", "drop", "h1", status=2).stderr


def test_python_lists_one_fault_by_its_id(pair):
    pair("fault", "add", "h1", "drop")
    pair("fault", "add", "h2", "duplicate")
    shown = python(pair, "print(*(each['kind'] for each in fabric.fault_list(id=2)['faults']))")
    assert shown.stdout == "duplicate\n"


def test_python_refuses_a_program_in_a_list(pair):
    assert "TypeError: give each word" in python(pair, "fabric.run('h1', ['true'])").stderr


def test_a_timeout_is_always_a_time_and_c_always_a_count(ibemu):
    for command in "traffic", "sim":
        assert "--ack-timeout N" in ibemu(command, "--help").stdout
        assert "--timeout" in ibemu(command, "--timeout", 4, status=2).stderr
    assert "-c" in ibemu("sim", "single", "--workload", "pair", "--print", "-c", 1, status=2).stderr


def test_the_log_tells_the_time_as_events_do_in_any_zone(ibemu):
    before = time.time()
    ibemu("up", "single:hosts=2", env=ibemu.env | {"TZ": "EAST-5:30"})
    ibemu("link", "down", "h2")
    logged = ibemu.json("logs", env=ibemu.env | {"TZ": "WEST8"})["events"]
    shown = ibemu.json("top", "--top", 1, "--interval", "50ms")["events"]
    assert logged and shown
    for event in logged + shown:
        assert event.keys() == {"time", "node", "text"}
        assert before - 0.001 <= event["time"] <= time.time()


@pytest.mark.parametrize(
    "line",
    [
        "capture h1 -w",
        "patch save",
        "topo draw ring -o",
        "sim single --workload pair --html",
        "sim single --workload pair -w",
        "up single:hosts=2 --name other --capture",
    ],
)
def test_a_path_that_cannot_be_written_is_bad_input(pair, line):
    assert "cannot write no/a.svg: No such" in pair(*line.split(), "no/a.svg", status=2).stderr
