dataplane_sources += files(
  'crc.c',
  'datagram.c',
  'describe.c',
  'dissect.c',
  'dissect_names.c',
  'filter.c',
  'filter_compile.c',
  'filter_fields.c',
  'filter_scan.c',
  'frame.c',
  'opcode.c',
  'sa.c',
)
