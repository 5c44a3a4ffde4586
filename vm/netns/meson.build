vm_sources += files(
  'enter.c',
  'handover.c',
  'host.c',
  'interface.c',
  'keeper.c',
  'privilege.c',
  'probe.c',
  'setting.c',
  'sweep.c',
  'tap_port.c',
)
