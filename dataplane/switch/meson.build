dataplane_sources += files(
  'management.c',
  'relay.c',
  'switch.c',
)
