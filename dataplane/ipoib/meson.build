dataplane_sources += files(
  'address.c',
  'counters.c',
)
