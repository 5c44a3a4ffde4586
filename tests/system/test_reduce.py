"""In-network reduction on a live fabric: the workload, and programs that use libibemu."""

import errno
import os
import signal
import subprocess
import sys

from harness import PROGRAM, SOURCE_DIR, finish, wait_until
from sessions import compile_c
from wire import has_right_crcs, packets, tshark

WORKLOAD = "in-network-all-reduce"
FULL_PACKET_BYTES = 4128
SPREAD = ["h2", "h3", "h8", "h8", "h16"]
LIBRARY = PROGRAM.with_name("libibemu.so")

PRELUDE = f"""
import array, ctypes, struct, sys
library = ctypes.CDLL("{LIBRARY}")
library.ibemu_reduce_error.restype = ctypes.c_char_p
group = ctypes.c_void_p()
rank, size = map(int, sys.argv[1:])

def check(result):
    if result:
        print(-result, library.ibemu_reduce_error().decode(), flush=True)
    return not result

def join(name=b"job", rank=rank, size=size, device=None, timeout_ms=0):
    address = ctypes.cast(device, ctypes.c_void_p).value or 0
    options = struct.pack("PIHBB4Q", address, timeout_ms, *[0] * 7)
    return check(library.ibemu_reduce_join(ctypes.byref(group), name, rank, size, options))

def reduce_at(source, target, count, kind=1, operation=0):
    pointers = map(ctypes.c_void_p, (source, target))
    count = ctypes.c_size_t(count)
    return check(library.ibemu_reduce_all(group, *pointers, count, kind, operation))

def reduce(numbers, *how):
    address, count = numbers.buffer_info()
    return reduce_at(address, address, count, *how)
"""

# Until rank 0 is told to stop, which it passes on as a sum.
LOOP = """
import select
assert join()
print("joined", flush=True)
for turn in range(1 << 20):
    stops = rank == 0 and bool(select.select([0], [], [], 0)[0])
    numbers = array.array("q", [stops]) + array.array("q", [turn + rank, -rank]) * 50000
    if not reduce(numbers):
        break
    ranks = sum(range(size))
    assert numbers[1:] == array.array("q", [size * turn + ranks, -ranks]) * 50000
    if numbers[0]:
        print("exact")
        break
"""


def start_members(ibemu, hosts, script):
    command = [sys.executable, "-c", PRELUDE + script]
    return [
        ibemu.start("exec", host, "--", *command, rank, len(hosts), stdin=subprocess.PIPE)
        for rank, host in enumerate(hosts)
    ]


def run_members(ibemu, hosts, script):
    return [finish(member).stdout for member in start_members(ibemu, hosts, script)]


def start_loop(ibemu):
    members = start_members(ibemu, SPREAD, LOOP)
    assert [member.stdout.readline() for member in members] == ["joined\n"] * len(SPREAD)
    return members


def test_each_host_sends_half_as_much_as_in_a_ring(fat_tree):
    def sent_by_hosts(workload):
        fat_tree("counters", "--reset")
        report = fat_tree.json("traffic", workload, "--size", "4M")
        assert report["checked"] and report["corrupt"] == report["failed_flows"] == 0
        sent = sum(p["xmit_bytes"] for p in fat_tree.counters().values() if p["node"][0] == "h")
        return sent, report["retries"]

    ring, ring_retries = sent_by_hosts("ring-all-reduce")
    tree, repeats = sent_by_hosts(WORKLOAD)
    # A busy machine can hold a process up for so long that packets are sent again.
    assert 16 * (4 << 20) < tree and (tree - repeats * FULL_PACKET_BYTES) / ring < 0.55
    assert ring_retries or tree / ring > 0.52


def test_the_example_builds_against_the_installed_library_and_is_exact(fat_tree):
    root = fat_tree.folder / "root"
    install = ["meson", "install", "-C", PROGRAM.parent, "--no-rebuild", "--destdir", root]
    subprocess.run([*install, "--tags", "devel,runtime", "--quiet"], check=True)
    folder = next(root.rglob("ibemu.pc")).parent
    env = os.environ | {"PKG_CONFIG_PATH": str(folder), "PKG_CONFIG_SYSROOT_DIR": str(root)}
    flags = subprocess.check_output("pkg-config --cflags --libs ibemu".split(), env=env, text=True)
    source = SOURCE_DIR / "examples/all_reduce.c"
    program = compile_c(source, fat_tree.folder, *flags.split(), f"-Wl,-rpath,{folder.parent}")

    fat_tree("fault", "add", "h3", "drop", "--share", 0.01)
    fat_tree("fault", "add", "h8", "duplicate", "--share", 0.01)
    members = [
        fat_tree.start("exec", host, "--", program, rank, len(SPREAD))
        for rank, host in enumerate(SPREAD)
    ]
    for rank, member in enumerate(members):
        assert finish(member).stdout == f"rank {rank} of 5: 1048576 sums are exact\n"
    outside = subprocess.run([program, "0", "1"], capture_output=True, text=True)
    assert "run the program on a host" in outside.stderr


