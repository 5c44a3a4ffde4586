"""Subnet managers on large fabrics: ibemu's, and OpenSM on ibsim, from the same net file."""

import contextlib
import os
import re
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from measures import IBEMU, fabric_memory_mb, output

WIDTH = 32
TIMEOUT_S = 600
POLL_S = 0.005

Cables = list[tuple[str, str]]


def host_cables(leaves: int) -> Cables:
    return [(f"h{host + 1}", f"leaf{host // WIDTH}") for host in range(leaves * WIDTH)]


def two_tiers() -> Cables:
    """2,048 hosts under 64 leaves and 32 spines."""
    return host_cables(64) + [(f"leaf{a}", f"spine{b}") for a in range(64) for b in range(WIDTH)]


def three_tiers() -> Cables:
    """10,240 hosts under 896 switches: 10 pods, and 8 cores in each of 32 planes."""
    pairs = [(switch, up) for switch in range(10 * WIDTH) for up in range(WIDTH)]
    return (
        host_cables(10 * WIDTH)
        + [(f"leaf{leaf}", f"spine{leaf - leaf % WIDTH + up}") for leaf, up in pairs]
        + [(f"spine{spine}", f"core{spine % WIDTH * 8 + up // 4}") for spine, up in pairs]
    )


@contextlib.contextmanager
def net_file(cables: Cables) -> Iterator[Path]:
    """In ibsim's format, alone in a folder."""
    ports: dict[str, list[str]] = {}
    for a, b in cables:
        at_a, at_b = ports.setdefault(a, []), ports.setdefault(b, [])
        port_a, port_b = len(at_a) + 1, len(at_b) + 1
        at_a.append(f'[{port_a}] "{b}"[{port_b}]\n')
        at_b.append(f'[{port_b}] "{a}"[{port_a}]\n')
    with tempfile.TemporaryDirectory(prefix="ibemu-bench-") as folder:
        path = Path(folder, "fabric.net")
        with path.open("w") as file:
            for name, lines in ports.items():
                kind = "Hca" if name.startswith("h") else "Switch"
                print(f'{kind} {len(lines)} "{name}"\n{"".join(lines)}', file=file)
        yield path


@contextlib.contextmanager
def fabric(cables: Cables, *flags: str) -> Iterator[float]:
    """Gives the seconds that `up` took."""
    with net_file(cables) as path:
        start = time.monotonic()
        output(IBEMU, "up", path, *flags)
        try:
            yield time.monotonic() - start
        finally:
            output(IBEMU, "down")


def opensm_seconds(prefix: list[str], folder: Path) -> float:
    """One sweep, with ftree."""
    log = folder / "opensm.log"
    env = os.environ | {"OSM_TMP_DIR": str(folder), "OSM_CACHE_DIR": str(folder)}
    command = [*prefix, "opensm", "-o", "-R", "ftree", "-f", log, "--dump_files_dir", folder]
    start = time.monotonic()
    subprocess.run(
        list(map(str, command)), cwd=folder, env=env, capture_output=True, timeout=TIMEOUT_S
    )
    seconds = time.monotonic() - start
    if not re.search("ftree tables configured.*SUBNET UP", log.read_text(), re.DOTALL):
        raise SystemExit(f"bench: OpenSM did not bring the subnet up:\n{log.read_text()[-2000:]}")
    return seconds


@contextlib.contextmanager
def ibsim(path: Path) -> Iterator[list[str]]:
    """Gives the words that run a program on h1."""
    name = f"IBSIM_SOCKNAME=ibemu-bench-{os.getpid()}"
    limits = ["-N", "11200", "-S", "900", "-P", "70000"]
    command = ["env", name, "stdbuf", "-oL", "ibsim", "-s", *limits, str(path)]
    log = path.with_name("ibsim.log")
    with log.open("w") as file:
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=file, stderr=file) as process:
            try:
                while "simulator ready" not in log.read_text():
                    if process.poll() is not None:
                        raise SystemExit(f"bench: ibsim failed:\n{log.read_text()[-2000:]}")
                    time.sleep(POLL_S)
                yield ["env", name, "SIM_HOST=h1", "ibsim-run"]
            finally:
                process.kill()


def opensm_on_ibemu_seconds() -> float:
    with fabric(two_tiers(), "--sm", "none"), tempfile.TemporaryDirectory() as folder:
        return opensm_seconds([IBEMU, "exec", "h1", "--"], Path(folder))


def opensm_on_ibsim_seconds() -> float:
    with net_file(two_tiers()) as path, ibsim(path) as prefix:
        return opensm_seconds(prefix, path.parent)


def large_up_seconds() -> float:
    with fabric(three_tiers()) as seconds:
        return seconds


def large_ibsim_seconds() -> float:
    """Like `up`, it includes reading the file and making the fabric."""
    with net_file(three_tiers()) as path:
        start = time.monotonic()
        with ibsim(path) as prefix:
            return time.monotonic() - start + opensm_seconds(prefix, path.parent)


def large_memory_mb() -> float:
    with fabric(three_tiers()):
        return fabric_memory_mb()


def reroute_seconds() -> float:
    """From disabling an uplink of h1's leaf until the manager has set the new tables."""
    log = Path(os.environ["IBEMU_RUNTIME_DIR"], "default/log")
    with fabric(three_tiers()):
        output(IBEMU, "exec", "h1", "--", "true")
        sweeps, start = log.read_text().count("subnet up"), time.monotonic()
        output(IBEMU, "exec", "h1", "--", "ibportstate", "-D", "0,1", 2 * WIDTH, "disable")
        while log.read_text().count("subnet up") == sweeps:
            if time.monotonic() - start > TIMEOUT_S:
                raise SystemExit("bench: the subnet manager did not route again")
            time.sleep(POLL_S)
        return time.monotonic() - start
