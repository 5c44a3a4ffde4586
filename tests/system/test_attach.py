"""A RoCE port's Ethernet side, driven frame by frame, and what `vm start` says when it cannot."""

import contextlib
import ipaddress
import os
import random
import shutil
import struct
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from ethernet import BTH_AT, ICRC_BYTES, Station, has_right_icrc, is_roce
from harness import Processes, finish, wait_until
from sessions import offline
from wire import pcap_records, pcapng_records, tshark

H2_IP = ipaddress.ip_address("198.18.0.2").packed


def attach(ibemu, host):
    return contextlib.closing(Station(*ibemu.json("vm attach", host)["interfaces"]))


@pytest.fixture
def stations(fat_tree):
    """In place of h1 and h16. Each has resolved the other."""
    with attach(fat_tree, "h1") as first, attach(fat_tree, "h16") as last:
        assert first.resolve(last.ip, last) == last.mac
        assert last.resolve(first.ip, first) == first.mac
        yield first, last


def roce_counters(ibemu, host):
    (port,) = ibemu.json("counters", host)["guests"]
    return port


def numbered_frames(sender, receiver, count):
    return [sender.roce(receiver, psn, random.Random(psn).randbytes(4096)) for psn in range(count)]


def assert_arrive(receiver, frames):
    for sent in frames:
        arrived = receiver.receive(is_roce)
        assert arrived[BTH_AT:-ICRC_BYTES] == sent[BTH_AT:-ICRC_BYTES]
        assert has_right_icrc(arrived)


def test_attach_prints_qemu_arguments_and_stop_gives_the_host_back(pair):
    words = pair("vm", "attach", "h1").stdout.split()
    (guest,) = pair.json("status")["guests"]
    (interface,) = guest["interfaces"]
    assert (guest["host"], guest["kind"], guest["state"]) == ("h1", "socket", "waiting")
    assert words[::2] == ["-netdev", "-device"]
    assert f"addr.path={interface['socket']}" in words[1]
    assert f"mac={interface['mac']},host_mtu=4200" in words[3]
    assert "vm stop h1" in pair("vm", "attach", "h1", status=1).stderr
    assert "attached" in pair("vm", "exec", "h1", "true", status=125).stderr

    on_host = pair.on("h1", "ip", "link", "show", "ib0")
    assert "NO-CARRIER" in on_host.stdout and "ibemu vm exec" in on_host.stderr
    pair.on("h1", "ibv_rc_pingpong", status=1)
    assert "a guest has taken the host's place" in pair("logs", "h1").stdout

    pair("vm", "stop", "h1")
    assert not os.path.exists(interface["socket"])
    assert "ibemu vm start h1" in pair("vm", "stop", "h1", status=1).stderr
    pair.ping("h1", "h2")
    pair.serve("h1", 7174, "rping", "-s", "-C", 3)
    pair.on("h2", "rping", "-c", "-a", "h1", "-C", 3, "-V")


def test_each_rail_of_a_host_gets_its_own_cable(ibemu):
    ibemu("up", "leaf-spine:leaves=2,hosts=2,rails=2")
    guest = ibemu.json("vm attach", "h1")
    assert guest["qemu_arguments"][::2] == ["-netdev", "-device"] * 2
    assert "rdma link add rxe1 type rxe netdev eth1" in guest["setup"]
    with contextlib.closing(Station(guest["interfaces"][1])) as station:
        assert station.resolve(ipaddress.ip_address("198.18.64.2").packed)
    assert [port["interface"] for port in ibemu.json("counters")["guests"]] == ["ib0", "ib1"]


def test_neighbours_learn_that_a_port_has_changed_hands(pair):
    def await_announcement(*words):
        capture = pair.start_capture("h2", "--filter", "src == h1 && arp", "-c", 1)
        pair("vm", *words)
        finish(capture)

    pair.ping("h2", "h1")
    await_announcement("attach", "h1")
    await_announcement("stop", "h1")
    pair.ping("h2", "h1")


def test_a_program_loses_its_device_to_a_guest(pair):
    pair.serve("h1", 7174, "rping", "-s", "-P")
    pair.serve("h1", 18515, "ibv_rc_pingpong")
    assert len(pair.json("qps", "h1")["qps"]) == 1
    pair("vm", "attach", "h1")
    assert pair.json("qps", "h1")["qps"] == []
    pair("vm", "stop", "h1")
    pair.serve("h1", 7175, "rping", "-s", "-p", 7175, "-C", 1)
    pair.on("h2", "rping", "-c", "-a", "h1", "-p", 7175, "-C", 1, "-V")


def test_a_guest_may_come_again_but_not_twice_at_once(pair):
    with attach(pair, "h1") as station:
        h2_mac = station.resolve(H2_IP)
        (guest,) = pair.json("status")["guests"]
        assert guest["state"] == "connected"
        with contextlib.closing(Station(*guest["interfaces"])) as second:
            assert second.receive(bool) is None
        station.socket.sendall(struct.pack(">I", 100) + b"half a frame")
        station.close()
        station.connect()
        assert station.resolve(H2_IP) == h2_mac


