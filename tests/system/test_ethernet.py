"""Real programs, and a guest's Soft-RoCE, across a live Ethernet fat-tree."""

import contextlib

import pytest
import wire
from frames import icrcs_that_scapy_agrees_with
from harness import SOURCE_DIR, wait_until
from interop import CHECKED, Interop
from sessions import compile_c


@pytest.fixture(scope="module")
def fabric(tmp_path_factory):
    with contextlib.closing(Interop(tmp_path_factory.mktemp("ethernet"))) as ibemu:
        ibemu("up", "--link-layer", "ethernet")
        yield ibemu


@pytest.fixture(scope="module")
def guest(fabric):
    fabric.boot("h5")
    return "h5"


def test_devices_are_ethernet_with_gids_from_the_ip_addresses(fabric):
    info = " ".join(fabric.on("h16", "ibv_devinfo", "-v").stdout.split())
    assert "link_layer: Ethernet" in info and "port_lid: 0 " in info
    assert "GID[ 1]: ::ffff:198.18.0.16, RoCE v2" in info
    assert "GID[ 2]: 2001:2::10, RoCE v2" in info
    status = fabric.json("status")
    assert (status["link_layer"], status["links"][0]["speed"]) == ("ethernet", "400GbE")
    assert fabric.nodes("host")["h1"]["ports"][0]["interface"] == "eth0"


def test_ping_crosses_five_routers(fabric):
    def expired():
        return sum(row["drops"].get("ttl-expired", 0) for row in fabric.counters().values())

    assert "ttl=59" in fabric.ping("h1", "-s", 4172, "-M", "do", "h16").stdout
    assert "ttl=59" in fabric.ping("h1", "h16-ip6").stdout
    assert "ttl=63" in fabric.ping("h1", "-s", 9000, "h2").stdout
    fabric.on("h1", "ping", "-c", 1, "-W", 0.2, "-t", 5, "h16", status=1)
    assert wait_until(expired) == 1


@pytest.mark.parametrize(
    "program",
    [
        "ib_write_bw -F -n 50",
        "ib_read_bw -F -n 50 -R",
        "ib_send_lat -F -n 20 -c UD",
        "ib_atomic_lat -F -n 20 -x 2",
        "ibv_rc_pingpong -g 0 -c -n 20",
        "rping -V -C 5 -S 20000",
    ],
)
def test_stock_programs_run_unchanged(fabric, program):
    assert "invalid data" not in fabric.run_pair("h1", "h16", program)


@pytest.mark.parametrize(("method", "family"), [("cm", "ipv4"), ("cm", "ipv6"), (1, "ipv4")])
def test_every_operation_carries_checked_data(fabric, method, family):
    assert fabric.exchange("h1", "h16", method, family) == CHECKED


def test_mpi_runs_over_ucx_with_ipv4_and_ipv6(fabric):
    program = compile_c(SOURCE_DIR / "examples/collectives.c", fabric.folder, compiler="mpicc")
    for flags in [], ["-x", "UCX_IB_GID_INDEX=2"]:
        job = fabric("mpirun", "-host", "h1,h16", *flags, program)
        assert job.stdout.count("on 2 ranks: 0 wrong") == 8


def test_faults_are_made_up_for(fabric):
    for port, action in [("h1", "drop"), ("h1", "duplicate"), ("h16", "corrupt")]:
        fabric("fault", "add", port, action, "--share", 0.03, "--filter", "rc")
    assert fabric.exchange("h1", "h16", "cm", "ipv4") == CHECKED
    assert all(fault["hits"] for fault in fabric.json("fault", "list")["faults"])
    fabric("fault", "clear")
    fabric.await_rest()


def test_routes_follow_links_and_switches(fabric):
    def ways_to_h16():
        (switch,) = fabric.json("routes", "leaf1")["switches"]
        return next(row["group"] for row in switch["routes"] if row["destination"] == "h16")

    assert ways_to_h16() == [3, 4]
    first = fabric.json("trace", "h1", "h16", "--send")["hops"][1]["switch"]
    fabric("node", "kill", first)
    assert len(ways_to_h16()) == 1
    assert fabric.json("trace", "h1", "h16", "--send")["hops"][1]["switch"] != first
    fabric("node", "start", first)
    assert ways_to_h16() == [3, 4]
    fabric("link", "down", "leaf1:3")
    assert ways_to_h16() == [4]
    fabric.ping("h16", "h1")
    fabric("link", "up", "leaf1:3")


def test_a_link_runs_at_any_lower_rate_of_ethernet_s_and_at_no_other(fabric):
    def set_speed(speed, status=0):
        return fabric("link", "set", "leaf1:3", "--speed", speed, status=status)

    assert "try the speed 50GbE" in set_speed("FDR", status=2).stderr
    assert "is 400GbE, and cannot run at 800GbE" in set_speed("800GbE", status=2).stderr
    for speed in "40GbE", "400GbE":
        assert speed in set_speed(speed).stdout


