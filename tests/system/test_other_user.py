"""Another local user can neither control a fabric nor read its traffic."""

import contextlib
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from harness import TIMEOUT_S, Ibemu, family
from rest import Server

NOBODY = 65534

# Prints those of the paths that it can open, or connect to.
OPENER = """
import json, os, socket, sys
def opens(path):
    try:
        if path.endswith(".sock"):
            socket.socket(socket.AF_UNIX).connect(path)
        else:
            os.close(os.open(path, os.O_RDONLY))
    except PermissionError:
        return False
    return True
print(json.dumps([path for path in sys.argv[1:] if opens(path)]))
"""

# Prints the status of each request, made without a token.
ASKER = """
import http.client, json, sys
def status(method, path):
    connection = http.client.HTTPConnection("127.0.0.1", int(sys.argv[1]))
    connection.request(method, path)
    return connection.getresponse().status
print(json.dumps({request: status(*request.split()) for request in sys.argv[2:]}))
"""


def run_as(user, script, *words):
    command = [sys.executable, "-IS", "-c", script, *map(str, words)]
    identity = {"user": user, "group": user, "extra_groups": []}
    return json.loads(subprocess.check_output(command, cwd="/", timeout=TIMEOUT_S, **identity))


@pytest.fixture(scope="module")
def exposed():
    """A busy fabric whose owner takes no care: its folders are open, and the umask is 0."""
    if os.geteuid() != 0:
        pytest.skip("only root can act as a second user")
    with tempfile.TemporaryDirectory() as folder, contextlib.closing(Ibemu(Path(folder))) as ibemu:
        ibemu.state.mkdir()
        for path in ibemu.folder, ibemu.state:
            path.chmod(0o755)
        ibemu("up", "single:hosts=2", "--capture", "all.pcapng", umask=0)
        ibemu("capture", "h1", "-d", "-w", "h1.pcapng", umask=0)
        program = ibemu.serve("h2", 18515, "ibv_rc_pingpong")
        server = Server(ibemu)
        pids = [*family(ibemu.json("status")["supervisor_pid"]), server.record["pid"], program]
        yield ibemu, server, pids


def assert_only_for_the_owner(paths):
    paths = [str(path) for path in paths]
    assert run_as(0, OPENER, *paths) == paths
    assert run_as(NOBODY, OPENER, *paths) == []


def test_the_socket_the_state_folder_and_the_captures_are_closed(exposed):
    ibemu, _, _ = exposed
    assert run_as(NOBODY, OPENER, ibemu.folder, ibemu.state) == [
        str(ibemu.folder),
        str(ibemu.state),
    ]
    files = [
        ibemu.state / "default" / name for name in ("", "api.sock", "log", "token", "read_token")
    ]
    assert_only_for_the_owner([*files, ibemu.folder / "all.pcapng", ibemu.folder / "h1.pcapng"])
    assert all(path.stat().st_mode & 0o077 == 0 for path in files)


def test_shared_memory_has_no_name_and_the_processes_are_closed(exposed):
    _, _, pids = exposed
    maps = [line for pid in pids for line in Path(f"/proc/{pid}/maps").read_text().splitlines()]
    shared = {line.split(maxsplit=5)[5] for line in maps if line.split()[1] == "rw-s"}
    assert any("ibemu-capture" in name for name in shared)
    assert all(name.startswith(("/memfd:", "/dev/zero (deleted)")) for name in shared), shared
    assert_only_for_the_owner(
        f"/proc/{pid}/{entry}" for pid in pids for entry in ("mem", "fd", "ns/net", "environ")
    )


def test_http_gives_only_its_manual_without_the_token(exposed):
    _, server, _ = exposed
    paths = server.openapi["paths"]
    requests = [f"{method.upper()} {path}" for path in paths for method in paths[path]]
    expected = dict.fromkeys(requests, 401) | {"GET /v1/openapi.json": 200}
    assert run_as(NOBODY, ASKER, server.port, *requests) == expected


def test_no_token_is_in_a_command_line_a_log_or_the_output(exposed):
    ibemu, server, pids = exposed
    texts = [Path(f"/proc/{pid}/cmdline").read_text() for pid in pids]
    texts += [ibemu(*words).stdout for words in (["logs"], ["serve"], ["serve", "--json"])]
    assert len(server.token) == len(server.read_token) == 64 and server.token != server.read_token
    assert not any(token in text for token in (server.token, server.read_token) for text in texts)
