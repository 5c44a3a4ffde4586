"""Reads captures and checks their CRCs, sharing no code with ibemu."""

import struct
import subprocess
import zlib

from harness import TIMEOUT_S

ERF_HEADER_BYTES = 16
ERF_INFINIBAND = 21
LRH_BYTES = 8
GRH_BYTES = 40


def tshark(path, display_filter, *fields):
    """A tuple of the fields for each packet that passes the filter."""
    columns = [word for field in fields or ["frame.number"] for word in ("-e", field)]
    command = ["tshark", "-n", "-r", path, "-Y", display_filter, "-T", "fields", *columns]
    result = subprocess.run(command, capture_output=True, text=True, timeout=TIMEOUT_S)
    assert result.returncode == 0, result.stderr
    return [tuple(line.split("\t")) for line in result.stdout.splitlines()]


def pcap_records(data):
    at = 24
    while at < len(data):
        (size,) = struct.unpack_from("I", data, at + 8)
        yield data[at + 16 : at + 16 + size]
        at += 16 + size


def pcapng_records(data):
    enhanced_packet_block = 6
    at = 0
    while at < len(data):
        kind, block_size = struct.unpack_from("II", data, at)
        if kind == enhanced_packet_block:
            (size,) = struct.unpack_from("I", data, at + 20)
            yield data[at + 28 : at + 28 + size]
        at += block_size


def packets(path):
    """Each InfiniBand packet, from the LRH through the VCRC."""
    data = path.read_bytes()
    for record in pcapng_records(data) if data[:4] == b"\n\r\r\n" else pcap_records(data):
        kind, wire_size = struct.unpack_from(">B5xH", record, 8)
        if kind == ERF_INFINIBAND:
            yield record[ERF_HEADER_BYTES : ERF_HEADER_BYTES + wire_size]


def has_grh(packet):
    return packet[1] & 3 == 3


def icrc(covered):
    """CRC-32, with every field that may change on the way taken as ones."""
    masked = bytearray(covered)
    bth = LRH_BYTES
    if has_grh(covered):
        masked[:LRH_BYTES] = b"\xff" * LRH_BYTES
        masked[8] |= 0x0F
        masked[9:12] = b"\xff\xff\xff"
        masked[15] = 0xFF
        bth += GRH_BYTES
    else:
        masked[0] |= 0xF0
    masked[bth + 4] = 0xFF
    return struct.pack("<I", zlib.crc32(masked))


def vcrc_of_byte(value):
    for _ in range(8):
        value = value >> 1 ^ (0xD008 if value & 1 else 0)
    return value


VCRC_TABLE = [vcrc_of_byte(byte) for byte in range(256)]


def vcrc(covered):
    crc = 0xFFFF
    for byte in covered:
        crc = crc >> 8 ^ VCRC_TABLE[(crc ^ byte) & 0xFF]
    return struct.pack("<H", crc ^ 0xFFFF)


def has_right_crcs(packet):
    return icrc(packet[:-6]) == packet[-6:-2] and vcrc(packet[:-2]) == packet[-2:]
