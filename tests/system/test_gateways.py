"""Several subnets in one fabric, the gateways that join them, and ports that do not link."""

import contextlib

import pytest
from harness import SOURCE_DIR, Ibemu
from load import transfer
from wire import tshark

SITE = SOURCE_DIR / "examples/ndr-xdr-storage.yaml"

# The subnet in the middle has the smallest MTU, which neither end of a connection can know.
CHAIN = """\
ibemu: 1
subnets:
  a: {from: single, prefix: a-, ports: 4}
  b: {from: single, prefix: b-, ports: 4, mtu: 2048}
  c: {from: single, prefix: c-, ports: 4}
hosts:
  gw[1-2]: {adapters: 2}
gateways: gw[1-2]
links:
  - gw1 -- a-sw1
  - gw[1-2] -- b-sw1
  - gw2 -- c-sw1
"""

GENERATIONS = """\
ibemu: 1
switches:
  ndr: {ports: 4, speeds: [HDR, NDR]}
  xdr: {ports: 4, speeds: [XDR]}
  eth: {ports: 4, link-layer: ethernet}
hosts:
  h[1-2]:
  h3: {speeds: [XDR]}
links:
  - h[1-3] -- ndr
"""
NO_NDR = "no speed in common: h3/ib0 supports only XDR, and ndr supports only HDR, NDR"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with contextlib.closing(Ibemu(tmp_path_factory.mktemp("site"))) as ibemu:
        ibemu("up", SITE)
        yield ibemu


def write(ibemu, text):
    path = ibemu.folder / "topology.yaml"
    path.write_text(text)
    return path


def test_ndr_reaches_xdr_and_ethernet_storage_and_a_capture_on_each_side_shows_it(site):
    nodes = site.nodes("host")
    address = {name: node["ports"][0]["ip"] for name, node in nodes.items()}
    for host in "ndr-h1", "xdr-h4", "store1":
        site("capture", host, "-d", "-w", f"{host}.pcapng")
    site.ping_each("ndr-h1", ["xdr-h4", "store1", "xdr-h4-ip6", "store1-ip6"])
    site("capture", "--stop")

    def requests(host, carrier):
        path = site.folder / f"{host}.pcapng"
        assert not tshark(path, "_ws.malformed")
        assert len(tshark(path, "icmp.type == 0")) == len(tshark(path, "icmpv6.type == 129")) > 0
        return tshark(path, f"icmp.type == 8 && {carrier}", "ip.src", "ip.dst", "ip.ttl")

    to_xdr, to_storage = [(address["ndr-h1"], address[host]) for host in ("xdr-h4", "store1")]
    assert requests("ndr-h1", "infiniband") == [(*to_xdr, "64"), (*to_storage, "64")]
    assert requests("xdr-h4", "infiniband") == [(*to_xdr, "63")]
    ((*ends, ttl),) = requests("store1", "eth && !infiniband")
    assert tuple(ends) == to_storage and int(ttl) <= 63
    speeds = {link["a"]: link["speed"] for link in site.json("status")["links"]}
    assert (speeds["ndr-h1/ib0:1"], speeds["xdr-h4/ib0:1"]) == ("4X NDR", "4X XDR")


@pytest.mark.parametrize("suffix", ["", "-ip6"])
def test_tcp_crosses_between_infiniband_and_ethernet_both_ways(site, suffix):
    transfer(site, "xdr-h2", "store2", "store2" + suffix, 2)
    transfer(site, "store2", "ndr-h2", "ndr-h2" + suffix, 2)


def test_each_subnet_has_the_managers_that_the_file_asks_for(site):
    status = site.json("status")
    managers = {(row["host"], row["state"]): row["routing"] for row in status["managers"]}
    assert managers.keys() == {("ndr-h1", "master"), ("ndr-h4", "standby"), ("xdr-h1", "master")}
    assert (managers["ndr-h1", "master"], managers["xdr-h1", "master"]) == ("ftree", "updn")
    assert status["gateways"] == [{"gateway": "gw", "subnets": ["ndr", "xdr", "storage"]}]
    assert status["by_subnet"] == site.json("topo check", SITE)["by_subnet"]


