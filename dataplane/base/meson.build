dataplane_sources += files(
  'error.c',
)
