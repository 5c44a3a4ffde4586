dataplane_sources += files(
  'crc.c',
  'datagram.c',
  'frame.c',
  'opcode.c',
  'sa.c',
)
