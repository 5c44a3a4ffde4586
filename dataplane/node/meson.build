dataplane_sources += files(
  'node.c',
)
