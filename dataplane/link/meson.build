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
  'training.c',
)
