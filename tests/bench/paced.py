"""The same contended workloads on a paced live fabric, and in virtual time."""

from dataclasses import dataclass

from measures import IBEMU, fabric, report

# Links then carry 16 Mb/s, which leaves the CPU far from being the bottleneck.
SLOWDOWN = 25000


@dataclass(frozen=True)
class Pattern:
    topology: str
    workload: str
    size: str

    def live_us(self) -> float:
        """The completion time, as it would be at the links' full rate."""
        with fabric(self.topology, "--slowdown", SLOWDOWN):
            flags = ["--transport", "rc", "--size", self.size, "--json"]
            return float(report(IBEMU, "traffic", self.workload, *flags)["time_us"]) / SLOWDOWN

    def simulated_us(self) -> float:
        flags = ["--workload", self.workload, "--size", self.size, "--json"]
        return float(report(IBEMU, "sim", self.topology, *flags)["time_us"])


# What is contended: the receiver's link; uplinks that routes collide on; a 3:1 tier.
PATTERNS = {
    "incast": Pattern("fat-tree:k=4", "incast", "512K"),
    "perm": Pattern("fat-tree:k=4", "permutation", "4M"),
    "all": Pattern("leaf-spine:leaves=3,spines=2,hosts=6", "all-to-all", "4M"),
}
