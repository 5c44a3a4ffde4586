control_sources += files(
  'channel.c',
  'quantity.c',
  'state_dir.c',
)
