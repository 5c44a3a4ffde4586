dataplane_sources += files(
  'arbiter.c',
  'counters.c',
  'credit.c',
  'fault.c',
  'input.c',
  'lifetime.c',
  'output.c',
  'port.c',
  'queue.c',
  'scouting.c',
  'training.c',
)