def test_a_pause_shows_in_queues_and_why(fabric):
    fabric("fault", "add", "h2", "stall")
    fabric("traffic", "h1", "h2", "--count", 300, status=1)
    queues = fabric.json("queues", "leaf1")["queues"]
    rows = {row["port"]: row for row in queues if row["vl"] == 0}
    assert rows["leaf1:1"]["held_blocks"] == rows["leaf1:2"]["blocks"] > (512 << 10) / 64
    assert "keeps pausing priority 0" in fabric("why", status=1).stdout
    fabric("fault", "clear")
    fabric.await_rest()


@pytest.mark.parametrize(
    "words",
    [
        "sm start h1",
        "routes --verify",
        "capture --path h1 h16 -c 1",
        "inject h1 --hex 0000000000000000",
    ],
)
def test_commands_for_infiniband_say_so(fabric, words):
    assert "Ethernet" in fabric(*words.split(), status=2).stderr


@pytest.mark.parametrize("guest_serves", [False, True])
def test_soft_roce_talks_to_our_adapter(fabric, guest, guest_serves):
    ends = ("h16", guest) if guest_serves else (guest, "h16")
    assert fabric.exchange(*ends, "cm", "ipv6") == CHECKED
    assert fabric.exchange(*ends, 1, "ipv4") == CHECKED
    fabric.run_pair(*ends, "ib_write_bw -F -n 20")


def test_tshark_and_scapy_agree_with_both_of_them(fabric, guest):
    fabric("capture", "h16", "-d", "--lossless", "-w", "e.pcapng")
    fabric.run_pair(guest, "h16", "rping -V -C 3 -S 9000")
    fabric("capture", "--stop")
    path = fabric.folder / "e.pcapng"
    assert wire.tshark(path, "_ws.malformed") == []
    sources = wire.tshark(path, "infiniband.bth", "ip.src", "ip.ttl")
    assert set(sources) == {("198.18.0.5", "59"), ("198.18.0.16", "64")}
    assert icrcs_that_scapy_agrees_with(path) == len(sources)


def test_an_incast_pauses_and_loses_nothing(ibemu):
    words = ["single:hosts=4", "--link-layer", "ethernet", "--pfc-threshold", "64K"]
    ibemu("up", *words, "--slowdown", 2000)
    ibemu("capture", "h1", "-d", "--lossless", "--filter", "flow-control", "-w", "p.pcapng")
    report = ibemu.json("traffic", "incast", "--duration", 0.3)
    ibemu("capture", "--stop")
    assert report["received"] == report["sent"] > 0 == report["corrupt"]
    pauses = wire.tshark(ibemu.folder / "p.pcapng", "macc.cbfc.pause_time.c0 == 65535")
    assert len(pauses) == ibemu.counters()["sw1:1"]["xmit_pauses"] > 0


def test_with_too_little_headroom_some_of_a_burst_still_gets_through(ibemu):
    words = ["--link-layer", "ethernet", "--pfc-threshold", "16K", "--headroom", "16K"]
    ibemu("up", "single:hosts=2", *words)
    words = ["--transport", "rc", "--size", "256K", "--ack-timeout", 12]
    assert ibemu.json("traffic", "h1", "h2", *words)["corrupt"] == 0
    assert ibemu.counters()["sw1:1"]["drops"]["no-headroom"] > 0


def test_apply_takes_the_settings_of_a_first_ethernet_and_refuses_to_change_them(ibemu):
    def apply(settings, status=0):
        (ibemu.folder / "t.yaml").write_text(
            "ibemu: 1\nfrom: single:hosts=2\nswitches: {eth: {link-layer: ethernet}}\n"
            f"hosts: {{e1: , e2: }}\nlinks: ['e[1-2] -- eth']\nethernet: {{{settings}}}\n"
        )
        return ibemu("apply", "t.yaml", status=status)

    ibemu("up", "single:hosts=2")
    assert "400GbE" in apply("dcqcn: on").stdout
    assert "pfc is true, and cannot become false" in apply("pfc: off", status=2).stderr
    assert "nothing differs" in apply("pfc: on").stdout
    assert ibemu.json("status")["ethernet"]["dcqcn"]


def test_a_source_of_datagrams_gets_one_cnp_for_many_marks(ibemu):
    words = ["--link-layer", "ethernet", "--ecn-min", 0, "--ecn-max", 0, "--slowdown", 2000]
    ibemu("up", "single:hosts=3", *words)
    ibemu("traffic", "incast", "h3", "--count", 300)
    counters = ibemu.counters()
    cnps = counters["h1:1"]["rcv_becn"] + counters["h2:1"]["rcv_becn"]
    assert 0 < 4 * cnps < counters["h3:1"]["rcv_fecn"]


def test_the_example_runs_on_ethernet_too(fabric):
    program = compile_c(SOURCE_DIR / "examples/rdma_write.c", fabric.folder, "-libverbs")
    fabric.serve("h16", 18515, program)
    assert "bytes are right" in fabric.on("h1", program, "h16").stdout
