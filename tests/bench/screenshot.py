"""Retakes docs/web.png, the README's picture. Run it with /usr/bin/python3 after `./dev build`."""

import contextlib
import os
import tempfile

from browser import Browser, program
from measures import BUILD, IBEMU, fabric, output, report

PICTURE = BUILD.parent / "docs/web.png"


def take_picture() -> None:
    pngquant = program("pngquant", "pngquant")
    with fabric("--slowdown", 10000), contextlib.closing(Browser()) as page:
        page.open(report(IBEMU, "web", "-d", "--json")["url"])
        for node in "h1", "h16", "leaf8":
            page.pick(node)
        page.press("Incast")
        page.find("#map .badge.cause")
        page.find('#map .load-4[data-name="h16/ib0:1"]')
        page.save(PICTURE)
    output(pngquant, "--force", "--nofs", "--output", PICTURE, PICTURE)


if __name__ == "__main__":
    os.environ.pop("IBEMU_FABRIC", None)
    with tempfile.TemporaryDirectory(prefix="ibemu-picture-") as folder:
        os.environ["IBEMU_RUNTIME_DIR"] = folder
        take_picture()
