"""Builds programs, and runs ibemu as other users and on other machines would."""

import contextlib
import os
import shutil
import subprocess
import tempfile

from harness import PROGRAM, TIMEOUT_S, Ibemu

IS_ROOT = os.geteuid() == 0
ORDINARY_USER = 65534 if IS_ROOT else os.geteuid()

# Most machines open /dev/net/tun to all. A private mount namespace makes this one do so too.
AS_NOBODY = """
    mount -t tmpfs tmpfs /dev/net && mknod -m 666 /dev/net/tun c 10 200 &&
    exec setpriv --reuid 65534 --regid 65534 --clear-groups "$@"
"""


def compile_c(source, folder, *flags, compiler="cc"):
    program = folder / source.stem
    subprocess.run([compiler, "-g", "-o", program, source, *flags], check=True)
    return program


def as_ordinary_user(script, *files):
    """Returns what the script prints. It runs in a folder that has ibemu and the files."""
    prefix = ["unshare", "--mount", "sh", "-c", AS_NOBODY, "sh"] if IS_ROOT else []
    with tempfile.TemporaryDirectory() as home:
        for file in PROGRAM, PROGRAM.with_name("libibemu-shim.so"), *files:
            shutil.copy(file, home)
        shutil.chown(home, ORDINARY_USER)
        env = {"HOME": home, "PATH": f"{home}:/usr/bin:/bin", "IBEMU_RUNTIME_DIR": f"{home}/state"}
        command = [*prefix, "sh", "-c", script]
        return subprocess.check_output(command, cwd=home, env=env, timeout=TIMEOUT_S, text=True)


@contextlib.contextmanager
def offline(folder, setup="true"):
    """An Ibemu on a machine whose only network is loopback, so that a mistake goes nowhere.

    It is root of a user namespace there, and runs `setup` first.
    """
    script = f"PATH=$PATH:/usr/sbin; ip link set lo up && {setup} && echo ready && exec cat"
    command = ["unshare", "--map-root-user", "--net", "sh", "-c", script]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as machine:
        assert machine.stdout.readline() == b"ready\n"
        with contextlib.closing(Ibemu(folder)) as ibemu:
            ibemu.prefix = ["nsenter", f"-t{machine.pid}", "-U", "-n", "--preserve-credentials"]
            yield ibemu


@contextlib.contextmanager
def crossing(ibemu, hosts, least_bytes):
    """Checks that each host's switch takes that much from it meanwhile, and not as IP traffic."""
    ibemu("counters", "--reset")
    yield
    counters = ibemu.json("counters")
    ports = {f"{port['node']}:{port['port']}": port for port in counters["ports"]}
    links = ibemu.json("status")["links"]
    far_ends = {link[a].split("/")[0]: link[b] for link in links for a, b in ("ab", "ba")}
    ip_bytes = {row["node"]: row["xmit_bytes"] for row in counters["interfaces"]}
    for host in hosts:
        assert ports[far_ends[host]]["rcv_bytes"] - ip_bytes[host] >= least_bytes, host
        assert ip_bytes[host] < least_bytes / 4, host
