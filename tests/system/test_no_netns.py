"""Hosts without namespaces. Every test runs on a machine whose only network is loopback."""

import json
import os
import select
import signal
import subprocess
import sys
import textwrap

import pytest
from harness import SOURCE_DIR, Processes, wait_until
from sessions import compile_c, crossing, offline

# The machine takes the hosts' range for its own, so that whatever escaped would arrive.
CATCH_STRAYS = "ip route add local 198.18.0.0/15 dev lo"


@pytest.fixture
def bare(tmp_path):
    """h1, h2 and h3, on one switch."""
    with offline(tmp_path, CATCH_STRAYS) as ibemu:
        assert ibemu("up", "single:hosts=3", "--no-netns").stderr == ""
        yield ibemu


def python(script):
    return [sys.executable, "-u", "-c", "from socket import *\n" + textwrap.dedent(script)]


def test_up_says_that_namespaces_are_refused_and_still_runs_verbs(tmp_path):
    program = compile_c(SOURCE_DIR / "examples/rdma_write.c", tmp_path, "-libverbs")
    with offline(tmp_path, "echo 0 > /proc/sys/user/max_net_namespaces") as ibemu:
        up = ibemu("up", "single:hosts=2", "--json")
        assert "--no-netns" in up.stderr and "a limit on namespaces" in up.stderr
        assert json.loads(up.stdout)["netns"] is False
        assert "limited" in ibemu("doctor").stdout
        ibemu.serve("h2", 18515, program)
        with crossing(ibemu, ["h1"], 1 << 20):
            ibemu.on("h1", program, "h2")


def test_a_host_has_its_name_and_interfaces_and_knows_the_others(bare):
    script = """
        print(gethostname(), if_nameindex(), gethostbyname("h3"), gethostbyname("h1-ib0"))
        print(getaddrinfo("h3-ip6", 1)[0][4][0], gethostbyaddr("198.18.0.3")[0])
        print(getnameinfo(("198.18.0.1", 9), NI_NUMERICSERV))
    """
    assert bare.on("h2", *python(script)).stdout.splitlines() == [
        "h2 [(1, 'lo'), (2, 'ib0')] 198.18.0.3 198.18.0.1",
        "2001:2::3 h3",
        "('h1', '9')",
    ]
    assert bare.on("h2", "sh", "-c", "uname -n; hostname -I").stdout.split() == [
        "h2",
        "198.18.0.2",
        "2001:2::2",
    ]


SERVER = """
    import sys
    server = create_server(("", 7000), family=int(sys.argv[1]), dualstack_ipv6=sys.argv[1] == "10")
    while True:
        client, address = server.accept()
        client.send(f"{sys.argv[2]} {address[0]}".encode())
"""


def test_hosts_and_fabrics_each_have_their_own_ports_and_see_who_calls(bare):
    bare.serve("h1", 7000, *python(SERVER), 2, "first")
    bare.serve("h2", 7000, *python(SERVER), 10, "second")
    bare.env["IBEMU_FABRIC"] = "other"
    bare("up", "single:hosts=2", "--no-netns")
    bare.serve("h1", 7000, *python(SERVER), 2, "other")
    client = """
        import sys
        for name in sys.argv[1:]:
            peer = create_connection((name, 7000))
            print(peer.recv(99).decode(), peer.getpeername()[0])
    """
    assert bare.on("h2", *python(client), "h1").stdout == "other 198.18.0.2 198.18.0.1\n"
    del bare.env["IBEMU_FABRIC"]
    assert bare.on("h1", *python(client), "127.0.0.1", "h2").stdout.splitlines() == [
        "first 198.18.0.1 198.18.0.1",
        "second ::ffff:198.18.0.1 198.18.0.2",
    ]


def test_nothing_reaches_the_hosts_range_on_the_machines_network(bare):
    listen = """
        trap = socket(AF_INET, SOCK_DGRAM)
        trap.bind(("198.18.0.2", 7000))
        print("ready")
        print(trap.recv(99).decode())
    """
    send = """
        import sys
        try:
            sender = socket(AF_INET, SOCK_DGRAM)
            address = (sys.argv[2], 7000)
            sender.sendto(sys.argv[1].encode(), address)
            sender.sendmsg([sys.argv[1].encode()], [], 0, address)
            socket(AF_INET6, SOCK_DGRAM).sendto(b"mapped", ("::ffff:" + address[0], 7000))
            sender.connect(address)
            sender.send(sys.argv[1].encode())
        except OSError as error:
            print(error.strerror)
    """
    unreachable = "Network is unreachable\n"
    with subprocess.Popen([*bare.prefix, *python(listen)], stdout=subprocess.PIPE) as trap:
        try:
            assert trap.stdout.readline() == b"ready\n"
            assert bare.on("h1", *python(send), "a host", "198.18.0.2").stdout == ""
            assert bare.on("h1", *python(send), "no host", "198.19.0.9").stdout == unreachable
            escaped = bare.on("h1", "env", "-i", *python(send), "no shim", "198.18.0.2")
            assert escaped.stdout == unreachable
            assert not select.select([trap.stdout], [], [], 0)[0]
            subprocess.run([*bare.prefix, *python(send), "the machine", "198.18.0.2"], check=True)
            assert trap.stdout.readline() == b"the machine\n"
        finally:
            trap.kill()


def test_ping_does_not_pretend_to_cross_the_fabric(bare):
    assert " 0 received" in bare.on("h1", "ping", "-c", 1, "-W", 0.1, "h2", status=1).stdout


def test_librdmacm_resolves_names_over_the_fabric(bare):
    flags = ["-V", "-C", 50, "-S", 4096]
    bare.serve("h3", 7174, "rping", "-s", *flags)
    with crossing(bare, ["h1", "h3"], 50 * 4096):
        bare.on("h1", "rping", "-c", "-a", "h3", *flags)


@pytest.mark.parametrize("ending", ["down", "kill"])
def test_programs_end_with_their_own_fabric_only(bare, ending):
    daemon = ["sh", "-c", "env -i setsid sleep 600 <&- >&- 2>&- & echo $!"]
    own = Processes([int(bare.on("h1", *daemon).stdout)])
    bare("up", "single:hosts=2", "--no-netns", "--name", "other")
    others = Processes([int(bare("exec", "--name", "other", "h1", "--", *daemon).stdout)])
    if ending == "down":
        bare("down")
        assert not own.alive()
    else:
        os.kill(bare.json("status")["supervisor_pid"], signal.SIGKILL)
        wait_until(lambda: not own.alive())
    assert others.alive()
