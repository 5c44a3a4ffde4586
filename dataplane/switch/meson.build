dataplane_sources += files(
  'adaptive.c',
  'management.c',
  'marking.c',
  'relay.c',
  'scouting.c',
  'switch.c',
)
