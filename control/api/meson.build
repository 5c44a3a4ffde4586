control_sources += files(
  'capture_file.c',
  'channel.c',
  'hex.c',
  'quantity.c',
  'state_dir.c',
  'state_log.c',
)
