"""Each function measures one figure once, of ibemu or of a peer."""

import contextlib
import json
import re
import socket
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from bridges import SINK_ADDRESS, bridge_chain

BUILD = Path(__file__).resolve().parents[2] / "build"
IBEMU = str(BUILD / "ibemu")
RING_CHAIN = str(BUILD / "tests/bench/ring_chain")

SECONDS = 2
TIMEOUT_S = 60
ROUND_TRIPS = 5000
PERFTEST_PORT = 18515
LOOPBACK = "127.0.0.1"
# How many packets of each payload size one cable's credit covers.
IN_FLIGHT = {4096: 31, 64: 1024}

H1 = [IBEMU, "exec", "h1", "--"]
H16 = [IBEMU, "exec", "h16", "--"]


def output(*command: object) -> str:
    words = [str(word) for word in command]
    done = subprocess.run(words, capture_output=True, text=True, timeout=TIMEOUT_S)
    if done.returncode:
        raise SystemExit(f"bench: {' '.join(words)} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


def report(*command: object) -> Any:
    return json.loads(output(*command))


@contextlib.contextmanager
def fabric(*arguments: object) -> Iterator[None]:
    """Without arguments, the default fabric, where h1 and h16 are five switches apart."""
    output(IBEMU, "up", *arguments)
    try:
        yield
    finally:
        output(IBEMU, "down")


def iperf3_gbps(client: Sequence[str], server: Sequence[str], address: str, *flags: str) -> float:
    """Both sides take the flags."""
    command = [*server, "iperf3", *flags, "--server", "--one-off", "--forceflush"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as listener:
        try:
            assert listener.stdout
            next(line for line in listener.stdout if "listening" in line)
            result = report(
                *client, "iperf3", *flags, "--client", address, "--time", SECONDS, "--json"
            )
        finally:
            listener.kill()
    return float(result["end"]["sum_received"]["bits_per_second"]) / 1e9


def ping_us(client: Sequence[str], address: str) -> float:
    replies = output(*client, "ping", "-n", "-c", 100, "-i", 0.01, address)
    return 1e3 * statistics.median(map(float, re.findall(r"time=([\d.]+) ms", replies)))


def fabric_tcp_gbps() -> float:
    with fabric():
        return iperf3_gbps(H1, H16, "h16")


def bridges_tcp_gbps(offloads: bool) -> float:
    with bridge_chain(offloads) as (source, sink):
        return iperf3_gbps(source, sink, SINK_ADDRESS)


def loopback_tcp_gbps() -> float:
    with socket.create_server((LOOPBACK, 0)) as probe:
        free_port = probe.getsockname()[1]
    return iperf3_gbps([], [], LOOPBACK, "--bind", LOOPBACK, "--port", str(free_port))


def captured_tcp_gbps(file: str) -> float:
    """Every packet of h1's cable is written whole. A relative name is in a temporary folder."""
    with tempfile.TemporaryDirectory(prefix="ibemu-bench-") as folder, fabric():
        output(IBEMU, "capture", "h1", "--detach", "--lossless", "-w", Path(folder, file))
        return iperf3_gbps(H1, H16, "h16")


def fabric_ping_us(*arguments: str) -> float:
    with fabric(*arguments):
        return ping_us(H1, "h16")


def bridges_ping_us() -> float:
    with bridge_chain(offloads=True) as (source, _):
        return ping_us(source, SINK_ADDRESS)


def fabric_traffic(size: int, key: str) -> float:
    with fabric():
        return float(
            report(IBEMU, "traffic", "h1", "h16", "--size", size, "--duration", SECONDS, "--json")[
                key
            ]
        )


def rings_traffic(size: int, key: str) -> float:
    return float(report(RING_CHAIN, "stream", size, IN_FLIGHT[size], SECONDS)[key])


def perftest_column(program: str, column: int, *flags: object) -> float:
    """A figure of the one row of results that a perftest program prints."""
    with fabric():
        output(IBEMU, "exec", "-d", "--ready", PERFTEST_PORT, "h16", "--", program, *flags)
        rows = re.findall(r"^ *\d+ +\d+ .*", output(*H1, program, *flags, "h16"), re.MULTILINE)
        return float(rows[-1].split()[column])


def write_bandwidth_gbps() -> float:
    return perftest_column("ib_write_bw", 3, "-s", 65536, "-n", 50000, "--report_gbits", "-F")


def typical_latency_us(program: str) -> float:
    """perftest's median, which is half a round trip."""
    return perftest_column(program, 4, "-n", ROUND_TRIPS, "-F")


def rings_latency_us() -> float:
    return float(report(RING_CHAIN, "echo", ROUND_TRIPS)["one_way_us"])


def up_seconds() -> float:
    start = time.monotonic()
    with fabric():
        return time.monotonic() - start


def check_seconds() -> float:
    start = time.monotonic()
    output(IBEMU, "topo", "check", "h100-10k")
    return time.monotonic() - start


def fabric_processes(name: str = "default") -> list[Path]:
    """The supervisor and all its children."""
    pid = report(IBEMU, "status", "--name", name, "--json")["supervisor_pid"]
    children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    return [Path(f"/proc/{each}") for each in (pid, *children)]


def fabric_memory_mb(name: str = "default") -> float:
    """Proportional set size, which counts each shared page once."""
    rollups = "".join((each / "smaps_rollup").read_text() for each in fabric_processes(name))
    return sum(map(int, re.findall(r"^Pss: +(\d+) kB", rollups, re.MULTILINE))) / 1024


def memory_mb() -> float:
    with fabric():
        return fabric_memory_mb()


def idle_percent() -> float:
    with fabric():
        threads = [path for each in fabric_processes() for path in each.glob("task/*/schedstat")]

        def busy_ns() -> int:
            return sum(int(path.read_text().split()[0]) for path in threads)

        before = busy_ns()
        time.sleep(SECONDS)
        return 100 * (busy_ns() - before) / (SECONDS * 1e9)
