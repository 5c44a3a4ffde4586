dataplane_sources += files(
  'arbiter.c',
  'counters.c',
  'credit.c',
  'input.c',
  'lifetime.c',
  'output.c',
  'port.c',
  'queue.c',
)
