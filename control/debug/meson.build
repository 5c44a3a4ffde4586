control_sources += files(
  'vitals.c',
)
