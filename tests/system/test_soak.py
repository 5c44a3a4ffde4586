"""Random faults, kills and recablings under load. IBEMU_SOAK_STEPS and IBEMU_SOAK_SEED set more."""

import os
import random
import re
import signal
from pathlib import Path

from harness import family, wait_until
from load import Repeated

STEPS = int(os.environ.get("IBEMU_SOAK_STEPS", 60))
SEED = int(os.environ.get("IBEMU_SOAK_SEED", 1))
SHAPE = "ibemu: 1\nfrom: fat-tree:k=4\n"
FAULTS = [
    "drop --share 0.05",
    "corrupt --share 0.05",
    "duplicate --share 0.05",
    "delay --by 1ms",
    "bit-errors --rate 1e-6",
]
# Enough for the fabric to be in pieces now and then.
BROKEN_MAX = 4


class Chaos:
    """Each way to break the fabric returns the command that mends it, if it needs one."""

    def __init__(self, ibemu):
        self.ibemu, self.random, self.mends = ibemu, random.Random(SEED), []
        self.switches, self.hosts = list(ibemu.nodes("switch")), list(ibemu.nodes("host"))
        (ibemu.folder / "whole.yaml").write_text(SHAPE)

    def run(self, *words):
        """Half the changes come while the manager is still busy with the last."""
        waits = words[0] in ("fault", "audit") or "flap" in words or self.random.random() < 0.5
        assert "caught up" not in self.ibemu(*words, *([] if waits else ["--no-wait"])).stderr

    def port(self):
        return f"{self.random.choice(self.switches)}:{self.random.randint(1, 4)}"

    def pull(self):
        port = self.port()
        self.run("link", "down", port)
        return "link", "up", port

    def flap(self):
        self.run("link", "flap", self.port(), "--down", "3ms", "--up", "7ms", "--count", 3)

    def slow(self):
        port = self.port()
        self.run("link", "set", port, "--width", "1X")
        return "link", "set", port

    def fault(self):
        """A cable with a dead end takes none."""
        status = self.ibemu.json("status")
        running = {node["name"] for node in status["nodes"] if node["state"] == "running"}
        link, fault = self.random.choice(status["links"]), self.random.choice(FAULTS)
        if all(re.match(r"\w+", link[end])[0] in running for end in "ab"):
            self.run("fault", "add", link["a"], *fault.split())
        return "fault", "clear"

    def kill(self):
        node = self.random.choice(self.switches + self.hosts)
        self.run("node", "kill", node)
        return "node", "start", node

    def crash(self):
        name = self.random.choice(self.switches)
        node = self.ibemu.nodes("switch")[name]
        if node["state"] == "running":
            os.kill(node["pid"], signal.SIGKILL)
            wait_until(lambda: self.ibemu.nodes("switch")[name]["state"] == "dead")
        return "node", "start", name

    def swap(self):
        self.run("patch", "swap", self.port(), self.port())
        return "patch", "load", "whole.yaml"

    def replace(self):
        node = self.random.choice(self.switches + self.hosts[1:])
        (self.ibemu.folder / "less.yaml").write_text(f"{SHAPE}remove: [{node}]\n")
        self.run("apply", "less.yaml")
        self.run("apply", "whole.yaml")

    def step(self):
        ways = self.pull, self.flap, self.slow, self.fault, self.kill, self.crash, self.swap
        mend = self.random.choice([*ways, self.replace])()
        self.mends += [mend] if mend else []
        while len(self.mends) > self.random.randint(0, BROKEN_MAX):
            self.run(*self.mends.pop(self.random.randrange(len(self.mends))))

    def mend_all(self):
        """A cable that was pulled or slowed may since have moved to another port."""
        for mend in self.mends:
            self.run(*mend)
        self.mends = []
        for link in self.ibemu.json("status")["links"]:
            if (link["state"], link["speed"]) != ("active", "4X NDR"):
                self.ibemu("link", "set", link["a"], "--no-wait")
                self.ibemu("link", "up", link["a"], "--no-wait")
        assert self.ibemu.json("patch load", "whole.yaml")["settled"]


def footprint(ibemu):
    """Private kilobytes and descriptors. Shared buffers are first touched on use, up to a quota."""
    pids = family(ibemu.json("status")["supervisor_pid"])
    rollups = [Path(f"/proc/{pid}/smaps_rollup").read_text() for pid in pids]
    kilobytes = sum(int(re.search(r"Pss_Anon: *(\d+)", text)[1]) for text in rollups)
    return kilobytes, sum(len(os.listdir(f"/proc/{pid}/fd")) for pid in pids)


def test_the_fabric_comes_through_whole(fat_tree):
    chaos, footprints = Chaos(fat_tree), []
    datagrams = "permutation", "--duration", 0.2
    connections = "shift", "--shift", 5, "--transport", "rc", "--size", "1M"
    for _ in range(4):
        with Repeated(fat_tree, *datagrams, may_fail=True):
            with Repeated(fat_tree, *connections, may_fail=True):
                for _ in range(STEPS // 4):
                    chaos.step()
                chaos.mend_all()
        fat_tree.await_rest()
        footprints.append(footprint(fat_tree))
    print("private kB and descriptors after each quarter:", footprints)

    log = fat_tree("logs").stdout
    assert "bug" not in log and set(re.findall(r"the process of \S+ (was .*|exited.*)", log)) <= {
        "was killed by signal 9 (Killed)"
    }
    fat_tree("routes", "--verify")
    assert fat_tree.json("traffic", "all-to-all", "-c", 2)["received"] == 2 * 16 * 15
    for host in chaos.hosts:
        fat_tree.ping_each(host, chaos.hosts)
    assert footprints[-1][0] < 1.5 * footprints[1][0]
