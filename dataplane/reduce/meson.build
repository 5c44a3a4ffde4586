dataplane_sources += files(
  'arithmetic.c',
  'chunks.c',
  'failure.c',
  'member.c',
  'reducer.c',
  'slots.c',
)
