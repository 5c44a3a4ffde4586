"""Which of the machine's cores a fabric's processes use."""

import os
from pathlib import Path

from harness import wait_until


def test_quiet_nodes_share_one_core_and_busy_ones_may_use_all(pair):
    pids = [node["pid"] for node in pair.json("status")["nodes"]]

    def cores():
        return set().union(*map(os.sched_getaffinity, pids))

    wait_until(lambda: pair.ping("h1", "h2") and len(cores()) == 1)
    pair.start("traffic", "h1", "h2", "--duration", "1h")
    wait_until(lambda: cores() == os.sched_getaffinity(0))


def test_polling_nodes_carry_packets_and_sleep_once_their_time_is_up(ibemu):
    ibemu("up", "single:hosts=2", "--poll", "20ms")
    stats = [Path(f"/proc/{node['pid']}/stat") for node in ibemu.json("status")["nodes"]]

    def states():
        return {stat.read_text().rpartition(")")[2].split()[0] for stat in stats}

    assert ibemu.ping("h1", "h2")
    wait_until(lambda: states() == {"S"})
