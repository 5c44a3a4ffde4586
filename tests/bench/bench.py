"""Runs ibemu and each peer in turn, several times, and prints medians and ratios."""

import argparse
import os
import statistics
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import classroom
import guests
import managers
import measures
import paced
import simulation


@dataclass(frozen=True)
class Benchmark:
    """The limits apply to the ratio of ibemu to the peer, or without a peer to ibemu's figure."""

    name: str
    unit: str
    ibemu: Callable[[], float]
    peer_name: str = ""
    peer: Callable[[], float] | None = None
    at_least: float | None = None
    at_most: float | None = None

    def verdict(self, figure: float) -> str:
        if self.at_least is not None and self.at_most is not None:
            is_met = self.at_least <= figure <= self.at_most
            return f"{self.at_least:g} to {self.at_most:g}: {'met' if is_met else 'MISSED'}"
        if self.at_least is not None:
            return f">= {self.at_least:g}: {'met' if figure >= self.at_least else 'MISSED'}"
        if self.at_most is not None:
            return f"<= {self.at_most:g}: {'met' if figure <= self.at_most else 'MISSED'}"
        return ""


def traffic(size: int, unit: str, key: str, at_least: float) -> Benchmark:
    ours = partial(measures.fabric_traffic, size, key)
    theirs = partial(measures.rings_traffic, size, key)
    return Benchmark(f"traffic-{size}", unit, ours, "bare rings", theirs, at_least)


def latency(verb: str) -> Benchmark:
    ours = partial(measures.typical_latency_us, f"ib_{verb}_lat")
    return Benchmark(
        f"{verb}-lat", "us", ours, "bare rings", measures.rings_latency_us, at_most=1.5
    )


def ping(name: str, at_most: float, *flags: str) -> Benchmark:
    ours = partial(measures.fabric_ping_us, *flags)
    return Benchmark(name, "us", ours, "bridges", measures.bridges_ping_us, at_most=at_most)


def capture(name: str, file: str) -> Benchmark:
    ours = partial(measures.captured_tcp_gbps, file)
    return Benchmark(f"capture-{name}", "Gb/s", ours, "no capture", measures.fabric_tcp_gbps, 0.7)


def agreement(name: str) -> Benchmark:
    pattern = paced.PATTERNS[name]
    return Benchmark(f"paced-{name}", "us", pattern.live_us, "sim", pattern.simulated_us, 0.9, 1.1)


BRIDGES_PLAIN = "bridges, offloads off", partial(measures.bridges_tcp_gbps, False)
BRIDGES_OFFLOADED = "bridges, offloads on", partial(measures.bridges_tcp_gbps, True)
LOOPBACK = "loopback TCP", measures.loopback_tcp_gbps
PACKED, POLLING = ("--pack", "all"), ("--poll", "100ms")
NO_PAGE = "no page or server", classroom.unwatched_gbps
GUESTS_DIRECT = "cabled directly", guests.direct_write_mbps

BENCHMARKS = [
    Benchmark("tcp", "Gb/s", measures.fabric_tcp_gbps, *BRIDGES_PLAIN, at_least=2),
    Benchmark("tcp-offloads", "Gb/s", measures.fabric_tcp_gbps, *BRIDGES_OFFLOADED, at_least=1),
    Benchmark("tcp-loopback", "Gb/s", measures.fabric_tcp_gbps, *LOOPBACK),
    ping("ping", 3),
    ping("ping-poll", 3, *POLLING),
    ping("ping-packed", 1.2, *PACKED),
    ping("ping-pack-poll", 1.2, *PACKED, *POLLING),
    traffic(4096, "Gb/s", "gbps", at_least=0.8),
    traffic(64, "Mpps", "mpps", at_least=0.5),
    Benchmark("write-bw", "Gb/s", measures.write_bandwidth_gbps, *BRIDGES_OFFLOADED, at_least=2.5),
    capture("file", "h1.pcapng"),
    capture("null", os.devnull),
    latency("send"),
    latency("write"),
    Benchmark("guests", "MB/s", guests.fabric_write_mbps, *GUESTS_DIRECT, at_least=0.7),
    *map(agreement, paced.PATTERNS),
    Benchmark("up", "s", measures.up_seconds, at_most=0.5),
    Benchmark("memory", "MB", measures.memory_mb, at_most=300),
    Benchmark("idle", "% core", measures.idle_percent, at_most=1),
    Benchmark("web-cost", "Gb/s", classroom.watched_gbps, *NO_PAGE, at_least=0.95),
    Benchmark("class-30", "MB", classroom.class_memory_mb, at_most=2048),
    Benchmark("check-10k", "s", measures.check_seconds, at_most=1),
]

