control_sources += files(
  'nodes.c',
  'virtual_fabric.c',
)
