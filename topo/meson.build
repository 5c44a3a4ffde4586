yaml = dependency('yaml-0.1')

topo_library = static_library(
  'topo',
  files(
    'addresses.c',
    'builder.c',
    'error.c',
    'finish.c',
    'generate.c',
    'generators.c',
    'guids.c',
    'lids.c',
    'link.c',
    'load.c',
    'lookup.c',
    'model.c',
    'names.c',
    'number.c',
    'remove.c',
    'subnets.c',
  ),
  include_directories: root,
  dependencies: [glib, yaml],
)

topo = declare_dependency(link_with: topo_library, include_directories: root, dependencies: glib)
