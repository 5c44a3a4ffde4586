dataplane_sources += files(
  'agenda.c',
  'scouting.c',
  'wire.c',
  'world.c',
)