def test_every_type_and_operation_agrees_with_python(pair):
    script = """
assert join()
for kind, code in enumerate("iqfd"):
    for operation, fold in enumerate([sum, min, max]):
        inputs = [[(7 * i + 999 * r) % 2003 - 999 for i in range(3001)] for r in range(size)]
        numbers = array.array(code, inputs[rank])
        assert reduce(numbers, kind, operation)
        assert list(numbers) == [fold(column) for column in zip(*inputs)]
assert reduce_at(0, 0, 0)
"""
    assert run_members(pair, ["h1", "h2", "h2"], script) == [""] * 3


def test_sums_stay_exact_when_the_root_switch_dies(fat_tree):
    def busy_cores():
        ports = fat_tree.counters().values()
        return [p["node"] for p in ports if "core" in p["node"] and p["xmit_bytes"] > 1 << 20]

    members = start_loop(fat_tree)
    root = wait_until(busy_cores)[0]
    os.kill(fat_tree.nodes("switch")[root]["pid"], signal.SIGKILL)
    wait_until(lambda: set(busy_cores()) - {root})
    assert [finish(member).stdout for member in members] == ["exact\n"] * len(SPREAD)
    assert 'the reduction group "job" needs a new tree' in fat_tree("logs").stdout


def test_the_others_are_told_when_a_member_is_killed(fat_tree):
    members = start_loop(fat_tree)
    members.pop(1).kill()
    told = f"{errno.ECONNRESET} a member has left the group, or its program has ended (rank 1)\n"
    assert [member.stdout.readline() for member in members] == [told] * len(members)


WRONG_CALLS = [
    ("join(b'')", errno.EINVAL, "1 to 63 bytes"),
    ("join(b'x' * 64)", errno.EINVAL, "1 to 63 bytes"),
    ("join(rank=1)", errno.EINVAL, "a group of 1 has no rank 1"),
    ("join(device=b'ib7')", errno.ENODEV, "no device 'ib7'"),
    ("join(b'late', size=2, timeout_ms=50)", errno.ETIMEDOUT, ""),
    ("reduce_at(0, 0, 0)", errno.EINVAL, "join one first"),
    ("join(); reduce_at(0, 0, 0, 4)", errno.EINVAL, "type"),
    ("reduce_at(4096, 4104, 2)", errno.EINVAL, "overlap"),
    ("reduce_at(0, 0, 1)", errno.EFAULT, "cannot be read"),
]


def test_a_wrong_call_says_what_is_wrong(pair):
    (said,) = run_members(pair, ["h2"], "\n".join(call for call, _, _ in WRONG_CALLS))
    for line, (_, number, complaint) in zip(said.splitlines(), WRONG_CALLS, strict=True):
        assert line.startswith(f"{number} ") and complaint in line


def test_it_is_not_supported_under_opensm(ibemu):
    ibemu("up", "single:hosts=2", "--sm", "opensm")
    assert "not supported under OpenSM" in ibemu("traffic", WORKLOAD, status=1).stderr
    (said,) = run_members(ibemu, ["h2"], "join()")
    assert said.startswith(f"{errno.EOPNOTSUPP} ")


def test_tshark_decodes_every_frame(ibemu):
    path = ibemu.folder / "reduce.pcapng"
    ibemu("sim", "fat-tree:k=4", "--workload", WORKLOAD, "--size", 8148, "--capture", path)
    assert all(map(has_right_crcs, packets(path)))
    assert tshark(path, "_ws.malformed || _ws.expert.severity >= warning || !infiniband") == []
    # Three chunks cross each of the tree's 28 cables, both ways.
    numbers = tshark(path, "infiniband.deth.q_key == 0x52656475", "frame.protocols")
    assert len(numbers) == 3 * 28 * 2 and len(set(numbers)) == 1


def test_capture_describes_the_packets(pair):
    capture = pair.start_capture("h2", "--filter", "reduce")
    pair("traffic", WORKLOAD, "--size", 400)
    lines = ""
    while "Reduction Set(ReductionLeave)" not in lines:
        line = capture.stdout.readline()
        assert line, f"the capture has ended:\n{lines}"
        lines += line
    assert "Reduction GetResp(ReductionMember)" in lines
    assert "reduce contribution tree 0x" in lines and "reduce result tree 0x" in lines
    assert " chunk 0 sum int32 data 400" in lines
