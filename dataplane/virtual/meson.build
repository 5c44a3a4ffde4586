dataplane_sources += files(
  'agenda.c',
  'buffer.c',
  'scouting.c',
  'wire.c',
  'world.c',
)
