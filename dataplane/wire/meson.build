dataplane_sources += files(
  'checksum.c',
  'datagram.c',
  'ethernet.c',
  'fold.c',
  'frame.c',
  'icrc.c',
  'mend.c',
  'opcode.c',
  'rocev2.c',
  'sa.c',
  'smp.c',
  'vcrc.c',
)
