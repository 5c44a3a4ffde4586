"""Checked RC and TCP streams: of a given size, or for as long as a test breaks things."""

import contextlib
import subprocess
import threading

from harness import TIMEOUT_S, finish, peer, wait_until
from peer import PORT


def transfer(ibemu, source, destination, address, megabytes):
    ibemu.serve(destination, PORT, *peer("receive_file"))
    sent, received = ibemu.on(source, *peer("send_file", address, megabytes)).stdout.splitlines()
    assert received == sent


@contextlib.contextmanager
def tcp_stream(ibemu, source, destination):
    """Afterwards the receiver must have every byte that was sent."""
    ibemu.serve(destination, PORT, *peer("receive_file"))
    words = "exec", source, "--", *peer("send_until_told", destination)
    sender = ibemu.start(*words, stdin=subprocess.PIPE)
    assert sender.stdout.readline() == "connected\n"
    yield
    sent, received = finish(sender).stdout.splitlines()
    assert sent == received and int(sent.split()[0]) > 0


class Repeated(threading.Thread):
    """Runs `ibemu traffic` again and again. Each run must succeed, unless `may_fail`."""

    def __init__(self, ibemu, *words, may_fail=False):
        super().__init__(daemon=True)
        self.command = lambda: ibemu.start("traffic", *words)
        self.may_fail = may_fail
        self.is_told_to_stop = threading.Event()
        self.successes, self.failures = 0, []

    def run(self):
        while not self.is_told_to_stop.is_set():
            process = self.command()
            output = "".join(process.communicate(timeout=TIMEOUT_S))
            if process.returncode:
                self.failures.append(output)
            else:
                self.successes += 1

    def await_another(self):
        """Returns after a run that began later than the call."""
        enough = self.successes + 2
        wait_until(lambda: self.successes >= enough or (self.failures and not self.may_fail))

    def __enter__(self):
        self.start()
        self.await_another()
        return self

    def __exit__(self, *exception):
        self.is_told_to_stop.set()
        self.join()
        assert self.may_fail or self.failures == [], self.failures


def rc_stream(ibemu, source, destination):
    """`traffic` checks every payload, and fails unless all arrive."""
    return Repeated(ibemu, source, destination, "--transport", "rc", "--size", "64M")
