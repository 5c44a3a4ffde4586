# Node code: pure state machines, the same under both drivers.
dataplane_sources = files()
subdir('base')
subdir('wire')
subdir('dissect')
subdir('link')
subdir('node')
subdir('agent')
subdir('switch')
subdir('adapter')
subdir('transport')
subdir('reduce')
subdir('cm')
subdir('ipoib')
subdir('roce')
subdir('ethernet')
subdir('virtual')

# Only for its declarations of management datagrams.
umad_headers = dependency('libibumad').partial_dependency(compile_args: true, includes: true)
# Only for its names of opcodes, statuses and attributes.
verbs_headers = dependency('libibverbs').partial_dependency(compile_args: true, includes: true)
dataplane_needs = [glib, dependency('libisal'), umad_headers, verbs_headers]
dataplane = declare_dependency(
  include_directories: root,
  dependencies: dataplane_needs,
  link_with: static_library(
    'dataplane', dataplane_sources,
    include_directories: root,
    dependencies: dataplane_needs,
  ),
)

subdir('live')