IBSIM_2K = "on ibsim", managers.opensm_on_ibsim_seconds
IBSIM_10K = "OpenSM on ibsim", managers.large_ibsim_seconds

HTSIM = "htsim", simulation.htsim_seconds
SIM_1K = (
    Benchmark("sim-1k", "s", simulation.medium_seconds, *HTSIM, at_most=0.1)
    if simulation.HTSIM
    else Benchmark("sim-1k", "s", simulation.medium_seconds, "skipped: no IBEMU_HTSIM")
)
SMALL_FABRIC = "fat-tree:k=4", simulation.small_hop_ns

# These take minutes, and run only when named.
LARGE_BENCHMARKS = [
    Benchmark("opensm-2k", "s", managers.opensm_on_ibemu_seconds, *IBSIM_2K, at_most=1),
    Benchmark("up-10k", "s", managers.large_up_seconds, *IBSIM_10K, at_most=0.1),
    Benchmark("memory-10k", "MB", managers.large_memory_mb, at_most=4096),
    Benchmark("reroute-10k", "s", managers.reroute_seconds, at_most=1),
    SIM_1K,
    Benchmark("sim-10k", "s", simulation.large_seconds, at_most=30),
    Benchmark("sim-10k-memory", "MB", simulation.large_memory_mb, at_most=4096),
    Benchmark("sim-hop-cost", "ns", simulation.large_hop_ns, *SMALL_FABRIC, at_most=3),
]

ROW = "{:14} {:7} {:>21}  {:23} {:>21} {:>6}  {}"


def spread(figures: list[float]) -> str:
    return f"{statistics.median(figures):.3g} ({min(figures):.3g}-{max(figures):.3g})"


def run(benchmark: Benchmark, rounds: int) -> str:
    ours, theirs = [], []
    for _ in range(rounds):
        ours.append(benchmark.ibemu())
        if benchmark.peer:
            theirs.append(benchmark.peer())
    figure = statistics.median(ours) / (statistics.median(theirs) if theirs else 1)
    comparison = (spread(theirs), f"{figure:.2f}") if theirs else ("", "")
    return ROW.format(
        benchmark.name,
        benchmark.unit,
        spread(ours),
        benchmark.peer_name,
        *comparison,
        benchmark.verdict(figure),
    )


def main() -> None:
    names = [benchmark.name for benchmark in BENCHMARKS + LARGE_BENCHMARKS]
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(names)}")
    parser.add_argument("--rounds", type=int, default=5, help="runs of each side (default 5)")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(names):
        parser.error(f"there is no benchmark {unknown.pop()}; choose from {', '.join(names)}")
    if arguments.rounds < 1:
        parser.error("--rounds must be 1 or more")
    os.environ["PATH"] += ":/usr/sbin:/sbin"
    os.environ.pop("IBEMU_FABRIC", None)
    with tempfile.TemporaryDirectory(prefix="ibemu-bench-") as folder:
        os.environ["IBEMU_RUNTIME_DIR"] = folder
        print(
            ROW.format(
                "", "unit", "ibemu: median (range)", "peer", "median (range)", "ratio", "target"
            )
        )
        for benchmark in BENCHMARKS + (LARGE_BENCHMARKS if arguments.names else []):
            if benchmark.name in (arguments.names or names):
                print(run(benchmark, arguments.rounds).rstrip(), flush=True)


if __name__ == "__main__":
    main()
