# Users build these by hand, as the system tests do. They are here so that the linters know how.
executable(
  'rdma_write', 'rdma_write.c', dependencies: dependency('libibverbs'), build_by_default: false,
)
executable(
  'all_reduce', 'all_reduce.c',
  include_directories: reduce_include, link_with: libibemu, build_by_default: false,
)
mpi = dependency('ompi-c', required: false, include_type: 'system')
if mpi.found()
  executable('collectives', 'collectives.c', dependencies: mpi, build_by_default: false)
endif
