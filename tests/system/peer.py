"""Programs that the tests run on hosts: peer.py ROLE ARGUMENTS..."""

import hashlib
import itertools
import random
import select
import socket
import struct
import sys

# Wireshark has no dissector for this port, which would take noise for a malformed message.
PORT = 5201
MEGABYTE = 1 << 20


def receive_file():
    """Answers one connection with the size and the hash of what it sent."""
    with socket.create_server(("::", PORT), family=socket.AF_INET6, dualstack_ipv6=True) as server:
        connection, _ = server.accept()
    digest, size = hashlib.sha256(), 0
    while block := connection.recv(MEGABYTE):
        digest.update(block)
        size += len(block)
    connection.sendall(f"{size} {digest.hexdigest()}".encode())


def send_blocks(connection, blocks):
    """Prints the size and the hash of what was sent, and then the receiver's."""
    digest, size = hashlib.sha256(), 0
    for block in blocks:
        digest.update(block)
        size += len(block)
        connection.sendall(block)
    connection.shutdown(socket.SHUT_WR)
    print(size, digest.hexdigest())
    print(connection.makefile().read())


def noise():
    """Megabytes without end."""
    source = memoryview(random.Random(1).randbytes(2 * MEGABYTE))
    for offset in itertools.cycle(range(MEGABYTE)):
        yield source[offset : offset + MEGABYTE]


def send_file(host, megabytes):
    with socket.create_connection((host, PORT)) as connection:
        send_blocks(connection, itertools.islice(noise(), int(megabytes)))


def send_until_told(host):
    """Stops at the end of standard input."""

    def goes_on(_):
        return not select.select([sys.stdin], [], [], 0)[0]

    with socket.create_connection((host, PORT)) as connection:
        print("connected", flush=True)
        send_blocks(connection, itertools.takewhile(goes_on, noise()))


def group_socket(group):
    """A socket that sends to the group through ib0, and its request to join there."""
    index = socket.if_nametoindex("ib0")
    if ":" in group:
        udp = socket.socket(socket.AF_INET6, socket.SOCK_DGRAM)
        udp.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_MULTICAST_IF, index)
        request = socket.inet_pton(socket.AF_INET6, group) + struct.pack("i", index)
        return udp, (socket.IPPROTO_IPV6, socket.IPV6_JOIN_GROUP, request)
    udp = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
    request = socket.inet_aton(group) + struct.pack("4xi", index)
    udp.setsockopt(socket.IPPROTO_IP, socket.IP_MULTICAST_IF, request)
    return udp, (socket.IPPROTO_IP, socket.IP_ADD_MEMBERSHIP, request)


def answer_group(group):
    """Answers each datagram to the group with this host's name."""
    udp, join = group_socket(group)
    udp.setsockopt(*join)
    udp.bind(("", PORT))
    while True:
        _, sender = udp.recvfrom(100)
        udp.sendto(socket.gethostname().encode(), sender)


def call_group(group, member_count):
    """Prints the members that answer. A join takes a moment to have effect, so it repeats."""
    udp, _ = group_socket(group)
    udp.settimeout(0.2)
    members = set()
    for _ in range(300):
        udp.sendto(b"who is there?", (group, PORT))
        try:
            while len(members) < int(member_count):
                members.add(udp.recv(100).decode())
            break
        except TimeoutError:
            continue
    print(*sorted(members))


if __name__ == "__main__":
    ROLES = receive_file, send_file, send_until_told, answer_group, call_group
    {role.__name__: role for role in ROLES}[sys.argv[1]](*sys.argv[2:])
