"""Two QEMU guests, in different pods, with the Linux kernel's Soft-RoCE."""

import contextlib
import os
import random
import re
import signal
import subprocess

import pytest
from ethernet import has_right_icrc, is_roce
from harness import BOOT_TIMEOUT_S, Ibemu, Processes, finish, wait_until
from wire import has_right_crcs, packets, pcapng_records, tshark

CLIENT, SERVER = "h1", "h16"
PERFTEST_PORT = 18515
RPING_PORT = 7174


@pytest.fixture(scope="module")
def shared_ibemu(tmp_path_factory):
    with contextlib.closing(Ibemu(tmp_path_factory.mktemp("guests"))) as ibemu:
        (ibemu.folder / "shared, writable").mkdir()
        yield ibemu


@pytest.fixture
def guests(shared_ibemu):
    """Guests take long to boot, so a test gets those that the last one left."""
    ibemu = shared_ibemu
    if not ibemu.json("list")["fabrics"]:
        ibemu("up")
    starts = [
        ibemu.start("vm", "start", host, "--share", "shared, writable")
        for host in (CLIENT, SERVER)
        if guest_state(ibemu, host) != "running"
    ]
    for start in starts:
        assert "software emulation" in finish(start, timeout_s=BOOT_TIMEOUT_S).stdout
    return ibemu


def guest_row(ibemu, host):
    return next((row for row in ibemu.json("status")["guests"] if row["host"] == host), {})


def guest_state(ibemu, host):
    return guest_row(ibemu, host).get("state")


def run(ibemu, host, *words, **options):
    return ibemu("vm", "exec", host, "--", *words, **options)


def start_shell(ibemu, host, script, **options):
    """Returns once the script has printed its first line."""
    shell = ibemu.start("vm", "exec", host, "--", "sh", "-c", script, **options)
    return shell, shell.stdout.readline()


def serve(ibemu, port, *words):
    return int(ibemu("vm", "exec", "-d", "--ready", port, SERVER, "--", *words).stdout)


def assert_nothing_dropped(counters):
    assert [row for row in counters["ports"] + counters["guests"] if row["drops"]] == []


def assert_no_icrc_errors(ibemu):
    """Soft-RoCE has no counter for them, so each frame that it was given is checked here."""
    frames = [*filter(is_roce, pcapng_records((ibemu.folder / "side.pcapng").read_bytes()))]
    assert frames and all(map(has_right_icrc, frames))


def test_a_guest_has_the_hosts_name_and_addresses(guests):
    script = "hostname; ip -brief address show ib0; cat /sys/class/infiniband/rxe0/ports/1/gids/1"
    name, addresses, gid = run(guests, SERVER, "sh", "-c", script).stdout.splitlines()
    assert name == SERVER
    assert {"198.18.0.16/18", "2001:2::10/64"} < set(addresses.split())
    assert gid == "0000:0000:0000:0000:0000:ffff:c612:0010"
    run(
        guests,
        CLIENT,
        "sh",
        "-c",
        "for to; do ping -c1 -W30 $to || exit; done",
        "-",
        "h16",
        "h2-ip6",
    )
    guests.ping("h2", SERVER)
    assert re.search(r"^h16 +qemu +running +\d+ +tcg$", guests("status").stdout, re.MULTILINE)


def test_modprobe_finds_the_guests_modules_by_a_plain_path(guests):
    plan = run(guests, CLIENT, "modprobe", "--show-depends", "dummy").stdout
    assert plan.startswith("insmod /dev/modules-root/lib/modules/")


