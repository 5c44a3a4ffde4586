"""Runs infiniband-diags on a fabric, and reads what they print."""

import re
import sys
from pathlib import Path

from harness import Ibemu, wait_until


class Managed(Ibemu):
    """Tools run on h2 unless told otherwise, so that they cross the fabric to the manager."""

    def __init__(self, folder):
        super().__init__(folder)
        self.env["PATH"] += ":/usr/sbin"

    def tool(self, *words, host="h2", **options):
        return self.on(host, *words, **options).stdout

    def fields(self, *words, **options):
        """From lines such as "PortXmitPkts:....12"."""
        return dict(re.findall(r"^(\w+):\.+(.*)$", self.tool(*words, **options), re.M))

    def port(self, name):
        return next(n for n in self.json("status")["nodes"] if n["name"] == name)["ports"][0]

    def lid(self, name):
        return self.port(name)["lid"]

    def link(self, port):
        return next(link for link in self.json("status")["links"] if port in link.values())

    def await_link(self, port, state):
        wait_until(lambda: self.link(port)["state"] == state)

    def traced(self, source, destination):
        return [hop["switch"] for hop in self.json("trace", source, destination)["hops"]]

    def ibtracert(self, source, destination):
        text = self.tool("ibtracert", self.lid(source), self.lid(destination))
        return re.findall(r'-> switch port .* "(.*)"', text)

    def opensm_log(self):
        return (self.state / "default/opensm/opensm.log").read_text()


def umad_case(*arguments):
    return [sys.executable, Path(__file__).with_name("umad_cases.py"), *arguments]
