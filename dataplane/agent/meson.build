dataplane_sources += files(
  'agent.c',
  'directed.c',
  'pma.c',
  'port_info.c',
  'sma.c',
  'tables.c',
  'trap.c',
)
