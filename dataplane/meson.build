# Node code: pure state machines, the same under both drivers.
dataplane_sources = files()
subdir('base')
subdir('wire')
subdir('link')
subdir('node')
subdir('switch')
subdir('adapter')
subdir('ipoib')
subdir('virtual')

dataplane_needs = [glib, dependency('libisal')]
dataplane = declare_dependency(
  include_directories: root,
  dependencies: dataplane_needs,
  link_with: static_library(
    'dataplane', dataplane_sources,
    include_directories: root,
    dependencies: dataplane_needs,
  ),
)
