"""The bridge chain, as Mininet and containerlab build it: the peer for IP traffic."""

import contextlib
import subprocess
from collections.abc import Iterator, Sequence

BRIDGES = 5
MTU = 4092
OFFLOADS = ("tx", "rx", "sg", "tso", "gso", "gro")
SOURCE_ADDRESS = "198.18.0.1"
SINK_ADDRESS = "198.18.0.2"


class Namespace:
    """A network namespace that lasts as long as a process that waits on our pipe."""

    def __init__(self, unshare: Sequence[str]) -> None:
        self.holder = subprocess.Popen(
            [*unshare, "sh", "-c", "echo; exec cat"], stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        assert self.holder.stdout
        if not self.holder.stdout.readline():
            raise SystemExit("bench: cannot make a network namespace; see `ibemu doctor`")
        self.prefix = [
            "nsenter",
            f"--target={self.holder.pid}",
            "-U",
            "-n",
            "--preserve-credentials",
        ]

    def run(self, *command: str) -> None:
        subprocess.run([*self.prefix, *command], check=True, stdout=subprocess.DEVNULL)

    def close(self) -> None:
        self.holder.communicate()


def bring_up(namespace: Namespace, device: str, offloads: bool) -> None:
    namespace.run("ip", "link", "set", device, "mtu", str(MTU), "up")
    if not offloads:
        namespace.run(
            "ethtool", "-K", device, *[word for name in OFFLOADS for word in (name, "off")]
        )


def lay_cables(middle: Namespace, source: Namespace, sink: Namespace, offloads: bool) -> None:
    """Cable n has the ends aN and bN; bridge n joins b(n-1) to aN."""
    for cable in range(BRIDGES + 1):
        middle.run("ip", "link", "add", f"a{cable}", "type", "veth", "peer", "name", f"b{cable}")
    for bridge in range(1, BRIDGES + 1):
        middle.run("ip", "link", "add", f"br{bridge}", "up", "type", "bridge")
        for device in (f"b{bridge - 1}", f"a{bridge}"):
            bring_up(middle, device, offloads)
            middle.run("ip", "link", "set", device, "master", f"br{bridge}")
    for host, device, address in (
        (source, "a0", SOURCE_ADDRESS),
        (sink, f"b{BRIDGES}", SINK_ADDRESS),
    ):
        middle.run("ip", "link", "set", device, "netns", str(host.holder.pid))
        host.run("ip", "address", "add", f"{address}/24", "dev", device)
        bring_up(host, device, offloads)


@contextlib.contextmanager
def bridge_chain(offloads: bool) -> Iterator[tuple[list[str], list[str]]]:
    """Yields the command prefixes of the source and the sink. The machine's network is spared."""
    with contextlib.ExitStack() as stack:

        def namespace(*unshare: str) -> Namespace:
            return stack.enter_context(contextlib.closing(Namespace(unshare)))

        middle = namespace("unshare", "--map-root-user", "--net")
        source = namespace(*middle.prefix, "unshare", "--net")
        sink = namespace(*middle.prefix, "unshare", "--net")
        lay_cables(middle, source, sink, offloads)
        yield source.prefix, sink.prefix
