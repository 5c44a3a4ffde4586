"""Runs every command in the lessons and in the README, and compares what they print."""

import contextlib
import os
import re
import signal
import subprocess
import tempfile
from dataclasses import replace

import pytest
from harness import PROGRAM, SOURCE_DIR, TIMEOUT_S, wait_until
from transcript import matches, mentions, read_steps

README = SOURCE_DIR / "README.md"
INDEX = SOURCE_DIR / "docs/lessons/README.md"
LESSONS = sorted(INDEX.parent.glob("[0-9]*.md"))

# tshark has Wireshark's dissectors, and needs no screen. A live capture gets some traffic to show,
# once its first byte says that it is armed.
WIRESHARK = """
[ $# = 1 ] && set -- -r "$1"
case $* in *"-k -i -") ;; *) exec tshark -Y _ws.malformed "$@" ;; esac
dd bs=1 count=1 status=none > first-byte
ibemu traffic all-to-all --count 1 > /dev/null
cat first-byte - | tshark -l -r - -T fields -e frame.protocols
"""
# `./dev` finds its packages installed and the program built: a test may change neither.
STAND_INS = {"wireshark": WIRESHARK, "dpkg-query": "echo installed", "ninja": "true"}

# The README shows no output, so here is what its sentences and comments promise. Any other command
# in it has to succeed.
README_PROMISES = """
```console
$ ./dev demo
...
4 packets transmitted, 4 received...
...
... receiver
...
$ ibemu up
default is up: 20 switches, 16 hosts ...
$ ibemu exec h1 -- ping -c 3 h16
...
3 packets transmitted, 3 received...
...
$ ibemu trace h1 h16
...
leaf8 ... h16...
delivered across 5 switches
$ ibemu exec h1 -- ib_write_bw h16
...
#bytes ...
65536 5000 ...
...
$ ibemu capture leaf1:4 -w - | wireshark -k -i -
...
erf:infiniband...
...
^C
```
"""
# This is the command that runs these tests.
README_OWN_RUNNER = "./dev test"


@pytest.fixture
def student(ibemu):
    """An empty folder, but for what the README expects of a checkout."""
    programs = ibemu.folder / "stand-ins"
    programs.mkdir()
    for name, script in STAND_INS.items():
        (programs / name).write_text(f"#!/bin/sh\n{script}\n")
        (programs / name).chmod(0o755)
    ibemu.env["PATH"] = f"{programs}:{ibemu.env['PATH']}:/usr/sbin"
    ibemu.env["XDG_CONFIG_HOME"] = str(ibemu.folder / "config")
    (ibemu.folder / "build").symlink_to(PROGRAM.parent)
    for name in ("dev", "examples"):
        (ibemu.folder / name).symlink_to(SOURCE_DIR / name)
    return ibemu


def printed(file):
    text = os.pread(file.fileno(), 1 << 24, 0).decode(errors="replace")
    return re.sub(r'Running as user "root".*\n', "", text)


def run(ibemu, step):
    """Returns the step's status, and all that a terminal would show."""
    with tempfile.TemporaryFile() as file:
        shell = subprocess.Popen(
            ["bash", "-c", step.command],
            stdin=subprocess.DEVNULL,
            stdout=file,
            stderr=file,
            cwd=ibemu.folder,
            env=ibemu.env,
            start_new_session=True,
        )
        try:
            if step.interrupted:
                return watch(shell, step, file)
            return shell.wait(TIMEOUT_S), printed(file)
        finally:
            interrupt(shell)


def watch(shell, step, file):
    """Waits for what the page shows before `^C`. The command must still be running then."""
    with contextlib.suppress(AssertionError):  # The caller says what did not match.
        wait_until(lambda: matches(step.shown, printed(file)) or shell.poll() is not None)
    assert shell.poll() is None, f"`{step.command}` ended by itself:\n{printed(file)}"
    return 0, printed(file)


def interrupt(shell):
    if shell.poll() is None:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(shell.pid, signal.SIGINT)
        shell.wait(TIMEOUT_S)


def follow(ibemu, page, steps):
    for step in steps:
        status, output = run(ibemu, step)
        if status != step.status or not matches(step.shown, output):
            shown = "\n".join(step.shown)
            pytest.fail(
                f"{page.name}:{step.line}: $ {step.command}\n"
                f"--- the page shows, with status {step.status}:\n{shown}\n"
                f"--- it printed, with status {status}:\n{output}",
                pytrace=False,
            )
    assert ibemu.json("list")["fabrics"] == [], f"{page.name} leaves a fabric running"


@pytest.mark.parametrize("page", LESSONS, ids=[page.stem for page in LESSONS])
def test_a_lesson_shows_what_its_commands_print(student, page):
    steps = read_steps(page.read_text())
    assert steps
    follow(student, page, steps)


def test_the_index_shows_what_its_commands_print(student):
    follow(student, INDEX, read_steps(INDEX.read_text()))


def test_the_readme_keeps_its_promises(student):
    steps = read_steps(README.read_text())
    commands = [step.command.split(" #")[0].strip() for step in steps]
    for promise in read_steps(README_PROMISES):
        at = commands.index(promise.command)
        steps[at] = replace(promise, line=steps[at].line)
    del steps[commands.index(README_OWN_RUNNER)]
    assert '/../dev" test' in (SOURCE_DIR / ".ci/run").read_text()
    follow(student, README, steps)
    assert (student.folder / "demo.pcapng").exists()


def test_commands_inside_sentences_run_or_have_such_flags(ibemu):
    pages = [README, INDEX, *LESSONS]
    spans = {tuple(words) for page in pages for words in mentions(page.read_text())}
    assert spans
    for words in spans:
        if words in {("help",), ("doctor",)}:
            ibemu(*words)
            continue
        known = ibemu(*words[: 2 if words[0] == "topo" else 1], "--help").stdout
        own = words[: words.index("--")] if "--" in words else words
        for flag in (word for word in own if re.fullmatch(r"--?[a-z-]+", word)):
            assert re.search(rf"{flag}\b", known), f"`ibemu {' '.join(words)}`"


def test_the_index_lists_every_lesson_and_every_link_leads_somewhere():
    for page in LESSONS:
        assert f"({page.name})" in INDEX.read_text()
    for page in [INDEX, *LESSONS]:
        for target in re.findall(r"\]\(([^):#]+)[#)]", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"


@pytest.mark.parametrize("block", ["$ echo a\nb", "$ false", "$ true\n[exit 1]", "$ echo a >&2"])
def test_a_page_that_is_wrong_fails(student, block):
    with pytest.raises(pytest.fail.Exception, match="README.md:2"):
        follow(student, INDEX, read_steps(f"```console\n{block}\n```\n"))
