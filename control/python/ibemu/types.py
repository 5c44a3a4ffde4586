"""The commands' JSON, for type checkers. A report may have more members than are listed here."""

from typing import Literal, NotRequired, TypedDict


class Manager(TypedDict):
    host: str
    port: str
    subnet: int
    state: str
    priority: int
    master: str | None
    up: bool
    sweeping: bool
    sweeps: int


class Managers(TypedDict):
    routing: str | None
    sm: list[str]
    standby: list[str]
    managers: list[Manager]


class Port(TypedDict):
    name: str
    guid: str
    lid: int
    ip: str | None
    ipv6: str | None
    interface: str | None
    state: Literal["active", "init", "down"]


class Node(TypedDict):
    name: str
    type: Literal["switch", "host"]
    pid: int
    state: Literal["running", "unresponsive", "dead"]
    ports: list[Port]


class Cable(TypedDict):
    a: str
    b: str
    speed: str


class Link(Cable):
    state: Literal["active", "init", "down"]


class Status(Managers):
    name: str
    topology: str
    supervisor_pid: int
    nodes: list[Node]
    links: list[Link]


class PortCounters(TypedDict):
    node: str
    port: int
    name: str
    xmit_packets: int
    rcv_packets: int
    xmit_bytes: int
    rcv_bytes: int
    xmit_wait: int
    xmit_discards: int
    rcv_errors: int
    link_downed: int
    drops: dict[str, int]


class InterfaceCounters(TypedDict):
    node: str
    interface: str


class Counters(TypedDict):
    ports: list[PortCounters]
    interfaces: list[InterfaceCounters]
    silent: NotRequired[list[str]]


class QueuePair(TypedDict):
    host: str
    device: str
    qpn: int
    type: str
    state: str
    pid: int
    peer: str | None
    peer_qpn: int | None
    send_psn: int
    receive_psn: int
    sent_bytes: int
    received_bytes: int
    retries: int


class QueuePairs(TypedDict):
    qps: list[QueuePair]
    silent: NotRequired[list[str]]


class Route(TypedDict):
    lid: int
    port: int
    destination: str | None


class MulticastRoute(TypedDict):
    lid: int
    ports: list[int]


class Tables(TypedDict):
    name: str
    lid: int
    routes: list[Route]
    multicast: list[MulticastRoute]


class Routes(TypedDict):
    switches: list[Tables]
    silent: NotRequired[list[str]]


class BrokenPath(TypedDict):
    src: str
    dst: str
    reason: str


class Verdict(TypedDict):
    ok: bool
    pairs: int
    unreachable: int
    broken: list[BrokenPath]
    credit_loop: list[str]
    max_link_load: int
    min_link_load: int
    max_hops: int


class Hop(TypedDict):
    switch: str
    in_port: int
    out_port: int
    vl: int
    next: str


class Trace(TypedDict):
    delivered: bool
    src: str
    dst: str
    slid: int
    dlid: int
    sl: int
    reason: str | None
    confirmed: NotRequired[bool]
    hops: list[Hop]


class Event(TypedDict):
    id: int
    time: float
    type: Literal["link", "node", "sweep", "fault"]
    state: str
    a: NotRequired[str]
    b: NotRequired[str]
    speed: NotRequired[str]
    node: NotRequired[str]
    host: NotRequired[str]
    subnet: NotRequired[int]
    sweeps: NotRequired[int]
    up: NotRequired[bool]
    fault: NotRequired[int]
    port: NotRequired[str]
    kind: NotRequired[str]


class Traffic(TypedDict):
    sent: int
    received: int
    corrupt: int
    reordered: int
    lost: int
    stuck: int
    deadlock: bool
    stalled: bool
    flows: int
    seconds: float
    gbps: float
    failure: NotRequired[str]


class CaptureTotals(TypedDict):
    packets: int
    lost: int


class Fault(TypedDict):
    id: int
    port: str
    peer: str
    kind: str
    direction: str
    share: float
    seed: int
    packets: int
    hits: int


class Faults(TypedDict):
    faults: list[Fault]


Injection = TypedDict("Injection", {"from": str, "to": str, "packets": int, "bytes": int})


class LinkChange(TypedDict):
    links: list[Link]
    settled: bool


class NodeChange(TypedDict):
    node: str
    state: str
    pid: int
    settled: bool


class Plan(TypedDict):
    added: list[str]
    removed: list[str]
    replaced: list[str]
    connected: list[Cable]
    disconnected: list[Cable]
    dry_run: bool
    settled: NotRequired[bool]


class Monitor(TypedDict):
    monitor: str
    port: str


class Monitors(TypedDict):
    monitors: list[Monitor]


class Patch(Monitors):
    cables: list[Cable]
    saved: list[str]


class Saved(TypedDict):
    cables: int
    path: str


class Audit(TypedDict):
    packets: int
    spent_credit_blocks: int
    lost_buffers: int