PERFTEST = ["-F", "-n", 20, "-s", 16384]
PROGRAMS = {
    # The program, its size in bytes each way at least, and an opcode that it must use.
    "rping": (["rping", "-C", 5, "-S", 5000, "-V"], 5 * 5000, 0x0C),
    "rc": (["ibv_rc_pingpong", "-g", 1, "-c", "-n", 20, "-e"], 20 * 4096, 0x00),
    "ud": (["ibv_ud_pingpong", "-g", 1, "-c", "-n", 20, "-e", "-s", 1024], 20 * 1024, 0x64),
    "send": (["ib_send_bw", *PERFTEST], 20 * 16384, 0x01),
    "write": (["ib_write_bw", *PERFTEST], 20 * 16384, 0x07),
    "read": (["ib_read_bw", *PERFTEST], 20 * 16384, 0x0E),
    "atomic": (["ib_atomic_bw", "-F", "-n", 20], 20 * 28, 0x14),
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_rdma_between_guests_crosses_the_core_with_no_drop(guests, name):
    words, least_bytes, opcode = PROGRAMS[name]
    is_rping = name == "rping"
    cores = [switch for switch in guests.nodes("switch") if switch.startswith("core")]
    pid = serve(guests, RPING_PORT if is_rping else PERFTEST_PORT, *words, *["-s"] * is_rping)
    guests("counters", "--reset")
    guests("capture", *cores, "--once", "--lossless", "-d", "-w", "core.pcapng")
    guests("capture", "--ethernet", CLIENT, SERVER, "--lossless", "-d", "-w", "side.pcapng")
    try:
        run(guests, CLIENT, *words, *["-c", "-a"] * is_rping, SERVER)
        run(guests, SERVER, "sh", "-c", f"while [ -d /proc/{pid} ]; do sleep 0.1; done")
    finally:
        guests("capture", "--stop")

    counters = guests.json("counters")
    assert_nothing_dropped(counters)
    assert_no_icrc_errors(guests)
    assert not re.search(rf"\[{pid}\]: .*(invalid|fail|error)", guests("logs").stdout, re.I)
    assert sum(row["xmit_bytes"] for row in counters["guests"]) >= least_bytes
    assert sum(row["rcv_bytes"] for row in counters["ports"] if row["node"] in cores) >= least_bytes
    assert all(map(has_right_crcs, packets(guests.folder / "core.pcapng")))
    assert tshark(
        guests.folder / "core.pcapng", f"infiniband.grh && infiniband.bth.opcode == {opcode}"
    )


def test_exec_keeps_arguments_folder_environment_and_status(guests):
    awkward = ["a b", "", "$(reboot)", "'\"", "new\nline", "*", "\udcff"]
    script = 'printf "%s\\0" "$PWD" "$COLOUR" "$@"; echo oops >&2; exit 7'
    options = {"env": guests.env | {"COLOUR": "deep blue"}, "errors": "surrogateescape"}
    result = run(guests, CLIENT, "sh", "-c", script, "-", *awkward, status=7, **options)
    assert result.stdout.split("\0") == [str(guests.folder), "deep blue", *awkward, ""]
    assert result.stderr == "oops\n"
    assert "no-such-program" in run(guests, CLIENT, "no-such-program", status=127).stderr
    run(guests, CLIENT, "sh", "-c", "kill -9 $$", status=137)
    guests("vm", "exec", "-d", "--ready", 9, CLIENT, "sh", "-c", "echo gave up; exit 5", status=5)
    wait_until(lambda: re.search(r"h1: sh\[\d+\]: gave up", guests("logs", CLIENT).stdout))


def test_exec_streams_and_an_unread_command_holds_up_no_other(guests):
    endless, _ = start_shell(guests, CLIENT, "yes")
    data = random.Random(1).randbytes(1 << 20)
    cat = guests.start("vm", "exec", CLIENT, "cat", stdin=subprocess.PIPE, text=False)
    os.write(cat.stdin.fileno(), b"?")
    assert os.read(cat.stdout.fileno(), 1) == b"?"
    assert cat.communicate(data) == (data, b"") and cat.returncode == 0
    endless.stdout.close()
    assert endless.wait() == 128 + signal.SIGPIPE


def test_exec_passes_signals_on_and_a_command_ends_with_its_caller(guests):
    polite, _ = start_shell(guests, CLIENT, "trap 'exit 9' TERM; echo; while :; do sleep 1; done")
    polite.terminate()
    finish(polite, 9)
    abandoned, pid = start_shell(guests, CLIENT, "echo $$; exec sleep 1000")
    abandoned.kill()
    run(guests, CLIENT, "sh", "-c", f"while [ -d /proc/{int(pid)} ]; do sleep 0.1; done")


def test_a_guest_sees_fresh_files_and_writes_only_to_its_share(guests):
    run(guests, CLIENT, "cat", "late", status=1)
    (guests.folder / "late").write_text("made since")
    script = "cp late shared*; echo own > /tmp/ibemu-guest-$0; ! touch /var/tmp/ibemu-guest-$0"
    run(guests, CLIENT, "sh", "-ec", script, os.getpid())
    assert (guests.folder / "shared, writable/late").read_text() == "made since"
    assert not os.path.exists(f"/tmp/ibemu-guest-{os.getpid()}")


def test_a_crash_affects_one_port_and_guests_end_with_the_supervisor(guests):
    crashed = run(guests, SERVER, "sh", "-c", "echo c > /proc/sysrq-trigger", status=125)
    assert "the guest of h16 ended" in crashed.stderr
    wait_until(lambda: guest_state(guests, SERVER) == "dead")
    assert "Kernel panic" in guests("logs", SERVER).stdout
    assert {link["state"] for link in guests.json("status")["links"]} == {"active"}
    run(guests, CLIENT, "ping", "-c", 1, "-W", 30, "h15")
    guests("vm", "stop", SERVER)
    run(guests, CLIENT, "ping", "-c", 1, "-w", 60, SERVER)

    qemu = Processes([guest_row(guests, CLIENT)["pid"]])
    waiting, _ = start_shell(guests, CLIENT, "echo; exec sleep 1000")
    os.kill(guests.json("status")["supervisor_pid"], signal.SIGKILL)
    finish(waiting, 125)
    wait_until(lambda: not qemu.alive())
