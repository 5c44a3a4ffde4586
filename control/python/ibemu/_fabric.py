"""One fabric, and the two ways to get it."""

import itertools
import json
import os
import subprocess
import warnings
from pathlib import Path
from typing import Any, Self, cast

from . import types
from ._program import Error, Flag, Word, command_line, failure
from ._streams import Capture, Events

_IBEMU_FAILED = 125
_numbers = itertools.count(1)


def _finish(words: list[str], **options: Any) -> subprocess.CompletedProcess[str]:
    if options.get("input") is None:
        options["stdin"] = subprocess.DEVNULL
    return subprocess.run(words, capture_output=True, text=True, errors="replace", **options)


class Fabric:
    """Comes from up() or attach(). Leaving its `with` block ends it only if up() started it."""

    def __init__(self, name: str, holder: subprocess.Popen[str] | None = None) -> None:
        self.name = name
        self._holder = holder

    def __repr__(self) -> str:
        return f"<ibemu.Fabric {self.name}>"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self._holder:
            self.down()

    def _words(self, command: str, flags: dict[str, Flag], *operands: Word | None) -> list[str]:
        return command_line(command, flags | {"name": self.name}, *operands)

    def _output(self, words: list[str]) -> str:
        done = _finish(words)
        if done.returncode:
            raise failure(done.returncode, done.stderr)
        return done.stdout

    def command(self, command: str, /, *operands: Word | None, **flags: Flag) -> Any:
        """The JSON of any command. A check that fails, as a trace can, still gives its report."""
        done = _finish(self._words(command, flags | {"json": True}, *operands))
        if done.returncode and not (done.returncode == 1 and done.stdout):
            raise failure(done.returncode, done.stderr)
        return json.loads(done.stdout)

    def down(self) -> None:
        """Ends the fabric and all that runs on it."""
        holder, self._holder = self._holder, None
        try:
            self._output(self._words("down", {}))
        finally:
            if holder:
                holder.communicate("\n")

    # Programs

    def run(
        self,
        host: str,
        *program: Word,
        check: bool = True,
        input: str | None = None,
        timeout: float | None = None,
    ) -> subprocess.CompletedProcess[str]:
        """Runs a program on a host to its end, and keeps its output."""
        words = self._words("exec", {}, host, "--", *program)
        try:
            done = _finish(words, input=input, timeout=timeout)
        except subprocess.TimeoutExpired:
            raise TimeoutError(f"{program[0]} on {host} took more than {timeout} s") from None
        if done.returncode == _IBEMU_FAILED and done.stderr.startswith("ibemu: "):
            raise failure(done.returncode, done.stderr)
        if check and done.returncode:
            output = (done.stdout + done.stderr).rstrip()
            raise Error(f"{program[0]} on {host} ended with status {done.returncode}:\n{output}")
        return done

    def start(self, host: str, *program: Word, ready: int | None = None) -> int:
        """Leaves a program running, once it listens on the port `ready`. Returns its process id."""
        flags: dict[str, Flag] = {"detach": True, "ready": ready}
        return int(self._output(self._words("exec", flags, host, "--", *program)))

    # Reports

    def status(self) -> types.Status:
        return cast(types.Status, self.command("status"))

    def counters(self, node: str | None = None, *, reset: bool = False) -> types.Counters:
        return cast(types.Counters, self.command("counters", node, reset=reset))

    def qps(self, host: str | None = None) -> types.QueuePairs:
        return cast(types.QueuePairs, self.command("qps", host))

    def routes(self, switch: str | None = None) -> types.Routes:
        return cast(types.Routes, self.command("routes", switch))

    def routes_verify(self) -> types.Verdict:
        return cast(types.Verdict, self.command("routes", verify=True))

    def trace(self, src: str, dst: str, **flags: Flag) -> types.Trace:
        return cast(types.Trace, self.command("trace", src, dst, **flags))

    def audit(self) -> types.Audit:
        return cast(types.Audit, self.command("audit"))

    def logs(self, node: str | None = None) -> str:
        """As text. It outlives the fabric."""
        return self._output(self._words("logs", {}, node))

    def events(self) -> Events:
        return Events(self._words("events", {"json": True}))

    def save_artifacts(self, folder: str | os.PathLike[str]) -> None:
        """Writes ibemu.log, and if the fabric still answers, status.json and counters.json."""
        Path(folder).mkdir(parents=True, exist_ok=True)
        Path(folder, "ibemu.log").write_text(self.logs())
        for report in "status", "counters":
            if text := _finish(self._words(report, {"json": True})).stdout:
                Path(folder, f"{report}.json").write_text(text)

    # Packets

    def traffic(self, *pattern_or_ends: str, **flags: Flag) -> types.Traffic:
        return cast(types.Traffic, self.command("traffic", *pattern_or_ends, **flags))

    def capture(self, *ports: str, write: str | os.PathLike[str], **flags: Flag) -> Capture:
        """Returns once it is armed."""
        return Capture(self._words("capture", flags | {"write": write, "json": True}, *ports))

    def fault_add(self, port: str, kind: str, **flags: Flag) -> types.Faults:
        return cast(types.Faults, self.command("fault add", port, kind, **flags))

    def fault_list(self, port: str | None = None, **flags: Flag) -> types.Faults:
        return cast(types.Faults, self.command("fault list", port, **flags))

    def fault_clear(self, port: str | None = None, **flags: Flag) -> types.Faults:
        return cast(types.Faults, self.command("fault clear", port, **flags))

    def inject(
        self, port: str, file: str | os.PathLike[str] | None = None, **flags: Flag
    ) -> types.Injection:
        return cast(types.Injection, self.command("inject", port, file, **flags))

    # Changes

    def sm_start(self, host: str, *, priority: int | None = None) -> types.Managers:
        return cast(types.Managers, self.command("sm start", host, priority=priority))

    def sm_stop(self, host: str) -> types.Managers:
        return cast(types.Managers, self.command("sm stop", host))

    def link_down(self, port: str, *, no_wait: bool = False) -> types.LinkChange:
        return cast(types.LinkChange, self.command("link down", port, no_wait=no_wait))

    def link_up(self, port: str, *, no_wait: bool = False) -> types.LinkChange:
        return cast(types.LinkChange, self.command("link up", port, no_wait=no_wait))

    def link_set(self, port: str, **flags: Flag) -> types.LinkChange:
        return cast(types.LinkChange, self.command("link set", port, **flags))

    def link_flap(self, port: str, **flags: Flag) -> types.LinkChange:
        return cast(types.LinkChange, self.command("link flap", port, **flags))

    def node_kill(self, node: str, *, no_wait: bool = False) -> types.NodeChange:
        return cast(types.NodeChange, self.command("node kill", node, no_wait=no_wait))

    def node_start(self, node: str, *, no_wait: bool = False) -> types.NodeChange:
        return cast(types.NodeChange, self.command("node start", node, no_wait=no_wait))

    def apply(self, topology: str | os.PathLike[str], **flags: Flag) -> types.Plan:
        return cast(types.Plan, self.command("apply", topology, **flags))

    def patch_list(self) -> types.Patch:
        return cast(types.Patch, self.command("patch list"))

    def patch_connect(self, a: str, b: str, **flags: Flag) -> types.Plan:
        return cast(types.Plan, self.command("patch connect", a, b, **flags))

    def patch_disconnect(self, port: str, **flags: Flag) -> types.Plan:
        return cast(types.Plan, self.command("patch disconnect", port, **flags))

    def patch_swap(self, a: str, b: str, **flags: Flag) -> types.Plan:
        return cast(types.Plan, self.command("patch swap", a, b, **flags))

    def patch_mirror(self, port: str, monitor: str) -> types.Monitors:
        return cast(types.Monitors, self.command("patch mirror", port, monitor))

    def patch_unmirror(self, monitor: str) -> types.Monitors:
        return cast(types.Monitors, self.command("patch unmirror", monitor))

    def patch_save(self, cabling: str | os.PathLike[str], *, force: bool = False) -> types.Saved:
        return cast(types.Saved, self.command("patch save", cabling, force=force))

    def patch_load(self, cabling: str | os.PathLike[str], **flags: Flag) -> types.Plan:
        return cast(types.Plan, self.command("patch load", cabling, **flags))


