"""The far end of a RoCE port's Ethernet side, sharing no code with ibemu."""

import ipaddress
import socket
import struct
import zlib

from harness import TIMEOUT_S

BROADCAST = b"\xff" * 6
ARP, IPV4 = 0x0806, 0x0800
ROCE_PORT = 4791
UC_SEND_ONLY = 0x24
# In a RoCEv2 frame over IPv4.
BTH_AT, PAYLOAD_AT, ICRC_BYTES = 42, 54, 4


def ip_checksum(header):
    total = sum(struct.unpack(f">{len(header) // 2}H", header))
    return struct.pack(">H", 0xFFFF - (total % 0xFFFF or 0xFFFF))


def icrc(packet):
    """Of a RoCEv2 packet over IPv4, from the IP header to the end of the payload."""
    masked = bytearray(packet)
    for at in 1, 8, 10, 11, 26, 27, 32:
        masked[at] = 0xFF
    return struct.pack("<I", zlib.crc32(b"\xff" * 8 + masked))


def is_roce(frame):
    return frame[12:14] == struct.pack(">H", IPV4) and frame[36:38] == struct.pack(">H", ROCE_PORT)


def has_right_icrc(frame):
    return icrc(frame[14:-ICRC_BYTES]) == frame[-ICRC_BYTES:]


class Station:
    """Stands for a guest that the user runs, on the socket that `vm attach` gives."""

    def __init__(self, interface):
        self.mac = bytes.fromhex(interface["mac"].replace(":", ""))
        self.ip = ipaddress.ip_interface(interface["ipv4"]).ip.packed
        self.path = interface["socket"]
        self.connect()

    def connect(self):
        self.socket = socket.socket(socket.AF_UNIX)
        self.socket.settimeout(TIMEOUT_S)
        self.socket.connect(self.path)
        self.input = self.socket.makefile("rb")

    def close(self):
        self.input.close()
        self.socket.close()

    def send(self, *frames):
        self.socket.sendall(b"".join(struct.pack(">I", len(frame)) + frame for frame in frames))

    def receive(self, is_wanted):
        """The next frame that is wanted, or None once the port has hung up."""
        while length := self.input.read(4):
            frame = self.input.read(*struct.unpack(">I", length))
            if is_wanted(frame):
                return frame
        return None

    def arp(self, operation, to_mac, to_ip):
        header = struct.pack(">HHHBBH", ARP, 1, IPV4, 6, 4, operation)
        return to_mac + self.mac + header + self.mac + self.ip + to_mac + to_ip

    def receive_arp(self, operation):
        kind = struct.pack(">HHHBBH", ARP, 1, IPV4, 6, 4, operation)
        return self.receive(lambda frame: frame[12:22] == kind)

    def resolve(self, ip, owner=None):
        """Returns the MAC of `ip`. If a station owns it, that answers."""
        self.send(self.arp(1, BROADCAST, ip))
        if owner:
            owner.receive_arp(1)
            owner.send(owner.arp(2, self.mac, self.ip))
        return self.receive_arp(2)[22:28]

    def roce(self, peer, psn, payload):
        bth = struct.pack(">BBHII", UC_SEND_ONLY, 0, 0xFFFF, 0x11, psn)
        udp_size = 8 + len(bth) + len(payload) + ICRC_BYTES
        udp = struct.pack(">HHHH", 0xC000, ROCE_PORT, udp_size, 0)
        start = struct.pack(">BBHHHBB", 0x45, 0, 20 + udp_size, psn % 0x10000, 0x4000, 64, 17)
        ends = self.ip + peer.ip
        packet = start + ip_checksum(start + ends) + ends + udp + bth + payload
        return peer.mac + self.mac + struct.pack(">H", IPV4) + packet + icrc(packet)
