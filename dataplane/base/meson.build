dataplane_sources += files(
  'error.c',
  'timer.c',
)
