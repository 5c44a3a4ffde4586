dataplane_sources += files(
  'dcqcn.c',
  'directory.c',
  'ecmp.c',
  'pfc.c',
  'port.c',
  'roce_receive.c',
  'roce_send.c',
  'router.c',
)
