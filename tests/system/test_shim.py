"""The preloaded library: what programs see through libc, and the tools that it must live with."""

import os
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
from harness import PROGRAM, SOURCE_DIR
from sessions import compile_c, crossing

SHIM = PROGRAM.with_name("libibemu-shim.so")
EXAMPLE = SOURCE_DIR / "examples/rdma_write.c"

PRELUDE = """
import ctypes, errno, fcntl, os, select, stat, struct, subprocess, threading
libc = ctypes.CDLL(None, use_errno=True)

def open_cm(flags=0):
    return os.open("/dev/infiniband/rdma_cm", os.O_RDWR | flags)

def command(fd, number, layout, *fields):
    "Returns 0 or an errno. None stands for the response's address."
    response = ctypes.create_string_buffer(512)
    body = struct.pack(layout, *(ctypes.addressof(response) if f is None else f for f in fields))
    try:
        os.write(fd, struct.pack("IHH", number, len(body), len(response)) + body)
    except OSError as error:
        return error.errno
    return 0

def create_id(fd):
    return command(fd, 0, "QQHB5x", 1, None, 0x106, 2)

def get_event(fd):
    return command(fd, 12, "Q", None)
"""


def python(ibemu, script):
    return ibemu.on("h1", sys.executable, "-c", PRELUDE + textwrap.dedent(script)).stdout


def test_it_needs_only_libc():
    assert subprocess.check_output(["readelf", "-d", SHIM], text=True).count("(NEEDED)") == 1


def test_outside_a_host_it_changes_nothing():
    command = ["sh", "-c", "hostname; ls /dev/infiniband /sys/class/infiniband 2>&1; true"]
    shown = subprocess.check_output(command, env={**os.environ, "LD_PRELOAD": str(SHIM)})
    assert shown == subprocess.check_output(command)


def test_the_users_own_preload_stays_first_and_the_shim_is_listed_once(pair):
    pair.env["LD_PRELOAD"] = f"libm.so.6 {SHIM}"
    assert pair.on("h1", "printenv", "LD_PRELOAD").stdout == f"libm.so.6:{SHIM}\n"


def test_it_is_found_beside_a_program_whose_path_has_a_space(pair):
    folder = pair.folder / "my tools"
    folder.mkdir()
    command = [shutil.copy(PROGRAM, folder), "exec", "h1", "ls", "/dev/infiniband"]
    shutil.copy(SHIM, folder)
    assert "uverbs0" in subprocess.check_output(command, env=pair.env, text=True)


FIRST_CALLS = {
    "os.listdir('/sys/class/infiniband_verbs')": "uverbs0",
    "open('/sys//class/infiniband_verbs/abi_version').read()": "6",
    "stat.filemode(os.stat('/dev/infiniband/uverbs0').st_mode)": "crw-rw-rw-",
    "os.access('/dev/infiniband/rdma_cm', os.R_OK | os.W_OK)": "True",
    "os.chdir('/sys/class/misc/rdma_cm') or os.listdir()": "abi_version",
    "libc.scandir(b'/sys/class/infiniband', ctypes.create_string_buffer(8), None, None)": "3",
    "libc.glob(b'/sys/class/infiniband/*/ports/1', 0, None, ctypes.create_string_buffer(99))": "0",
    "libc.fopen(b'/sys/class/infiniband_verbs/uverbs0/dev', b'r') != 0": "True",
    "libc.socket(16, 3, 20), ctypes.get_errno() == errno.EPROTONOSUPPORT": "-1 True",
}


def test_the_device_is_there_whichever_call_comes_first(ibemu):
    # Each call gets a host on which nothing has looked yet.
    ibemu("up", f"single:hosts={len(FIRST_CALLS)}")
    for number, (call, shown) in enumerate(FIRST_CALLS.items(), 1):
        script = f"{PRELUDE}\nprint({call})"
        assert shown in ibemu.on(f"h{number}", sys.executable, "-c", script).stdout, call


def test_shell_tools_list_the_device_and_cannot_write_its_files(pair):
    listing = pair.on("h1", "ls", "-l", "/dev/infiniband/uverbs0", "/sys/class/infiniband/")
    assert listing.stdout.startswith("crw-rw-rw-") and " 231, 192 " in listing.stdout
    assert listing.stderr == ""
    script = "echo 7 > /sys/class/infiniband_verbs/abi_version"
    assert "denied" in pair.on("h1", "sh", "-c", script, status=2).stderr


def test_counter_files_are_fresh_each_time_that_they_are_opened(pair):
    script = """
        import glob
        [path] = glob.glob("/sys/class/infiniband/*/ports/1/counters/port_xmit_packets")
        before = int(open(path).read())
        subprocess.run(["ping", "-q", "-c", "5", "-A", "h2"], check=True)
        assert int(open(path).read()) >= before + 5
    """
    python(pair, script)


