"""What scapy, which only reads files here, makes of a capture of Ethernet."""

import wire


def icrcs_that_scapy_agrees_with(path):
    """Counts the RoCEv2 frames, and fails on any whose ICRC or IP checksum scapy has otherwise."""
    # Importing it takes a second, which most tests need not spend.
    from scapy.contrib.roce import BTH  # type: ignore
    from scapy.layers.inet import IP  # type: ignore
    from scapy.layers.l2 import Ether  # type: ignore
    from scapy.utils import checksum  # type: ignore

    count = 0
    for record in wire.pcapng_records(path.read_bytes()):
        frame = Ether(record)
        if IP in frame and BTH in frame:
            assert checksum(record[14:34]) == 0
            assert frame[BTH].compute_icrc(b"") == record[-4:], frame.summary()
            count += 1
    return count
