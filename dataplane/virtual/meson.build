dataplane_sources += files(
  'wire.c',
  'world.c',
)
