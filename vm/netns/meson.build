vm_sources += files(
  'enter.c',
  'fence.c',
  'handover.c',
  'host.c',
  'interface.c',
  'keeper.c',
  'mark.c',
  'privilege.c',
  'probe.c',
  'setting.c',
  'sweep.c',
  'tap_port.c',
)
