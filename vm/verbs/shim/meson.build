# The library that is preloaded into programs on the hosts. It links nothing but libc, so it is
# never built with a sanitizer: the program may have none, or another.
shim_sources = files(
  'descriptors.c',
  'device.c',
  'exchange.c',
  'files.c',
  'hook.c',
  'host.c',
  'idle.c',
  'interfaces.c',
  'loopback.c',
  'names.c',
  'paths.c',
  'provider.c',
  'redirect.c',
  'rereg.c',
  'sockets.c',
  'spin.c',
  'status.c',
  'umad.c',
)

shim_needs = dependency('libibverbs').partial_dependency(compile_args: true)
shim_name = 'ibemu-shim'
shim_folder = get_option('libdir') / 'ibemu'
shim_from_program = run_command(
  'realpath', '--canonicalize-missing', '--no-symlinks', '--relative-to', bin_folder,
  get_option('prefix') / shim_folder, check: true,
).stdout().strip()
shim_location = [
  '-DIBEMU_SHIM_FROM_PROGRAM="@0@"'.format(shim_from_program),
  '-DIBEMU_SHIM_NAME="lib@0@.so"'.format(shim_name),
  '-DIBEMU_SHIM_FOLDER="@0@"'.format(get_option('prefix') / shim_folder),
]
