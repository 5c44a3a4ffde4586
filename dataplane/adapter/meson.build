dataplane_sources += files(
  'adapter.c',
  'qp.c',
  'receive.c',
  'send.c',
  'ud.c',
)
