"""Runs a client and its server, of which either may be in a guest."""

import itertools
from pathlib import Path

from harness import BOOT_TIMEOUT_S, Ibemu, finish
from sessions import compile_c

# What exchange.c prints when all its data was right.
CHECKED = "send ok\nwrite ok\nread ok\natomics ok\ndatagrams ok\n"


class Interop(Ibemu):
    def __init__(self, folder):
        super().__init__(folder)
        compile_c(Path(__file__).with_name("exchange.c"), folder, "-O2", "-lrdmacm", "-libverbs")
        self.guests = set()
        # Each server has a port of its own, since the last one may not have ended yet.
        self.ports = itertools.count(18600)

    def boot(self, host):
        finish(self.start("vm", "start", host, "--no-kvm"), timeout_s=BOOT_TIMEOUT_S)
        self.guests.add(host)

    def execute(self, host, flags, words):
        return self(*["vm"] * (host in self.guests), "exec", *flags, host, "--", *words).stdout

    def run_pair(self, client, server, program):
        """Returns what the client of a stock program prints."""
        port = next(self.ports)
        words = [*program.split(), "-p", port]
        is_rping = words[0] == "rping"
        self.execute(server, ["-d", "--ready", port], words + ["-s"] * is_rping)
        return self.execute(client, [], words + ["-c", "-a"] * is_rping + [server])

    def exchange(self, client, server, method, family):
        port = next(self.ports)
        words = ["./exchange", method, family, port]
        self.execute(server, ["-d", "--ready", port], words)
        return self.execute(client, [], [*words, server + "-ip6" * (family == "ipv6")])
