"""The REST API, its OpenAPI file, events and metrics."""

import http.client
import json
import os
import signal
import socket
from pathlib import Path

import jsonschema
import pytest
from harness import TIMEOUT_S, Processes, finish, wait_until
from prometheus_client.parser import text_string_to_metric_families
from rest import Server

SMALL = "leaf-spine:leaves=2,spines=2,hosts=1"
OPENAPI_SCHEMA = Path("/usr/share/openapi-specification/schemas/v3.0/schema.json")


@pytest.fixture
def api(ibemu):
    ibemu("up", SMALL)
    return Server(ibemu)


def take_until(events, **members):
    taken = []
    for event in events:
        taken.append(event)
        if members.items() <= event.items():
            return taken
    raise AssertionError(f"no event with {members} among {taken}")


def test_the_openapi_file_is_valid_and_is_the_one_served(ibemu, api):
    document = json.loads(ibemu("serve", "--openapi").stdout)
    jsonschema.validate(document, json.loads(OPENAPI_SCHEMA.read_text()))
    assert document == api.openapi
    names = [each["operationId"] for path in document["paths"].values() for each in path.values()]
    assert len(set(names)) == len(names)


def use_reports(ibemu, api):
    assert api("GET", "status") == ibemu.json("status")
    assert api("GET", "routes", switch="leaf1") == ibemu.json("routes", "leaf1")
    assert api("GET", "routes/verify")["ok"]
    assert api("GET", "trace", src="h1/ib0:1", dst="h2", sl=3)["sl"] == 3
    assert api("POST", "trace", src="h1", dst="h2")["confirmed"]
    assert api("POST", "traffic", src="h1", dst="h2", count=100)["received"] == 100
    assert api("POST", "counters/reset", node="h2")["ports"][0]["rcv_packets"] >= 100
    assert api("GET", "counters", node="h2")["ports"][0]["rcv_packets"] < 100
    assert api("POST", "traffic", pattern="ring-all-reduce", size=8192)["busbw_gbps"] > 0
    assert api("POST", "audit")["lost_buffers"] == 0
    ibemu.serve("h2", 18515, "ibv_rc_pingpong")
    assert [pair["type"] for pair in api("GET", "qps", host="h2")["qps"]] == ["RC"]
    for route in "metrics", "events":
        api.open("GET", route).close()
    api.open("POST", "capture", all=True).close()


def use_debugger(ibemu, api):
    load = api("GET", "load", names="true")
    assert load["xmit_packets"][load["ports"].index("h1/ib0:1")] >= 100
    assert api("GET", "queues", node="h1")["queues"][0]["packets"] == 0
    assert api("GET", "why", duration_s=0.01)["ok"]
    assert api("POST", "pause")["paused"] and not api("POST", "resume")["paused"]
    assert len(api("POST", "break/add", filter="dst == h2 && !mad")["breakpoints"]) == 1
    sender = ibemu.start("traffic", "h1", "h2", "-c", 1)
    wait_until(lambda: api("GET", "debugger")["held"])
    path = [hop["switch"] for hop in api("GET", "trace", src="h1", dst="h2")["hops"]]
    assert [stop["node"] for stop in api("POST", "step")["journey"]] == path[:2]
    assert api("POST", "break/clear")["breakpoints"] == []
    api("POST", "resume")
    assert sender.wait() == 0


def use_faults(api):
    api("POST", "faults", port="h2", kind="drop")
    assert api("POST", "traffic", src="h1", dst="h2", count=10)["received"] == 0
    assert api("GET", "faults")["faults"][0]["hits"] >= 10
    assert len(api("DELETE", "faults", port="h2")["faults"]) == 1
    assert api("GET", "faults")["faults"] == []
    assert api("POST", "inject", port="h2", packets=[26 * "00"])["taken"] == 1


