dataplane_sources += files(
  'agenda.c',
  'wire.c',
  'world.c',
)
