dataplane_sources += files(
  'agent.c',
  'directed.c',
  'link.c',
  'm_key.c',
  'pma.c',
  'port_info.c',
  'sma.c',
  'tables.c',
  'trap.c',
)
