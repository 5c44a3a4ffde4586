control_sources += files(
  'admin.c',
  'configure.c',
  'discover.c',
  'groups.c',
  'lids.c',
  'members.c',
  'multicast.c',
  'paths.c',
  'route.c',
  'sm.c',
  'subnet.c',
  'window.c',
)
