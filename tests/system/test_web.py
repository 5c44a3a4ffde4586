"""The web page, in a real browser."""

import contextlib
import http.client
import json
import subprocess
from urllib.parse import urlsplit

import pytest
from browser import Browser
from harness import HOSTILE_TEXTS, SOURCE_DIR, TIMEOUT_S, hostile_topology, wait_until
from selenium.webdriver import ActionChains, Keys

# Another address of loopback stands in for the machine's own.
SHARED = "127.0.0.2"


@pytest.fixture(scope="module")
def chromium():
    with contextlib.closing(Browser()) as browser:
        yield browser


@pytest.fixture
def page(chromium, ibemu):
    """A script's error, or a breach of the security policy, fails the test."""
    yield chromium
    chromium.driver.get("about:blank")
    assert [
        line for line in chromium.driver.get_log("browser") if line["source"] != "network"
    ] == []


def serve(ibemu, *up):
    ibemu("up", *up)
    return ibemu.json("web", "-d")


def type_keys(page, *keys):
    ActionChains(page.driver).send_keys(*keys).perform()


def line(port):
    """A line goes by the port at its lower end."""
    return f'#map .line[data-name="{port}"]'


def sees_path(page, ibemu):
    hops = ibemu.json("trace", "h1", "h16")["hops"]
    for number, hop in enumerate(hops, 1):
        row = f"{hop['switch']} {hop['in_port']} LID 16 → port {hop['out_port']} {hop['vl']}"
        page.sees(f"#path tbody tr:nth-child({number})", row)
    assert len(page.all("#map .glow.path")) == len(hops) + 1
    return hops


def test_a_class_sees_a_path_a_stall_a_detour_and_a_packets_steps(ibemu, page):
    page.open(serve(ibemu, "--slowdown", 10000)["url"])
    assert "token" not in page.driver.current_url
    page.pick("h1")
    page.pick("h16")
    before = sees_path(page, ibemu)
    assert not page.all("#map .stall-2")

    page.press("Incast")
    page.find(line("h1/ib0:1") + ".stall-2")
    page.sees("#why", "leaf8:2")
    page.find("#map .badge.cause")
    page.press("Stop")
    page.gone("#map :is(.stall-1, .stall-2)")

    page.press(before[1]["next"])
    page.press("Cut")
    page.find(line(f"{before[1]['switch']}:{before[1]['out_port']}") + ".down")
    after = sees_path(page, ibemu)
    assert after != before and len(after) == 5

    page.press("Step a packet")
    for hop in after:
        page.sees("#held h2", f"Paused at {hop['switch']}")
        page.sees("#held", f"entry for DLID 16 (h16) is port {hop['out_port']}")
        page.sees("#map .badge.packet", "packet")
        page.press("Step")
    page.sees("#held", "h16 has taken it")
    page.sees("#held .journey", " → ".join([hop["switch"] for hop in after] + ["h16"]))
    page.press("Resume")
    page.gone("#held h2")

    page.press("Mend")
    page.gone("#map .line.down")


def test_keys_alone_reach_a_switch_its_tables_a_cable_and_the_debugger(ibemu, page):
    page.open(serve(ibemu, "leaf-spine:leaves=2,spines=1,hosts=2")["url"])
    type_keys(page, "/", "leaf1", Keys.ENTER, Keys.ESCAPE)
    page.sees("#picked", "1 → h1")
    page.sees("#picked", "2048")
    page.find("#controls form button").send_keys(Keys.TAB)
    assert page.driver.switch_to.active_element.accessible_name == "host h1"
    type_keys(page, Keys.ENTER, Keys.RIGHT * 3, Keys.ENTER)
    page.sees("#path", "to h4 (LID 4) crosses 3 switches")
    type_keys(page, Keys.UP, Keys.ENTER)
    page.sees("#picked h2", "leaf2")
    page.find('#picked [data-name="tables"]').send_keys(Keys.ENTER)
    page.sees("#picked", "h4, the path's entry 2 → h4")
    page.find('#picked [data-name="leaf2:2"]').send_keys(Keys.ENTER)
    page.sees("#picked h2", "h4 – leaf2:2")

    type_keys(page, "p")
    page.sees("#held", "Paused")
    type_keys(page, "p")
    page.gone("#held h2")
    page.find("#filter").send_keys("dts == h4", Keys.ENTER)
    page.sees("#notice", "dst")
    page.find("#filter").send_keys(Keys.HOME, Keys.DELETE * 3, "dst", Keys.ENTER)
    page.sees("#held", "Breaks on dst == h4")
    ibemu.start("traffic", "h1", "h4", "-c", 1)
    page.sees("#held h2", "Paused at leaf1")
    type_keys(page, Keys.ESCAPE, "s")
    page.sees("#held h2", "Paused at spine1")


