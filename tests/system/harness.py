"""Drives the real program, as a user would."""

import json
import os
import select
import subprocess
import sys
import time
from pathlib import Path

import pytest

SOURCE_DIR = Path(__file__).resolve().parents[2]
PROGRAM = Path(os.environ.get("IBEMU_PROGRAM", SOURCE_DIR / "build/ibemu"))

# Only a hang comes near this; no test asserts how long anything takes.
TIMEOUT_S = 120
# The first `vm start` on a machine also downloads and unpacks a kernel.
BOOT_TIMEOUT_S = 900


def wait_until(condition):
    """Returns the first true result of condition()."""
    deadline = time.monotonic() + TIMEOUT_S
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.02)
    return result


def peer(*arguments):
    """The command that runs a role of peer.py."""
    return [sys.executable, Path(__file__).with_name("peer.py"), *arguments]


def real_dump(name):
    path = SOURCE_DIR.parent / "shared/topologies" / name
    if not path.exists():
        pytest.skip(f"{name} is another project's file, and is not beside this checkout")
    return path


# Markup, a command, the end of an attribute and a spreadsheet's formula.
HOSTILE_TEXTS = ["<script>x()</script>", "$(touch x)", "x'><img src=x>", "=SUM(A1)"]


def hostile_topology(folder):
    """An ibsim file with a switch and three hosts of those names. Returns its own such name."""
    switch, *hosts = HOSTILE_TEXTS
    lines = [f'Switch 4 "{switch}"']
    lines += [f'[{port}] "{host}"[1]' for port, host in enumerate(hosts, 1)]
    for port, host in enumerate(hosts, 1):
        lines += ["", f'Hca 1 "{host}"', f'[1] "{switch}"[{port}]']
    name = "<script>$(touch x).net"
    (folder / name).write_text("\n".join(lines) + "\n")
    return name


class Ibemu:
    """The program, with fabrics of its own under `folder`, which is also where it runs."""

    def __init__(self, folder):
        self.folder = folder
        self.state = folder / "state"
        self.env = {**os.environ, "IBEMU_RUNTIME_DIR": str(self.state), "LC_ALL": "C"}
        self.env["PATH"] = f"{PROGRAM.parent}:{self.env['PATH']}"
        self.env["XDG_DATA_HOME"] = str(folder / "data")
        self.env["IBEMU_NO_KVM"] = "1"
        self.env.pop("IBEMU_FABRIC", None)
        self.prefix = []
        self.started = []

    def start(self, *words, **options):
        """Leaves the command running."""
        defaults = {
            "stdin": subprocess.DEVNULL,
            "stdout": subprocess.PIPE,
            "stderr": subprocess.PIPE,
            "text": True,
            "cwd": self.folder,
            "env": self.env,
        }
        command = [*self.prefix, PROGRAM, *map(str, words)]
        self.started.append(subprocess.Popen(command, **defaults | options))
        return self.started[-1]

    def __call__(self, *words, status=0, **options):
        return finish(self.start(*words, **options), status)

    def json(self, command, *words, **options):
        return json.loads(self(*command.split(), "--json", *words, **options).stdout)

    def on(self, host, *words, **options):
        return self("exec", host, "--", *words, **options)

    def outside(self, *words):
        """Runs another program on the fabric's machine, and returns what it prints."""
        command = [*self.prefix, *map(str, words)]
        env = self.env | {"PATH": f"{self.env['PATH']}:/usr/sbin"}
        return subprocess.check_output(command, env=env, timeout=TIMEOUT_S, text=True)

    def serve(self, host, port, *words):
        return int(self("exec", "-d", "--ready", port, host, "--", *words).stdout)

    def start_capture(self, *words, **options):
        """Returns once it is armed."""
        capture = self.start("capture", *words, **options)
        assert "capturing" in str(capture.stderr.readline())
        return capture

    def ping(self, source, *arguments, **options):
        return self.on(source, "ping", "-c", 1, "-W", 30, *arguments, **options)

    def ping_each(self, source, targets):
        script = 'for host; do ping -n -q -c 1 -W 30 "$host" || exit; done'
        replies = self.on(source, "sh", "-c", script, "sh", *targets).stdout
        assert replies.count(" 1 received") == len(targets)

    def nodes(self, kind):
        return {node["name"]: node for node in self.json("status")["nodes"] if node["type"] == kind}

    def lids(self):
        nodes = self.json("status")["nodes"]
        return {port["name"]: port["lid"] for node in nodes for port in node["ports"]}

    def await_rest(self):
        """Returns when every buffer and all credit is back where it belongs."""
        wait_until(lambda: not any(self.json("audit").values()))

    def counters(self):
        return {f"{port['node']}:{port['port']}": port for port in self.json("counters")["ports"]}

    def total(self, counter):
        return sum(port[counter] for port in self.counters().values())

    def close(self):
        for process in self.started:
            process.kill()
            process.wait()
        self("down", "--all")
        # pytest shows this if the test failed.
        for log in self.state.glob("*/log"):
            print(f"{log}:", *log.read_text(errors="replace").splitlines()[-40:], sep="\n")


def finish(process, status=0, timeout_s=TIMEOUT_S):
    stdout, stderr = process.communicate(timeout=timeout_s)
    assert process.returncode == status, f"{process.args}\n{stdout}\n{stderr}"
    return subprocess.CompletedProcess(process.args, status, stdout, stderr)


class Processes:
    """Watches processes by descriptor, so that a reused id cannot mislead."""

    def __init__(self, pids):
        self.pids = {os.pidfd_open(pid): pid for pid in set(pids)}

    def alive(self):
        ended, _, _ = select.select(list(self.pids), [], [], 0)
        for descriptor in ended:
            os.close(descriptor)
            del self.pids[descriptor]
        return sorted(self.pids.values())


def family(pid):
    """A process and its descendants."""
    lists = Path(f"/proc/{pid}/task").glob("*/children")
    children = [int(child) for listed in lists for child in listed.read_text().split()]
    return [pid] + [member for child in children for member in family(child)]
