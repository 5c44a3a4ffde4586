"""The speed of virtual time: whole runs of `ibemu sim`, and htsim on the same task."""

import functools
import json
import os
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from measures import IBEMU

# The folder sim/datacenter of Broadcom/csg-htsim, after `make` in sim.
HTSIM = os.environ.get("IBEMU_HTSIM", "")
HTSIM_FLOWS = 1024
HTSIM_MATRIX = "connection_matrices/perm_1024n_1024c_0u_2000000b.cm"
HTSIM_FLAGS = (
    "-nodes 1024 -strat ecmp_host -paths 1 -queue_type lossless_input"
    " -mtu 4000 -linkspeed 400000 -end 400 -q 100"
)


@dataclass(frozen=True)
class Run:
    output: str
    seconds: float
    cpu_seconds: float
    peak_mb: float


def run(*command: str) -> Run:
    """In a folder of its own, since htsim leaves a log behind."""
    with tempfile.TemporaryDirectory(prefix="ibemu-bench-") as folder:
        start = time.monotonic()
        with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as process:
            assert process.stdout
            output = process.stdout.read()
            _, status, usage = os.wait4(process.pid, 0)
            process.returncode = os.waitstatus_to_exitcode(status)
        seconds = time.monotonic() - start
    if process.returncode:
        raise SystemExit(f"bench: {' '.join(command)} failed:\n{output}")
    return Run(output, seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def permutation(topology: str, size: str) -> Run:
    return run(IBEMU, "sim", topology, "--workload", "permutation", "--size", size, "--json")


def medium_seconds() -> float:
    return permutation("fat-tree:k=16", "2M").seconds


def htsim_seconds() -> float:
    folder = Path(HTSIM).resolve()
    if not (folder / "htsim_roce").is_file():
        raise SystemExit(f"bench: IBEMU_HTSIM names {folder}, which has no htsim_roce")
    done = run(str(folder / "htsim_roce"), "-tm", str(folder / HTSIM_MATRIX), *HTSIM_FLAGS.split())
    if done.output.count(" finished at ") != HTSIM_FLOWS:
        raise SystemExit("bench: htsim did not finish all its flows")
    return done.seconds


def large_seconds() -> float:
    return permutation("h100-10k", "1M").seconds


def large_memory_mb() -> float:
    return permutation("h100-10k", "1M").peak_mb


def hop_ns(topology: str, size: str) -> float:
    """CPU time for each packet-hop. A run of one packet a flow gives the bring-up to take off."""
    runs = [permutation(topology, each) for each in ("4K", size)]
    hops = [json.loads(each.output)["packet_hops"] for each in runs]
    return float(1e9 * (runs[1].cpu_seconds - runs[0].cpu_seconds) / (hops[1] - hops[0]))


large_hop_ns = functools.partial(hop_ns, "h100-10k", "1M")
small_hop_ns = functools.partial(hop_ns, "fat-tree:k=4", "512M")
