"""The Python package, and its pytest fixture."""

import json
import os
import shutil
import signal
import subprocess
import sys
import typing

import pytest
from harness import PROGRAM, SOURCE_DIR, TIMEOUT_S, Processes, wait_until

PACKAGE = SOURCE_DIR / "control/python"
SMALL = "leaf-spine:leaves=2,spines=2,hosts=1"


@pytest.fixture
def package(ibemu, monkeypatch):
    monkeypatch.syspath_prepend(PACKAGE)
    monkeypatch.chdir(ibemu.folder)
    monkeypatch.setenv("IBEMU_PROGRAM", str(PROGRAM))
    monkeypatch.setenv("IBEMU_RUNTIME_DIR", str(ibemu.state))
    monkeypatch.delenv("IBEMU_FABRIC", raising=False)
    return __import__("ibemu")


def assert_fits(value, hint):
    origin, inner = typing.get_origin(hint), typing.get_args(hint)
    if typing.is_typeddict(hint):
        assert hint.__required_keys__ <= value.keys()
        for key, member in typing.get_type_hints(hint).items():
            if key in value:
                assert_fits(value[key], member)
    elif origin in (list, dict):
        assert isinstance(value, origin)
        for item in value.values() if origin is dict else value:
            assert_fits(item, inner[-1])
    elif origin is typing.Literal:
        assert value in inner
    else:
        assert isinstance(value, hint)


class Checked:
    """Holds what each method returns to its annotation."""

    def __init__(self, fabric):
        self.fabric = fabric

    def __getattr__(self, name):
        method = getattr(self.fabric, name)

        def call(*operands, **flags):
            report = method(*operands, **flags)
            assert_fits(report, typing.get_type_hints(method)["return"])
            return report

        return call


def test_reports_and_changes_have_their_declared_types(package, tmp_path):
    with package.up(SMALL, routing="updn") as running:
        fabric = Checked(running)
        assert fabric.status()["routing"] == "updn"
        assert fabric.traffic("h1", "h2", count=10)["received"] == 10
        assert fabric.counters("h2", reset=True)["ports"][0]["rcv_packets"] >= 10
        assert fabric.trace("h1", "h2", send=True, sl=0)["confirmed"]
        assert len(fabric.routes()["switches"]) == 4 and fabric.routes_verify()["ok"]
        fabric.start("h2", "ibv_rc_pingpong", ready=18515)
        assert len(fabric.qps("h2")["qps"]) == 1
        assert fabric.fault_add("h2", "drop", share=1e-05) == fabric.fault_list()
        assert len(fabric.fault_clear()["faults"]) == 1
        assert fabric.sm_start("h2", priority=0)["standby"] == ["h2"]
        assert fabric.sm_stop("h2")["standby"] == []
        assert fabric.link_set("h2", width="1X")["links"][0]["speed"] == "1X NDR"
        assert not fabric.link_flap("leaf1:2", down=100)["settled"]
        assert fabric.link_up("leaf1:2")["settled"]
        assert fabric.link_down("leaf1:2", no_wait=True)["links"][0]["state"] == "down"
        assert fabric.node_kill("spine1")["state"] == "dead"
        assert fabric.node_start("spine1")["state"] == "running"
        assert fabric.patch_save(tmp_path / "a.yaml")["cables"] == 6
        assert fabric.patch_mirror("h1", "m")["monitors"] == fabric.patch_list()["monitors"]
        assert fabric.patch_unmirror("m")["monitors"] == []
        (cable,) = fabric.patch_disconnect("leaf1:2")["disconnected"]
        assert fabric.patch_connect(cable["a"], cable["b"], dry_run=True)["connected"] == [cable]
        assert len(fabric.patch_swap("h1", "h2", dry_run=True)["connected"]) == 2
        assert fabric.patch_load(tmp_path / "a.yaml")["connected"] == [cable]
        assert fabric.apply(SMALL)["added"] == [] and fabric.audit()["lost_buffers"] == 0
    assert running.logs().endswith("down\n")


