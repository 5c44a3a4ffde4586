init_script = import('fs').read('init.sh').replace('\\', '\\\\').replace('"', '\\"')
configure_file(
  output: 'init_script.h',
  configuration: {'INIT_SCRIPT': '"' + init_script.replace('\n', '\\n') + '"'},
)

vm_sources += files(
  'agent.c',
  'cable.c',
  'caller.c',
  'conduit.c',
  'debian.c',
  'framing.c',
  'initramfs.c',
  'kernel.c',
  'machine.c',
  'pump.c',
  'rdma.c',
  'relay.c',
  'tools.c',
)