def up(
    topology: str | os.PathLike[str] | None = None, *, name: str | None = None, **flags: Flag
) -> Fabric:
    """Starts a fabric, which ends with down() or with this process, however that ends.

    `topology` is a generator's spec or a file. Without a name, the fabric gets one of its own.
    """
    name = name or f"python-{os.getpid()}-{next(_numbers)}"
    # `run` holds the fabric for as long as this shell waits, which is while our pipe is open.
    words = command_line("run", flags | {"name": name}, topology, "--", "/bin/sh", "-c")
    holder = subprocess.Popen(
        [*words, "echo up >&2; read -r line || :"],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        errors="replace",
        process_group=0,
    )
    assert holder.stderr
    notices = []
    try:
        for line in holder.stderr:
            if line == "up\n":
                break
            notices.append(line)
        else:
            raise failure(holder.wait(), "".join(notices))
        for notice in notices:
            warnings.warn(notice.strip(), stacklevel=2)
    except BaseException:
        with holder:
            holder.kill()
        raise
    return Fabric(name, holder)


def attach(name: str | None = None) -> Fabric:
    """A fabric that is running: that of IBEMU_FABRIC, unless one is named, or else `default`."""
    fabric = Fabric(name or os.environ.get("IBEMU_FABRIC") or "default")
    fabric.fault_list()
    return fabric