def test_a_stalled_packet_is_held_where_it_waits(ibemu, page):
    page.open(serve(ibemu, "single:hosts=2")["url"])
    ibemu("fault", "add", "h2", "stall")
    page.pick("h1")
    page.pick("h2")
    page.press("Send a flow")
    page.sees("#why", "stopped granting credit")
    page.press("Step a packet")
    page.sees("#held h2", "Paused at h1")
    page.pick("sw1")
    page.find('#picked [data-action="oldest"][data-name="sw1:2"]').click()
    page.sees("#held h2", "Paused at sw1")
    page.sees("#held", "waits for that buffer to empty")


def test_each_subnet_is_shown_in_its_own_terms(ibemu, page):
    topology = SOURCE_DIR / "examples/ndr-xdr-storage.yaml"
    page.open(serve(ibemu, topology, "--pack", "all", "--slowdown", 10000)["url"])
    ip = ibemu.nodes("host")["store1"]["ports"][0]["ip"]
    page.pick("ndr-h1")
    page.pick("store1")
    page.sees("#path", "gw forwards IP from ndr to storage")
    page.sees("#path tbody tr:first-child", f"LID {ibemu.lids()['gw/ib0:1']} → port")
    page.sees("#path tbody tr:last-child", f"{ip} → port 1")
    assert len(page.all("#map .glow.path")) == 6
    assert "Step a packet" not in page.find("#path").text
    page.pick("storage-sw")
    page.sees("#picked", "PFC")
    page.press("Tables")
    page.sees("#picked", f"{ip} store1, the path's entry")
    page.press("Permutation")
    page.find(line("store2/ib0:1") + ":not(.load-0)")
    page.press("Stop")

    page.pick("store2")
    page.pick("store1")
    page.press("Step a packet")
    page.sees("#held", "The route to its IP address has only port 1.")
    page.press("Resume")
    ibemu("patch", "disconnect", "xdr-h4")
    page.sees("#why", "xdr-h4/ib0:1 has no cable")
    page.find("#map .badge.cause")


def test_a_cables_packets_are_decoded_and_download_for_wireshark(ibemu, page, tmp_path):
    page.open(serve(ibemu, "single:hosts=2", "--slowdown", 2000)["url"])
    saving = {"behavior": "allow", "downloadPath": str(tmp_path)}
    page.driver.execute_cdp_cmd("Browser.setDownloadBehavior", saving)
    page.pick("h1")
    page.pick("h2")
    page.press("Send a flow")
    page.press("h2")
    page.sees(".packets", "h1 > h2 UD send-only")
    page.press("Download a capture")
    file = tmp_path / "h2-ib0-1.pcapng"
    wait_until(file.exists)
    command = ["tshark", "-r", file, "-c", "5", "-T", "fields", "-e", "infiniband.lrh.dlid"]
    assert subprocess.check_output(command, text=True, timeout=TIMEOUT_S).split() == ["2"] * 5


def test_each_pattern_loads_the_links_until_the_page_closes(ibemu, page):
    page.open(serve(ibemu, "single:hosts=3", "--slowdown", 10000)["url"])

    def sent():
        return ibemu.total("xmit_bytes")

    for pattern in "Permutation", "All-to-all", "Shift", "All-reduce":
        before = sent()
        page.press(pattern)
        wait_until(lambda: sent() > before + 4e6)
        page.sees('#traffic [aria-pressed="true"]', pattern)
    assert page.find("#notice").text == ""
    page.driver.get("about:blank")
    wait_until(lambda: sent() == sent())