def use_changes(api):
    assert api("POST", "link/down", port="leaf1:2")["links"][0]["state"] == "down"
    assert api("POST", "link/flap", port="leaf1:2", down_s=100)["links"][0]["state"] == "down"
    assert api("POST", "link/up", port="leaf1:2")["links"][0]["state"] == "active"
    assert api("POST", "link/set", port="leaf1:2", width="1X")["links"][0]["speed"] == "1X NDR"
    assert api("POST", "node/kill", node="spine1")["state"] == "dead"
    assert api("POST", "node/start", node="spine1")["state"] == "running"
    api("POST", "sm/start", host="h2")
    wait_until(lambda: api("GET", "sm")["standby"] == ["h2"])
    assert api("POST", "sm/stop", host="h2")["standby"] == []


def use_recabling(api):
    saved, cables = api("GET", "topology")["topology"], api("GET", "patch")["cables"]
    (cable,) = api("POST", "patch/disconnect", port="leaf1:2")["disconnected"]
    assert api("POST", "patch/connect", **cable | {"speed": "NDR"})["connected"] == [cable]
    assert len(api("POST", "patch/swap", a="h1", b="h2")["connected"]) == 2
    assert len(api("POST", "patch/load", topology=saved)["connected"]) == 2
    assert api("GET", "patch")["cables"] == cables
    assert len(api("POST", "patch/mirror", port="h1", monitor="m")["monitors"]) == 1
    assert api("POST", "patch/unmirror", monitor="m")["monitors"] == []
    assert "h3" in api("POST", "apply", topology=SMALL.replace("leaves=2", "leaves=3"))["added"]
    assert api("POST", "trace", src="h1", dst="h3")["confirmed"]


def test_every_route_does_its_work_and_keeps_to_its_schema(ibemu, api):
    server = Processes([api.record["pid"]])
    use_reports(ibemu, api)
    use_debugger(ibemu, api)
    use_faults(api)
    use_changes(api)
    use_recabling(api)
    assert api("POST", "down") == {}
    wait_until(lambda: not server.alive())
    paths = api.openapi["paths"]
    assert api.used == {(method, path) for path in paths for method in paths[path]}


def test_a_request_needs_the_token_and_a_loopback_host_and_origin(api):
    status = "GET", "/v1/status"
    for wrong in None, "Bearer ", f"Bearer {api.token[:-1]}", f"Bearer {api.token}0", api.token:
        assert "Authorization: Bearer" in api.refusal(401, *status, Authorization=wrong)
    api.refusal(401, "GET", f"/v1/status?token={api.token}", Authorization=None)
    for host in "example.org", "localhost.example.org", "127.0.0.1:80@example.org", "127.0.0.10":
        assert "Host" in api.refusal(403, *status, Host=host)
    for origin in "null", "http://example.org", f"http://127.0.0.1:{api.port + 1}":
        assert "origin" in api.refusal(403, *status, Origin=origin)
    assert api.send(*status, Host="localhost:1", Origin="http://localhost:1").status == 200


def test_the_read_only_token_allows_only_get(api):
    reader = {"Authorization": f"Bearer {api.read_token}"}
    assert api.send("GET", "/v1/counters", **reader).status == 200
    api.refusal(400, "GET", "/v1/counters?reset=true", **reader)
    for path, operations in api.openapi["paths"].items():
        for method in operations.keys() - {"get"}:
            assert "read-only" in api.refusal(403, method.upper(), path, **reader)


