# Linked dynamically, DPDK loads every driver into every process. ibemu needs none, so it links just
# these archives where the distribution ships them.
dpdk = dependency('libdpdk', version: '>= 22.11', include_type: 'system')
dpdk_archives = []
foreach name : ['ring', 'eal', 'telemetry', 'kvargs', 'log']
  archive = cc.find_library('rte_' + name, static: true, required: false)
  if archive.found()
    dpdk_archives += archive
  endif
endforeach
dpdk_flags = dpdk.partial_dependency(compile_args: true, includes: true)
dpdk_links = dpdk.partial_dependency(link_args: true, links: true)
if dpdk_archives.length() >= 4
  dpdk_links = dpdk_archives + [dependency('threads')]
  foreach name : ['numa', 'bsd', 'archive', 'atomic', 'dl', 'm']
    dpdk_links += cc.find_library(name, required: false)
  endforeach
endif

live = declare_dependency(
  dependencies: [dataplane, dpdk_links],
  link_with: static_library(
    'live',
    'cable.c',
    'cable_end.c',
    'heap.c',
    'job.c',
    'loop.c',
    'pool.c',
    'scheduling.c',
    'tap.c',
    'tap_read.c',
    'tap_write.c',
    'worker.c',
    dependencies: [dataplane, dpdk_flags],
  ),
)
