dataplane_sources += files(
  'hollow.c',
  'node.c',
  'note.c',
)
