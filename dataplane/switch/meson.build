dataplane_sources += files(
  'management.c',
  'relay.c',
  'scouting.c',
  'switch.c',
)
