dataplane_sources += files(
  'active.c',
  'cm.c',
  'connection.c',
  'disconnect.c',
  'passive.c',
  'path.c',
  'reject.c',
  'sidr.c',
)