def test_inject_takes_bytes_or_a_capture(package, tmp_path):
    with package.up("single:hosts=2") as running:
        fabric = Checked(running)
        with running.capture("h1", write=tmp_path / "a.pcapng", filter="src == h1 && vl == 0"):
            fabric.traffic("h1", "h2", count=3)
        lid = fabric.trace("h1", "h2")["dlid"]
        send = f"0002 {lid:04x} 0000 0001 0400 ffff 00000077 00000000"
        fabric.counters(reset=True)
        assert fabric.inject("sw1:1", hex=[send, send], add_crcs=True)["packets"] == 2
        replayed = fabric.inject("sw1:1", tmp_path / "a.pcapng", filter="len > 4096")
        assert (replayed["from"], replayed["to"], replayed["packets"]) == ("h1/ib0:1", "sw1:1", 3)
        wait_until(lambda: fabric.counters("h2")["ports"][0]["drops"] == {"no-qp": 5})
        with pytest.raises(package.InputError, match="two hexadecimal digits"):
            fabric.inject("sw1:1", hex=["0x0g"])


def test_programs_captures_and_events(package):
    with package.up("single:hosts=2") as fabric:
        assert fabric.run("h2", "sh", "-c", "hostname; cat", input="a").stdout == "h2\na"
        assert fabric.run("h1", "false", check=False).returncode == 1
        with fabric.capture("h2", write="a.pcapng", filter="src == h1 && vl == 0") as capture:
            counted = fabric.capture(all=True, write="b.pcapng", count=3)
            fabric.traffic("h1", "h2", count=7)
        assert capture.wait()["packets"] >= 7 and counted.stop() == {"packets": 3, "lost": 0}
        with fabric.events() as events:
            with pytest.raises(TimeoutError):
                events.wait("node", timeout=0)
            fabric.node_kill("h2")
            assert_fits(events.wait("node", node="h2", state="dead"), package.types.Event)
            fabric.down()
            assert [event["state"] for event in events if event["type"] == "link"] == ["down"]


def test_failures_carry_the_commands_own_words(package, ibemu):
    with pytest.raises(package.Error, match="did you mean 'ring'"):
        package.up("rnig:switches=3")
    with pytest.raises(package.Error, match="no fabric named 'default'"):
        package.attach()
    ibemu("up", "single:hosts=2")
    with package.attach() as fabric:
        with pytest.raises(package.InputError, match="h3"):
            fabric.link_down("h3")
        with pytest.raises(package.InputError, match="--count"):
            fabric.traffic("h1", "h2", cuont=1)
        with pytest.raises(package.InputError, match="h3"):
            fabric.capture("h3", write="a.pcapng")
        with pytest.raises(package.Error, match="sh on h1 ended with status 3:\nno"):
            fabric.run("h1", "sh", "-c", "echo no >&2; exit 3")
        fabric.fault_add("h2", "drop")
        assert fabric.traffic("h1", "h2", count=1)["lost"] == 1
    assert fabric.status()["name"] == "default"


def test_a_fabric_ends_with_the_python_that_started_it(ibemu):
    script = "import ibemu; f = ibemu.up('single'); print(f.status()['supervisor_pid']); input()"
    with subprocess.Popen(
        [sys.executable, "-uBc", script],
        env=ibemu.env | {"PYTHONPATH": str(PACKAGE)},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    ) as python:
        supervisor = Processes([int(python.stdout.readline())])
        os.kill(python.pid, signal.SIGKILL)
    wait_until(lambda: not supervisor.alive())


def test_pip_installs_the_fixture_which_runs_the_example_and_saves_a_failures_logs(ibemu):
    folder = ibemu.folder
    shutil.copytree(PACKAGE, folder / "source")
    shutil.copy(SOURCE_DIR / "examples/test_failover.py", folder)
    with open(folder / "test_failover.py", "a") as tests:
        tests.write("\ndef test_bad(ibemu_fabric):\n    ibemu_fabric.link_down('h2')\n    1 / 0\n")
    offline = "--no-index", "--no-build-isolation", "--no-cache-dir"
    pip = sys.executable, "-m", "pip", "install", "-q", *offline
    ibemu.outside(*pip, "--target", folder / "site", folder / "source")
    assert (folder / "site/ibemu/py.typed").exists()
    assert (folder / f"site/ibemu-{ibemu('--version').stdout.split()[1]}.dist-info").exists()

    output = subprocess.run(
        [sys.executable, "-m", "pytest", "--strict-markers", "test_failover.py"],
        env=ibemu.env | {"PYTHONPATH": str(folder / "site")},
        cwd=folder,
        capture_output=True,
        text=True,
        timeout=TIMEOUT_S,
    ).stdout
    assert "1 failed, 2 passed" in output and "is pulled" in output, output
    (saved,) = (folder / "ibemu-artifacts").iterdir()
    assert "is pulled" in (saved / "ibemu.log").read_text()
    assert "down" in [
        link["state"] for link in json.loads((saved / "status.json").read_text())["links"]
    ]
    assert ibemu.json("list")["fabrics"] == []
