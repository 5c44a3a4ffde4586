"""What a class costs: an open web page, and a fabric for each student."""

import contextlib

from browser import Browser
from measures import IBEMU, fabric, fabric_memory_mb, output, report

STUDENTS = 30
# Long enough for every kind of request that the page repeats.
SECONDS = 10


def flow_gbps() -> float:
    return float(report(IBEMU, "traffic", "h1", "h16", "--duration", SECONDS, "--json")["gbps"])


def unwatched_gbps() -> float:
    with fabric():
        return flow_gbps()


def watched_gbps() -> float:
    """Chromium runs on the same cores, and shows the flow's path and a switch's queues."""
    with fabric(), contextlib.closing(Browser()) as page:
        page.open(report(IBEMU, "web", "-d", "--json")["url"])
        for node in "h1", "h16", "leaf1":
            page.pick(node)
        page.sees("#why", "Nothing is wrong")
        gbps = flow_gbps()
        page.find("#map .line.load-4")
        return gbps


def class_memory_mb() -> float:
    """The default fabric, in one process, with hosts made on first use, so one of each is."""
    names = [f"student{number}" for number in range(STUDENTS)]
    with contextlib.ExitStack() as fabrics:
        for name in names:
            output(IBEMU, "up", "--name", name, "--pack", "all", "--lazy")
            fabrics.callback(output, IBEMU, "down", "--name", name)
        total_mb = sum(map(fabric_memory_mb, names))
    return total_mb
