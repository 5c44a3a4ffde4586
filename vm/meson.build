# Where real programs run.
vm_sources = files()
subdir('netns')
subdir('qemu')
subdir('reduce')
subdir('verbs/device')
subdir('verbs/shim')
subdir('verbs/ucma')
subdir('verbs/umad')

vm_needs = [
  live,
  dependency('libnl-route-3.0', include_type: 'system'),
  dependency('threads'),
]
vm = declare_dependency(
  dependencies: vm_needs,
  link_with: static_library('vm', vm_sources, dependencies: vm_needs),
)