def test_it_follows_recabling_and_folds_a_large_fabric_into_pods(ibemu, page):
    page.open(serve(ibemu, "fat-tree:k=4", "--pack", "all", "--lazy")["url"])
    page.pick("h2")
    ibemu("patch", "swap", "h2", "h16")
    page.sees("#picked", "→ leaf8:2")
    ibemu("node", "kill", "core1")
    page.find('#map .dead[data-name="core1"]')
    page.sees("#events", "subnet up: 19 switches")

    ibemu("apply", "fat-tree:k=6")
    page.sees("#summary", "54 hosts")
    assert not page.all('#map .box[data-name="h19"]')
    page.find('[aria-label="Open pod 3"]').click()
    page.find('#map .box[data-name="h19"]')
    page.press("Next")
    page.find('#map .box[data-name="h28"]')
    page.press("All pods")
    page.gone('#map .box[data-name="h28"]')

    ibemu("down")
    page.sees("#notice", "has ended")


def test_names_and_descriptions_stay_text(ibemu, page):
    topology = hostile_topology(ibemu.folder)
    page.open(serve(ibemu, topology)["url"])
    page.sees("#summary", topology)
    page.sees("#events", topology)
    for name, text in zip(["script-x-script", "touch-x", "x-img-src-x"], HOSTILE_TEXTS):
        page.pick(name)
        page.sees("#picked", text)
    page.find("#find").send_keys(HOSTILE_TEXTS[2], Keys.ENTER)
    page.sees("#notice", HOSTILE_TEXTS[2])
    assert (len(page.all("script")), len(page.all("img"))) == (1, 1)


def request(address, method, path, **headers):
    """With the token that is in `address`."""
    url = urlsplit(address)
    headers["Authorization"] = f"Bearer {url.fragment.removeprefix('token=')}"
    connection = http.client.HTTPConnection(url.netloc, timeout=TIMEOUT_S)
    with contextlib.closing(connection):
        connection.request(method, path, headers=headers)
        reply = connection.getresponse()
        return reply.status, reply.read().decode(), reply.headers


def test_a_shared_address_watches_and_cannot_change_anything(pair, page):
    addresses = pair.json("web", "-d", "--share", SHARED)
    own, shared = addresses["url"], addresses["read_only_url"]
    pair("exec", "-d", "h1", "--", "echo", "a program's output")
    page.open(shared)
    page.sees("#summary", "Read-only")
    page.pick("h1")
    page.pick("h2")
    page.press("h2")
    page.sees("#picked", "active")
    labels = {button.text for button in page.all("button")}
    assert not labels & {"Incast", "Pause", "Cut", "Step a packet", "Share"}

    assert urlsplit(shared).hostname == SHARED
    assert request(shared, "POST", "/v1/pause")[0] == 403
    assert request(own.replace("127.0.0.1", SHARED), "POST", "/v1/pause")[0] == 403
    assert request(shared, "GET", "/v1/status", Host="example.org")[0] == 403
    assert request(shared.partition("#")[0], "GET", "/page/map")[0] == 401
    assert json.loads(request(shared, "GET", "/page/session")[1])["read_only_url"] == shared
    wait_until(lambda: "a program's output" in pair("logs").stdout)
    assert "a program's output" not in request(shared, "GET", "/page/events")[1]


def test_it_is_shared_only_when_asked_and_loads_nothing_from_elsewhere(pair):
    for address in "0.0.0.0", "localhost":
        assert "IPv4 address" in pair("web", "--share", address, status=2).stderr
    address = pair.start("web").stdout.readline().split()[1]
    status, _, headers = request(address, "GET", "/")
    assert status == 200 and "default-src 'none'" in headers["Content-Security-Policy"]
    with pytest.raises(ConnectionRefusedError):
        request(address.replace("127.0.0.1", SHARED), "GET", "/")
    assert "serve --stop" in pair("web", "--share", SHARED, status=1).stderr