def test_a_mistake_is_named_and_changes_nothing(api):
    before = api("GET", "status")
    for status, words, *request in [
        (404, "did you mean /v1/status?", "GET", "/v1/statsu"),
        (405, "takes POST", "GET", "/v1/link/down"),
        (400, 'did you mean "port"?', "POST", "/v1/link/down", '{"prot": "h1"}'),
        (400, 'no argument "call"', "POST", "/v1/link/down", '{"port": "h1", "call": "down"}'),
        (400, '"port" is missing', "POST", "/v1/link/down"),
        (400, '"port" must be a string', "POST", "/v1/link/down", '{"port": 1}'),
        (400, "must be a list", "POST", "/v1/capture", '{"ports": "h1"}'),
        (400, "line 1, column 5", "POST", "/v1/link/down", "{port: h1}"),
        (400, "JSON object", "POST", "/v1/link/down", "[]"),
        (400, "no query", "POST", "/v1/down?dry_run=true"),
        (400, "no body", "DELETE", "/v1/faults", '{"port": "h1"}'),
        (400, "leaf1", "POST", "/v1/link/down", '{"port": "laef1:1"}'),
        (400, "whole number", "GET", "/v1/trace?src=h1&dst=h2&sl=x"),
        (400, "from 0 to 15", "GET", "/v1/trace?src=h1&dst=h2&sl=16"),
        (400, "twice", "GET", "/v1/counters?node=h1&node=h2"),
        (400, "UTF-8", "GET", "/v1/counters?node=%ff"),
        (400, "UTF-8", "GET", "/v1/counters?node=h1%00"),
        (400, "ud or rc", "POST", "/v1/traffic", '{"pattern": "shift", "transport": "x"}'),
        (400, '"src" and "dst"', "POST", "/v1/traffic"),
    ]:
        assert words in api.refusal(status, *request)
    assert "16 MiB" in api.refusal(413, "POST", "/v1/apply", Content_Length=str(2**24 + 1))
    assert api("GET", "status") == before
    assert api.send("POST", "/v1/link/down", '{"port": "h2"}\r\n'.encode("utf-8-sig")).status == 200
    assert "is down" in api.refusal(409, "POST", "/v1/traffic", '{"src": "h1", "dst": "h2"}')


def test_a_topology_that_is_sent_reads_no_file(api, tmp_path):
    (tmp_path / "a.yaml").write_text(f"ibemu: 1\nfrom: {SMALL}\n")
    (tmp_path / "a.conf").write_text("Default=0x7fff,ipoib: ALL=full;\n")
    whole = (tmp_path / "a.yaml").read_text()
    for text in whole, f"{SMALL}\n":
        assert api("POST", "apply", topology=text, dry_run=True)["connected"] == []

    for route in "/v1/apply", "/v1/patch/load":
        for text in (
            "{}.yaml",
            "ibemu: 1\nfrom: {}.yaml",
            whole + "partitions: {}.conf",
            "Include {}.conf",
            "SwitchName=s1 Nodes=h1\nInclude {}.conf",
        ):
            there, absent = (
                api.refusal(400, "POST", route, json.dumps({"topology": text.format(path)}))
                for path in (tmp_path / "a", tmp_path / "b")
            )
            assert there == absent.replace("/b.", "/a.")


def test_events_tell_of_links_nodes_sweeps_and_faults_and_can_be_resumed(ibemu, api):
    events = api.events(api.open("GET", "events"))
    ibemu("link", "flap", "leaf1:2", "--down", "1ms", "--count", 1)
    seen = take_until(events, type="link", a="leaf1:2", state="down")
    seen += take_until(events, type="link", a="leaf1:2", state="active")
    seen += take_until(events, type="sweep", host="h1", up=True)
    os.kill(ibemu.nodes("switch")["spine2"]["pid"], signal.SIGKILL)
    seen += take_until(events, type="node", node="spine2", state="dead")
    api("POST", "faults", port="h2", kind="drop")
    api("DELETE", "faults")
    seen += take_until(events, type="fault", fault=1, kind="drop", state="added")
    seen += take_until(events, type="fault", fault=1, state="removed")
    assert [event["id"] for event in seen] == list(range(1, len(seen) + 1))

    resumed = api.events(api.send("GET", "/v1/events", Last_Event_ID="1"))
    assert take_until(resumed, id=len(seen)) == seen[1:]
    ibemu("down")
    assert list(events) == list(resumed)


def test_prometheus_reads_the_metrics(api):
    api("POST", "traffic", src="h1", dst="h2", count=50)
    api("POST", "node/kill", node="spine2")
    families = text_string_to_metric_families(api.open("GET", "metrics").read().decode())
    samples = [sample for family in families for sample in family.samples]
    values = {(each.name, *sorted(each.labels.values())): each.value for each in samples}
    assert len(values) == len(samples)
    assert values["ibemu_node_up", "spine1", "switch"] == 1
    assert values["ibemu_node_up", "spine2", "switch"] == 0
    assert sum(each.value for each in samples if each.name == "ibemu_link_up") == 4
    labels = {each.name: set(each.labels) for each in samples}
    assert labels["ibemu_node_up"] == {"node", "type"}
    assert labels["ibemu_port_rcv_bytes_total"] == {"node", "port"}
    assert values["ibemu_manager_master", "0", "h1"] == 1
    assert values["ibemu_port_rcv_bytes_total", "h2", "h2/ib0:1"] > 50 * 2048


