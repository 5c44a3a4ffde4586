control_sources += files(
  'channel.c',
  'state_dir.c',
)