def test_every_copy_of_a_descriptor_is_the_device_until_it_is_closed(pair):
    script = """
        fd = open_cm()
        copies = [libc.dup(fd), os.dup(fd), os.dup2(fd, 40), os.dup2(fd, 41, False)]
        os.close(fd)
        for copy in copies:
            assert stat.S_ISCHR(os.fstat(copy).st_mode) and create_id(copy) == 0
        null = os.open("/dev/null", os.O_WRONLY)
        os.close(copies[0])
        os.closerange(copies[1], copies[1] + 1)
        os.dup2(null, 40)
        ctypes.CDLL("libc.so.6").dup2(null, 41)  # unseen by the shim
        assert [create_id(copy) for copy in copies[:2]] == [errno.EBADF] * 2
        assert [os.write(copy, b"no command") for copy in copies[2:]] == [10, 10]
    """
    python(pair, script)


@pytest.mark.parametrize(
    "sweep",
    [
        "for other in others: libc.close(other)",
        "for other in others: libc.dup2(2, other)",
        "os.closerange(3, fd); os.closerange(fd + 1, 1000)",
        "os.closerange(3, fd); libc.closefrom(fd + 1)",
    ],
)
def test_a_file_outlives_all_the_descriptors_around_it(pair, sweep):
    script = f"""
        fd = open_cm()
        others = [other for other in range(3, 1000) if other != fd]
        for mine in 400, 900:
            os.dup2(0, mine)
        {sweep}
        for mine in 400, 900:
            assert not os.path.exists(f"/dev/fd/{{mine}}") or os.path.sameopenfile(mine, 2)
        print(create_id(fd))
    """
    assert python(pair, script) == "0\n"


def test_a_child_may_not_use_its_parents_file_and_cannot_spoil_it(pair):
    script = """
        fd = open_cm()
        if os.fork() == 0:
            print(errno.errorcode[create_id(fd)], create_id(open_cm()), flush=True)
            os.close(fd)
            os._exit(0)
        os.wait()
        subprocess.run("true")  # by vfork(), closing every descriptor
        print(create_id(fd))
    """
    assert python(pair, script) == "EACCES 0\n0\n"


def test_waiting_for_an_event_obeys_nonblocking_and_holds_up_no_other_thread(pair):
    script = """
        assert get_event(open_cm(os.O_NONBLOCK)) == errno.EAGAIN
        fd = open_cm()
        waiter = threading.Thread(target=get_event, args=[fd], daemon=True)
        waiter.start()
        assert all(create_id(fd) == 0 for _ in range(200))
        assert waiter.is_alive() and not select.select([fd], [], [], 0)[0]
    """
    python(pair, script)


def test_opening_and_closing_leaves_no_descriptor_behind(pair):
    script = """
        before = os.listdir("/proc/self/fd")
        for name in ["uverbs0", "rdma_cm"] * 20:
            os.close(os.open("/dev/infiniband/" + name, os.O_RDWR))
        assert os.listdir("/proc/self/fd") == before
    """
    python(pair, script)


def test_the_extended_api_is_free_of_the_providers_bugs(pair):
    program = compile_c(Path(__file__).with_name("extended_verbs.c"), pair.folder, "-libverbs")
    assert pair.on("h1", program).stdout == "inline list\nscatter list\n" * 20 + "80 completions\n"


TOOLS = {
    "plain": ([], []),
    "fortified": (["-O2", "-D_FORTIFY_SOURCE=2", "-D_FILE_OFFSET_BITS=64"], []),
    "address-sanitizer": (["-fsanitize=address,undefined"], []),
    "thread-sanitizer": (["-fsanitize=thread"], ["setarch", "-R"]),
    "valgrind": ([], ["valgrind", "-q", "--error-exitcode=9"]),
    "gdb": ([], ["gdb", "-batch", "-return-child-result", "-ex", "run", "--args"]),
}


@pytest.mark.parametrize("tool", TOOLS)
def test_the_example_works_under(pair, tool):
    flags, prefix = TOOLS[tool]
    program = compile_c(EXAMPLE, pair.folder, *flags, "-libverbs")
    with crossing(pair, ["h1"], 1 << 20):
        pair.serve("h2", 18515, *prefix, program)
        assert "1048576 bytes are right" in pair.on("h1", *prefix, program, "h2").stdout


CLOSE_UNDER_A_WAIT = """
import os, signal, struct, sys, threading
from pathlib import Path

RECVMSG, PAUSE = {"x86_64": ("47", "34"), "aarch64": ("212", "73")}[os.uname().machine]
host = int(sys.argv[1])
channel = os.open("/dev/infiniband/rdma_cm", os.O_RDWR)
get_event = struct.pack("IHHQ", 12, 8, 1024, 0)
waiter = threading.Thread(target=os.write, args=(channel, get_event), daemon=True)

def waits_in(call):
    while waiter.is_alive():
        if Path(f"/proc/self/task/{waiter.native_id}/syscall").read_text().split()[0] == call:
            return True

# With the host stopped, the call cannot end before the channel is closed.
os.kill(host, signal.SIGSTOP)
waiter.start()
assert waits_in(RECVMSG)
os.close(channel)
os.kill(host, signal.SIGCONT)
assert waits_in(PAUSE)
"""


def test_a_wait_for_an_event_outlasts_the_closing_of_its_channel(pair):
    pair.on("h1", sys.executable, "-c", CLOSE_UNDER_A_WAIT, pair.nodes("host")["h1"]["pid"])
