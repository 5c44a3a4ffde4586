supervisor_sources += files(
  'cabling.c',
  'clients.c',
  'faults.c',
  'reports.c',
  'shard.c',
  'traffic.c',
  'verbs.c',
)