def test_trace_follows_ip_through_the_gateway(site):
    trace = site.json("trace", "ndr-h1", "store1")
    switches = [hop["switch"] for hop in trace["hops"]]
    assert switches == ["ndr-leaf1", "ndr-spine1", "ndr-leaf2", "storage-sw"]
    (gateway,) = trace["gateways"]
    assert (gateway["gateway"], gateway["out"], gateway["hops_before"]) == ("gw", "eth2", 3)


def test_rdma_does_not_cross_a_gateway_and_says_so(site):
    sentence = "RDMA does not cross"
    assert sentence in site("traffic", "ndr-h1", "xdr-h1", status=1).stderr
    assert sentence in site("trace", "ndr-h1", "xdr-h1", "--send", status=1).stderr
    assert sentence in site("sim", SITE, "--workload", "all-to-all", status=2).stderr
    site.on("ndr-h1", "sh", "-c", "! rping -c -C 1 -a xdr-h1")
    assert sentence in site("logs").stdout
    assert site.json("sim", SITE, "--workload", "all-to-all", "--hosts", "subnet:xdr")["ranks"] == 4


@pytest.mark.parametrize("words", ["sm start store1", "capture --path ndr-h1 store1 -c 1"])
def test_what_needs_infiniband_refuses_the_ethernet_subnet(site, words):
    assert "on Ethernet" in site(*words.split(), status=2).stderr


@pytest.mark.parametrize("flags", [[], ["--lazy"], ["--link-layer", "ethernet"]])
def test_tcp_finds_the_smallest_mtu_on_a_chain_of_gateways(ibemu, flags):
    ibemu("up", write(ibemu, CHAIN), *flags)
    for name in "c-h1", "c-h1-ip6":
        transfer(ibemu, "a-h1", "c-h1", name, 2)
    address = ibemu.nodes("host")["c-h1"]["ports"][0]["ip"]
    mtu = 2152 if "ethernet" in flags else 2044
    assert f"mtu {mtu}" in ibemu.on("a-h1", "ip", "route", "get", address).stdout


def test_apply_and_patch_keep_the_routes_right(ibemu):
    ibemu("up", write(ibemu, CHAIN.replace("gateways: gw[1-2]", "gateways: gw1")))
    ibemu.ping("a-h1", "c-h1", status=2)
    assert ibemu.json("apply", write(ibemu, CHAIN))["replaced"] == []
    ibemu.ping_each("a-h1", ["c-h1", "c-h1-ip6"])

    ibemu("patch", "disconnect", "gw2/ib1")
    ibemu.ping("a-h1", "c-h1", status=2)
    assert "`ibemu apply` can move" in ibemu("patch", "connect", "gw2", "a-sw1", status=2).stderr
    assert "join the subnets" in ibemu("patch", "connect", "a-sw1", "c-sw1", status=2).stderr
    ibemu("patch", "connect", "gw2", "c-sw1")
    ibemu.ping("a-h1", "c-h1")


def test_ports_with_no_speed_in_common_stay_down_and_say_why(ibemu):
    path = write(ibemu, GENERATIONS)
    assert NO_NDR in ibemu("topo", "check", path, status=1).stdout
    assert NO_NDR in ibemu("up", path).stderr
    assert NO_NDR in ibemu("status").stdout
    assert NO_NDR in ibemu("trace", "h1", "h3", status=1).stdout
    assert "xdr supports only XDR" in ibemu("patch", "connect", "ndr", "xdr").stdout
    assert "eth is Ethernet" in ibemu("patch", "connect", "xdr", "eth").stdout
    ibemu("link", "up", "h3")
    links = ibemu.json("status")["links"]
    assert sorted((link["state"], "reason" in link) for link in links) == (
        2 * [("active", False)] + 3 * [("down", True)]
    )
    assert "do not both support" in ibemu("link", "set", "h1", "--speed", "EDR", status=2).stderr
    ibemu.ping("h1", "h2")
