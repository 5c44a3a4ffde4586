dataplane_sources += files(
  'describe.c',
  'dissect.c',
  'dissect_names.c',
  'filter.c',
  'filter_compile.c',
  'filter_fields.c',
  'filter_scan.c',
)
