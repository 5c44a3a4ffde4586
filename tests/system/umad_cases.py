"""Cases that use the user MAD device through libibumad. Each is a function, run on a host."""

import ctypes
import errno
import os
import struct
import sys

umad = ctypes.CDLL("libibumad.so.3", use_errno=True)

HEADER = 64
MAD = 256
SA_HEADER = 56
NODE_RECORD = 112
SUBNET, ADMINISTRATION = 0x01, 0x03
GET, GET_TABLE = 0x01, 0x12
NODE_DESCRIPTION, NODE_RECORDS = 0x10, 0x11
GSI_QKEY = ctypes.c_uint32(0x80010000)


class Agent:
    def __init__(self, mad_class):
        self.mad_class = mad_class
        self.is_sa = mad_class == ADMINISTRATION
        self.fd = umad.umad_open_port(None, 0)
        self.id = umad.umad_register(self.fd, mad_class, 1 + self.is_sa, self.is_sa, None)
        assert self.fd >= 0 and self.id >= 0

    def send(self, lid, method, attribute, timeout_ms=60000, retries=0, tid=7, qkey=GSI_QKEY):
        buffer = ctypes.create_string_buffer(HEADER + MAD)
        fields = (1, self.mad_class, 1 + self.is_sa, method, tid, attribute)
        struct.pack_into(">4B4xQH", buffer, HEADER, *fields)
        umad.umad_set_addr(buffer, int(lid), self.is_sa, 0, qkey)
        assert umad.umad_send(self.fd, self.id, buffer, MAD, timeout_ms, retries) == 0

    def receive(self, room=MAD):
        """Returns the call's result, the header's status, the length and the MAD."""
        buffer = ctypes.create_string_buffer(HEADER + room)
        length = ctypes.c_int(room)
        result = umad.umad_recv(self.fd, buffer, ctypes.byref(length), 60000)
        return result, umad.umad_status(buffer), length.value, buffer.raw[HEADER:]


def same_port_twice(*lids):
    agents = [Agent(SUBNET) for _ in lids]
    for agent, lid in zip(agents, lids):
        agent.send(lid, GET, NODE_DESCRIPTION)
    for agent in reversed(agents):
        print(agent.receive()[3][64:128].rstrip(b"\0").decode())


def burst_keeps_its_order(lid):
    """More replies than the file's socket holds."""
    agent = Agent(SUBNET)
    for tid in range(1000):
        agent.send(lid, GET, NODE_DESCRIPTION, tid=tid)
    for tid in range(1000):
        result, status, _, mad = agent.receive()
        assert (result, status, *struct.unpack_from(">I", mad, 12)) == (agent.id, 0, tid)
    assert umad.umad_poll(agent.fd, 0) == -errno.ETIMEDOUT


def small_buffer_keeps_the_message(sm_lid):
    agent = Agent(ADMINISTRATION)
    agent.send(sm_lid, GET_TABLE, NODE_RECORDS)
    result, _, length, _ = agent.receive()
    assert result == -errno.ENOSPC
    assert agent.receive(length)[:3] == (agent.id, 0, length)
    print((length - SA_HEADER) / NODE_RECORD)


def timeout_gives_the_request_back():
    agent = Agent(SUBNET)
    agent.send(0xBFFF, GET, NODE_DESCRIPTION, timeout_ms=5, retries=2)
    result, status, length, mad = agent.receive()
    assert (result, status, length) == (agent.id, errno.ETIMEDOUT, 24)
    assert struct.unpack_from(">Q", mad, 8) == (7,)


def misuse_is_refused():
    agent = Agent(SUBNET)
    buffer = ctypes.create_string_buffer(HEADER + 2 * MAD)
    assert umad.umad_send(agent.fd, agent.id + 1, buffer, MAD, 0, 0) < 0
    assert umad.umad_send(agent.fd, agent.id, buffer, 2 * MAD, 0, 0) < 0
    assert umad.umad_send(agent.fd, agent.id, buffer, 8, 0, 0) < 0
    assert umad.umad_register(agent.fd, SUBNET, 1, 1, None) < 0
    assert umad.umad_unregister(agent.fd, 31) < 0
    ids = [umad.umad_register(agent.fd, SUBNET, 1, 0, None) for _ in range(32)]
    assert ids[:31] == list(range(1, 32)) and ids[31] < 0
    # This one is still under way when the program ends.
    agent.send(0xBFFF, GET, NODE_DESCRIPTION)


def misuse_is_refused_after_good_writes():
    agent = Agent(SUBNET)
    buffer = ctypes.create_string_buffer(HEADER + 2 * MAD)
    for agent_id, size in (agent.id + 1, MAD), (agent.id, 2 * MAD):
        agent.send(0xBFFF, GET, NODE_DESCRIPTION)
        assert umad.umad_send(agent.fd, agent_id, buffer, size, 0, 0) < 0
    agent.send(0xBFFF, GET, NODE_DESCRIPTION)
    assert umad.umad_unregister(agent.fd, agent.id) == 0
    assert umad.umad_send(agent.fd, agent.id, buffer, MAD, 0, 0) < 0


def send_wrong_qkey(lid):
    agent = Agent(ADMINISTRATION)
    agent.send(lid, GET, NODE_RECORDS, timeout_ms=5, qkey=0x77)
    assert agent.receive()[1] == errno.ETIMEDOUT


def hold_issm():
    os.open("/dev/infiniband/issm0", os.O_RDONLY | os.O_NONBLOCK)
    try:
        os.open("/dev/infiniband/issm0", os.O_RDONLY | os.O_NONBLOCK)
    except BlockingIOError:
        print("held", flush=True)
        sys.stdin.read()


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