def test_the_path_of_a_capture_has_two_ends(api):
    for path in ["h1"], ["h1", "h2", "h3"]:
        assert "two ends" in api.refusal(400, "POST", "/v1/capture", json.dumps({"path": path}))


def test_a_capture_downloads_as_a_file_that_wireshark_reads(ibemu, api, tmp_path):
    download = api.open("POST", "capture", ports=["h2"], filter="src == h1 && vl == 0", count=5)
    api("POST", "traffic", src="h1", dst="h2", count=20)
    (tmp_path / "a.pcapng").write_bytes(download.read())
    assert ibemu.outside("capinfos", "-Trc", tmp_path / "a.pcapng").split()[-1] == "5"


def test_clients_that_stall_or_leave_cost_the_fabric_nothing(ibemu, api):
    unread = [api.open("POST", "capture", all=True), api.open("GET", "events")]
    assert api("POST", "traffic", src="h1", dst="h2", count=5000)["received"] == 5000
    for response in unread:
        response.close()
    wait_until(lambda: "capture 1 " in ibemu("logs").stdout)

    leaver = http.client.HTTPConnection("127.0.0.1", api.port)
    body = '{"src": "h1", "dst": "h2", "duration_s": 600}'
    leaver.request("POST", "/v1/traffic", body, {"Authorization": f"Bearer {api.token}"})
    wait_until(lambda: api("GET", "counters", node="h2")["ports"][0]["rcv_packets"] > 6000)
    leaver.close()
    wait_until(lambda: api("GET", "counters", node="h2") == api("GET", "counters", node="h2"))


def test_a_request_that_never_ends_is_dropped_but_a_quiet_stream_is_not(api):
    events = api.events(api.open("GET", "events"))
    with socket.create_connection(("127.0.0.1", api.port), TIMEOUT_S) as client:
        client.sendall(b"GET /v1/status HTTP/1.1\r\nHost: local")
        assert client.recv(1) == b""
    api("POST", "link/down", port="h2")
    take_until(events, type="link", state="down")


def test_a_fabric_has_one_server_whose_tokens_end_with_it(ibemu):
    assert "no fabric" in ibemu("serve", status=1).stderr
    ibemu("up", "single:hosts=2")
    foreground = ibemu.start("serve")
    assert foreground.stdout.readline().split()[1].startswith("http://127.0.0.1:")
    first = Server(ibemu)
    assert first.record["pid"] == foreground.pid
    assert "--stop" in ibemu("serve", "--port", first.port - 1, status=1).stderr
    ibemu("serve", "--stop")
    assert first.token not in finish(foreground).stdout
    wait_until(lambda: not Path(first.record["token_file"]).exists())

    second = Server(ibemu, "--port", first.port)
    second.refusal(401, "GET", "/v1/status", Authorization=f"Bearer {first.token}")
    ibemu("up", "single:hosts=2", "--name", "other")
    assert "in use" in ibemu("serve", "-d", "--name=other", "--port", first.port, status=1).stderr


def test_a_refusal_names_what_a_rest_client_can_change(api):
    def refusal(route, **arguments):
        return api.refusal(400, "POST", f"/v1/{route}", json.dumps(arguments))

    assert "delay_s" in refusal("faults", port="h1", kind="delay")
    for message, name in [
        (refusal("faults", port="h1", kind="bit-errors"), "rate"),
        (refusal("faults", port="h1", kind="stall", nth=1), "nth"),
        (refusal("faults", port="h1", kind="drop", share=2), "share"),
        (refusal("capture"), "path"),
        (refusal("traffic", pattern="all-gather", size=6), "size"),
        (refusal("traffic", pattern="all-gather", count=2), "count"),
    ]:
        assert name in message and "--" not in message
