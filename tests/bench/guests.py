"""RDMA writes between two guests: across the fabric, or on a socket from one QEMU to the other."""

import fcntl
import os
import re
import shlex
import shutil
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

from measures import IBEMU, fabric, output

QEMU = "qemu-system-x86_64"
BOOT_TIMEOUT_S = 600
WRITES = ["ib_write_bw", "-F", "--size", 65536, "--iters", 500, "--output", "bandwidth"]


def boot(environment: dict[str, str]) -> None:
    """In software emulation, like the documented figures, unless IBEMU_NO_KVM is set and empty."""
    environment = {"IBEMU_NO_KVM": "1", **environment}
    commands = [[IBEMU, "vm", "start", host] for host in ("h1", "h16")]
    starts = [
        subprocess.Popen(each, env=environment, stdout=subprocess.DEVNULL) for each in commands
    ]
    if any([start.wait(BOOT_TIMEOUT_S) for start in starts]):
        raise SystemExit("bench: a guest did not boot")


def write_mbps(environment: dict[str, str]) -> float:
    with fabric():
        boot(environment)
        output(IBEMU, "vm", "exec", "-d", "--ready", 18515, "h16", "--", *WRITES)
        return float(output(IBEMU, "vm", "exec", "h1", "--", *WRITES, "h16"))


def fabric_write_mbps() -> float:
    return write_mbps(dict(os.environ))


def direct_write_mbps() -> float:
    """The same guests, but ibemu finds a QEMU that recables them; the fabric stays idle."""
    with tempfile.TemporaryDirectory(prefix="ibemu-bench-") as folder:
        wrapper = Path(folder, QEMU)
        words = [sys.executable, __file__, f"{folder}/cable", shutil.which(QEMU) or QEMU]
        wrapper.write_text(f'#!/bin/sh\nexec {shlex.join(words)} "$@"\n')
        wrapper.chmod(0o755)
        return write_mbps({**os.environ, "PATH": f"{folder}:{os.environ['PATH']}"})


def direct_cable(path: str) -> socket.socket:
    """The first of the two to come waits for the other."""
    end = socket.socket(socket.AF_UNIX)
    with open(f"{path}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if os.path.exists(path):
            end.connect(path)
            return end
        end.bind(path)
        end.listen()
    return end.accept()[0]


def become_recabled_qemu(path: str, *words: str) -> None:
    """Puts the direct cable in place of the descriptor that leads to the fabric."""
    (number,) = re.findall(r"addr\.type=fd,addr\.str=(\d+)", " ".join(words))
    with direct_cable(path) as cable:
        os.dup2(cable.fileno(), int(number))
    os.execv(words[0], words)


if __name__ == "__main__":
    become_recabled_qemu(*sys.argv[1:])
