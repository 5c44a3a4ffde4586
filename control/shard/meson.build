supervisor_sources += files(
  'cabling.c',
  'clients.c',
  'faults.c',
  'guests.c',
  'managers.c',
  'reports.c',
  'shard.c',
  'traffic.c',
  'verbs.c',
  'waking.c',
  'workload.c',
  'workload_messages.c',
)
