yaml = dependency('yaml-0.1')

topo_library = static_library(
  'topo',
  files(
    'addresses.c',
    'builder.c',
    'dump_names.c',
    'dump_parse.c',
    'dump_reader.c',
    'error.c',
    'finish.c',
    'generate.c',
    'generators.c',
    'guids.c',
    'input.c',
    'lids.c',
    'link.c',
    'load.c',
    'lookup.c',
    'model.c',
    'names.c',
    'number.c',
    'pattern.c',
    'range.c',
    'remove.c',
    'subnets.c',
    'yaml_document.c',
    'yaml_links.c',
    'yaml_nodes.c',
    'yaml_reader.c',
  ),
  include_directories: root,
  dependencies: [glib, yaml],
)

topo = declare_dependency(link_with: topo_library, include_directories: root, dependencies: glib)
