vm_sources += files(
  'enter.c',
  'fence.c',
  'handover.c',
  'host.c',
  'inherit.c',
  'interface.c',
  'keeper.c',
  'mark.c',
  'privilege.c',
  'probe.c',
  'resolver.c',
  'routing.c',
  'setting.c',
  'sweep.c',
  'tap_port.c',
  'tree.c',
)

configure_file(
  input: 'apparmor.in', output: 'ibemu', configuration: {'PROGRAM': bin_folder / 'ibemu'},
  install_dir: get_option('datadir') / 'ibemu/apparmor',
)
