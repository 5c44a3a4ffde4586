"""Runs stock verbs programs between two hosts, and reads their devices' counters."""

import os

from harness import finish, wait_until

PORT = 18515
PORT_FOLDER = "/sys/class/infiniband/ib0/ports/1"


def listens(ibemu, host, port=PORT):
    return ibemu.on(host, "ss", "-Hltn", f"sport = {port}").stdout


def between(ibemu, *command, client="h1", server="h16"):
    """Returns what the client prints. Both must succeed, and neither find its data wrong."""
    serving = ibemu.start("exec", server, "--", *command)
    wait_until(lambda: serving.poll() is not None or listens(ibemu, server))
    output = ibemu.on(client, *command, server).stdout
    assert "invalid data" not in output + finish(serving).stdout
    return output


def read_numbers(ibemu, host, folder):
    lines = ibemu.on(host, "sh", "-c", f"grep -H . {PORT_FOLDER}/{folder}/*").stdout.splitlines()
    return {os.path.basename(path): int(text) for path, text in (x.split(":") for x in lines)}
