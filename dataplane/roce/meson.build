dataplane_sources += files(
  'bindings.c',
  'connection.c',
  'counters.c',
  'cutter.c',
  'delivery.c',
  'inbound.c',
  'locator.c',
  'outbound.c',
  'peers.c',
  'proxy.c',
  'roce.c',
  'sender.c',
)