def test_a_slow_guest_holds_its_sender_back_and_nothing_is_lost(fat_tree, stations):
    sender, receiver = stations
    frames = numbered_frames(sender, receiver, 2000)
    fat_tree("counters", "--reset")
    with ThreadPoolExecutor() as pool:
        sending = pool.submit(sender.send, *frames)
        wait_until(lambda: roce_counters(fat_tree, "h16")["credit_holds"])
        assert not sending.done()
        assert_arrive(receiver, frames)
    counters = fat_tree.json("counters")
    assert [port["drops"] for port in counters["guests"]] == [{}, {}]
    assert not any(port["xmit_discards"] or port["rcv_errors"] for port in counters["ports"])


def test_a_stalled_guest_affects_only_its_own_port(fat_tree, stations):
    sender, receiver = stations
    sender.send(*numbered_frames(sender, receiver, 2000))
    assert roce_counters(fat_tree, "h16")["drops"]["stalled"] > 0
    assert "has stalled" in fat_tree("logs", "h16").stdout
    # These share its switch, and the sender's.
    report = fat_tree.json("traffic", "h2", "h15", "--duration", 0.1)
    assert report["received"] == report["sent"] > 0
    assert sender.resolve(H2_IP)


def test_rubbish_affects_only_its_own_port(fat_tree, stations):
    sender, receiver = stations
    processes = Processes(node["pid"] for node in fat_tree.json("status")["nodes"])
    before = processes.alive()
    dice = random.Random(4)
    good = sender.roce(receiver, 1, bytes(64))
    sender.send(*(dice.randbytes(size) for size in (1, 13, 14, 60, 4214, 9230, 9231, 69632)))
    for _ in range(1000):
        size = dice.randrange(1, len(good))
        sender.send(good[:size] + dice.randbytes(dice.choice([0, len(good) - size, 200])))
    last = sender.roce(receiver, 2, b"good" * 16)
    sender.send(last)
    assert has_right_icrc(receiver.receive(lambda frame: b"good" * 16 in frame))
    assert {"bad-length", "bad-icrc"} <= set(roce_counters(fat_tree, "h1")["drops"])

    sender.socket.sendall(b"\xff" * 8)
    assert sender.receive(lambda frame: False) is None
    assert "cut off" in fat_tree("logs", "h1").stdout
    assert processes.alive() == before
    fat_tree.ping("h2", "h15")
    assert receiver.resolve(H2_IP)


@pytest.mark.parametrize("name", ["side.pcapng", "side.pcap"])
def test_the_ethernet_side_is_captured_as_it_is(fat_tree, stations, name):
    sender, receiver = stations
    # Together they are more than a capture's ring holds.
    frames = numbered_frames(sender, receiver, 1200)
    fat_tree("capture", "--ethernet", "h1", "h16", "--lossless", "-d", "-w", name)
    with ThreadPoolExecutor() as pool:
        pool.submit(sender.send, *frames)
        arrived = [receiver.receive(is_roce) for _ in frames]
    assert fat_tree.json("capture", "--stop")["lost"] == 0

    path = fat_tree.folder / name
    records = pcapng_records if name.endswith("ng") else pcap_records
    assert sorted(filter(is_roce, records(path.read_bytes()))) == sorted(frames + arrived)
    places = tshark(path, "eth && infiniband.bth.psn == 7", "frame.interface_name")
    names = ["h1 guest > h1/ib0:1", "h16/ib0:1 > h16 guest"] if name.endswith("ng") else ["", ""]
    assert places == [(each,) for each in names]


@pytest.mark.parametrize(
    "words, complaint",
    [
        ("capture --ethernet h1", "needs -w"),
        ("capture --ethernet sw1 -w x.pcap", "no Ethernet side"),
        ("capture --ethernet --all -w x.pcap", "names of hosts"),
        ("capture --ethernet h1 --once -w x.pcap", "do not go with"),
        ("vm", "one of: start, exec, stop, attach"),
        ("vm strat h1", "did you mean 'vm start'"),
        ("vm start sw1", "sw1"),
        ("vm start h1 --modules .", "needs --kernel"),
        ("vm start h1 --kernel /etc/passwd", "not a kernel"),
        ("vm start h1 --kernel absent", "cannot read the kernel absent"),
        ("vm start h1 --share absent", "needs a folder"),
        ("vm attach h1 --tap a,b", "has 1 interface"),
        ("vm attach h1 --tap a-name-that-is-too-long", "cannot name an interface"),
    ],
)
def test_a_wrong_call_says_what_is_wrong(pair, words, complaint):
    assert complaint in pair(*words.split(), status=2).stderr
    assert pair.json("status")["guests"] == []


