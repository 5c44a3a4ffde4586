control_sources += files(
  'cable_fault.c',
  'filter_names.c',
  'managers.c',
  'nodes.c',
  'partition.c',
  'virtual_fabric.c',
)
