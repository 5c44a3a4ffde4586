control_sources += files(
  'channel.c',
  'hex.c',
  'quantity.c',
  'state_dir.c',
  'state_log.c',
)
