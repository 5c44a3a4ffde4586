# What decides, under either driver.
control_sources = files()
subdir('api')
subdir('routing')
subdir('sm')
subdir('workload')
subdir('assembly')
subdir('sim')
subdir('debug')

control_needs = [topo, dataplane, capture, jansson, meson.get_compiler('c').find_library('m')]
control = declare_dependency(
  dependencies: control_needs,
  link_with: static_library('control', control_sources, dependencies: control_needs),
)

# The processes of a live fabric.
supervisor_sources = files()
subdir('shard')
subdir('supervisor')

supervisor_needs = [control, live, vm]
supervisor = declare_dependency(
  dependencies: supervisor_needs,
  link_with: static_library('supervisor', supervisor_sources, dependencies: supervisor_needs),
)

subdir('web')
subdir('http')
subdir('cli')