@pytest.mark.parametrize("name, word", [("roce0", "roce0"), ("mtu", "mtu"), ("a;$b", "'a;$b'")])
def test_a_tap_device_takes_a_hosts_place(tmp_path, name, word):
    with offline(tmp_path) as ibemu:
        ibemu("up", "single:hosts=2")
        lines = ibemu("vm", "attach", "h1", "--tap", name).stdout.splitlines()
        assert lines.pop() == f"rdma link add rxe0 type rxe netdev {word}"
        ibemu.outside("sh", "-ec", "\n".join(lines))
        ibemu.outside("ping", "-c", 1, "-W", 30, "-s", 3000, "198.18.0.2")
        ibemu.ping("h2", "h1")
        assert ibemu.json("status")["guests"][0]["kind"] == "tap"
        ibemu("vm", "stop", "h1")
        assert f" {name}: " not in ibemu.outside("ip", "link")


def only_programs(ibemu, *names):
    """Leaves the commands a PATH with nothing else on it, and an empty cache."""
    folder = ibemu.folder / "bin"
    folder.mkdir()
    for name in names:
        (folder / name).symlink_to(shutil.which(name))
    ibemu.env.update(PATH=str(folder), XDG_CACHE_HOME=str(ibemu.folder / "cache"))
    return folder


def add_script(folder, name, text):
    (folder / name).write_text(f"#!/bin/sh\n{text}\n")
    (folder / name).chmod(0o755)


@pytest.mark.parametrize(
    "check, present, advice",
    [
        ("qemu", ["busybox", "apt-cache"], "apt-get install qemu-system-x86"),
        ("busybox", ["qemu-system-x86_64", "apt-cache"], "apt-get install busybox-static"),
        ("kernel", ["qemu-system-x86_64", "busybox"], "linux-image-amd64; run `apt-get update`"),
    ],
)
def test_a_missing_part_is_named_with_its_package(pair, check, present, advice):
    only_programs(pair, *present)
    assert advice in pair("vm", "start", "h1", status=1).stderr
    doctor = pair.json("doctor")
    (row,) = [row for row in doctor["checks"] if row["check"] == check]
    assert doctor["ok"] and row["state"] == "missing" and advice in row["detail"]


def test_a_busybox_that_needs_libraries_is_refused(pair):
    (only_programs(pair, "qemu-system-x86_64") / "busybox").symlink_to("/bin/true")
    assert "linked statically" in pair("vm", "start", "h1", status=1).stderr


def test_a_failed_download_is_explained_and_leaves_nothing(pair):
    folder = only_programs(pair, "qemu-system-x86_64", "busybox")
    add_script(folder, "apt-cache", "echo '  Depends: linux-image-1.0-amd64'")
    add_script(folder, "apt-get", "echo half > linux-image-1.0-amd64.deb; echo 404 >&2; exit 100")
    complaint = pair("vm", "start", "h1", status=1).stderr
    assert "linux-image-1.0-amd64: apt-get failed (404)" in complaint and "--kernel" in complaint
    assert os.listdir(pair.folder / "cache/ibemu") == []


def mock_qemu(ibemu, script):
    """Returns the words that start a guest whose QEMU is the script."""
    add_script(only_programs(ibemu, "busybox"), "qemu-system-x86_64", script)
    header = bytes(0x202) + b"HdrS" + bytes(8) + struct.pack("<H", 0x10) + b"0.1 (mock)\0"
    (ibemu.folder / "bzImage").write_bytes(header)
    return "vm", "start", "h1", "--kernel", "bzImage"


def test_a_guest_that_fails_to_boot_is_quoted_and_gives_the_host_back(pair):
    path = pair.env["PATH"]
    words = mock_qemu(pair, 'echo "$@" >&2; exit 3')
    flags = "--memory 1G --cpus 2 --append debug --no-kvm".split()
    complaint = pair(*words, *flags, status=1).stderr
    assert "QEMU exited with status 3" in complaint
    assert "-smp 2 -m 1024M" in complaint and " debug " in complaint and "kvm" not in complaint
    pair.env["PATH"] = path
    pair.ping("h1", "h2")


def test_a_guest_ends_if_its_start_is_interrupted(pair):
    start = pair.start(*mock_qemu(pair, "exec /bin/sleep 600"))
    (guest,) = wait_until(lambda: pair.json("status")["guests"])
    qemu = Processes([guest["pid"]])
    assert guest["state"] == "booting"
    assert "still booting" in pair("vm", "exec", "h1", "true", status=125).stderr
    start.kill()
    wait_until(lambda: not qemu.alive() and not pair.json("status")["guests"])


BABBLING_QEMU = """exec {python} - "$@" <<END
import os, re, signal, sys
agent = int(re.search("id=agent,fd=([0-9]+)", " ".join(sys.argv))[1])
os.set_blocking(agent, True)
os.write(agent, bytes(16))  # ready
os.read(agent, 1)
os.write(agent, bytes(range(256)))
signal.pause()
END"""


def test_rubbish_on_the_command_port_affects_only_that_guest(pair):
    pair(*mock_qemu(pair, BABBLING_QEMU.format(python=sys.executable)))
    pair("vm", "exec", "h1", "true", status=125)
    assert "unresponsive" in pair("vm", "exec", "h1", "true", status=125).stderr
    qemu = Processes([pair.json("status")["guests"][0]["pid"]])
    pair("down")
    assert not qemu.alive()
