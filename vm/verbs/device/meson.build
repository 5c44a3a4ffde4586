vm_sources += files(
  'file.c',
  'host.c',
  'program.c',
  'session.c',
  'sysfs.c',
)
subdir('uverbs')
