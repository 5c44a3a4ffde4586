control_sources += files(
  'pattern.c',
  'traffic.c',
)
