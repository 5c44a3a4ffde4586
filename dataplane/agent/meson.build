dataplane_sources += files(
  'adaptive.c',
  'agent.c',
  'cca.c',
  'directed.c',
  'link.c',
  'm_key.c',
  'pma.c',
  'port_info.c',
  'reduction.c',
  'sma.c',
  'tables.c',
  'trap.c',
)
