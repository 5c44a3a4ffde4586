"""Starts, breaks and watches emulated InfiniBand fabrics.

    with ibemu.up("fat-tree:k=4") as fabric:
        fabric.link_down("leaf1:3")
        fabric.run("h1", "ping", "-c", 1, "h16")

A method is the command of the same name, its keywords are that command's flags, and it returns the
command's JSON.
"""

from ._fabric import Fabric, attach, up
from ._program import Error, InputError
from ._streams import Capture, Events

__all__ = ["Capture", "Error", "Events", "Fabric", "InputError", "attach", "up"]
