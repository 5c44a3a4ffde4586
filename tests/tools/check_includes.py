"""Checks that includes run one way. Takes C files, named from the top of the repository."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

MAY_USE = {
    "topo": {"topo"},
    "dataplane": {"dataplane"},
    "pcap": {"pcap", "dataplane"},
    "vm": {"vm", "dataplane"},
    "control": {"control", "vm", "pcap", "dataplane", "topo"},
}
# The rest of dataplane builds on these, and each of them on those before it.
FOUNDATIONS = ("dataplane/base/", "dataplane/wire/", "dataplane/dissect/")
INCLUDE = re.compile(r'\s*#\s*include\s*([<"])([^>"]+)')


def fault(source: str, header: str, is_ours: bool) -> str | None:
    part = source.split("/")[0]
    if part not in MAY_USE:
        return None
    if header.startswith("rte_") and not source.startswith("dataplane/live/"):
        return "only dataplane/live may see DPDK"
    if not is_ours:
        return None
    if ".." in header or not Path(header).is_file():
        return "name it from the top of the repository"
    if header.split("/")[0] not in MAY_USE[part]:
        return f"{part} may use only {', '.join(sorted(MAY_USE[part]))}"
    for count, folder in enumerate(FOUNDATIONS, 1):
        if source.startswith(folder) and not header.startswith(FOUNDATIONS[:count]):
            return f"{folder} may use only {', '.join(FOUNDATIONS[:count])}"
    return None


def faults(source: str) -> Iterator[str]:
    for number, line in enumerate(Path(source).read_text().splitlines(), 1):
        match = INCLUDE.match(line)
        if match and (why := fault(source, match[2], is_ours=match[1] == '"')):
            yield f"{source}:{number}: includes {match[2]}: {why}"


if __name__ == "__main__":
    sys.exit("\n".join(text for source in sys.argv[1:] for text in faults(source)) or None)
