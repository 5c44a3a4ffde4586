dataplane_sources += files(
  'crc.c',
  'frame.c',
  'opcode.c',
)
