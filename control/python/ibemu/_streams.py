"""Commands that go on while the caller does something else: captures and events."""

import json
import os
import select
import signal
import subprocess
import time
from typing import Self, cast

from ._program import Error, failure
from .types import CaptureTotals, Event

# The command still takes the signal while it waits, but does not die of one that comes later.
_IGNORING_INTERRUPTS = ["/bin/sh", "-c", 'trap "" INT; exec "$@"', "sh"]


def _start(words: list[str]) -> subprocess.Popen[bytes]:
    """Returns once the command says that it is armed."""
    process = subprocess.Popen(
        words, bufsize=0, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE
    )
    assert process.stderr
    notice = process.stderr.readline()
    if b"Ctrl-C" not in notice:
        notice += process.communicate()[1]
        raise failure(process.returncode, notice.decode(errors="replace"))
    return process


class Capture:
    """A capture that is running. Leaving its `with` block completes the file."""

    def __init__(self, words: list[str]) -> None:
        self._process = _start(_IGNORING_INTERRUPTS + words)
        self._totals: CaptureTotals | None = None

    def wait(self, timeout: float | None = None) -> CaptureTotals:
        """Until its count or duration is reached."""
        if self._totals is None:
            try:
                stdout, stderr = self._process.communicate(timeout=timeout)
            except subprocess.TimeoutExpired:
                raise TimeoutError(f"the capture has not ended within {timeout} s") from None
            if self._process.returncode:
                raise failure(self._process.returncode, stderr.decode(errors="replace"))
            self._totals = cast(CaptureTotals, json.loads(stdout))
        return self._totals

    def stop(self) -> CaptureTotals:
        self._process.send_signal(signal.SIGINT)
        return self.wait()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self._process.returncode is None:
            self.stop()


class Events:
    """The changes since this was made, in order. Iterating ends with the fabric."""

    def __init__(self, words: list[str]) -> None:
        self._process = _start(words)
        self._unread = b""

    def _next(self, deadline: float | None) -> Event | None:
        assert self._process.stdout
        poller = select.poll()
        poller.register(self._process.stdout, select.POLLIN)
        while b"\n" not in self._unread:
            left_ms = None if deadline is None else max(deadline - time.monotonic(), 0) * 1000
            if not poller.poll(left_ms):
                raise TimeoutError("no such event came in time")
            if not (more := os.read(self._process.stdout.fileno(), 1 << 16)):
                return None
            self._unread += more
        line, _, self._unread = self._unread.partition(b"\n")
        return cast(Event, json.loads(line))

    def wait(self, type: str, *, timeout: float | None = 60, **members: object) -> Event:
        """Skips to the next event of that type with those members, such as state="down"."""
        if unknown := members.keys() - Event.__annotations__.keys():
            raise TypeError(f"no event has the member {min(unknown)!r}")
        deadline = None if timeout is None else time.monotonic() + timeout
        while event := self._next(deadline):
            if event["type"] == type and members.items() <= event.items():
                return event
        raise Error("the fabric ended before that event came")

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Event:
        if event := self._next(None):
            return event
        raise StopIteration

    def close(self) -> None:
        with self._process:
            self._process.kill()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
