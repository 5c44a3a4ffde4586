supervisor_sources += files(
  'cabling.c',
  'clients.c',
  'reports.c',
  'shard.c',
  'traffic.c',
  'verbs.c',
)
