cli_sources = files(
  'call.c',
  'capture.c',
  'capture_output.c',
  'client.c',
  'command.c',
  'completion.c',
  'display.c',
  'doctor.c',
  'entry.c',
  'environment.c',
  'exec.c',
  'help.c',
  'inspect.c',
  'launch.c',
  'lifecycle.c',
  'logs.c',
  'manual.c',
  'mpi_launcher.c',
  'mpi_settings.c',
  'mpirun.c',
  'paths.c',
  'program.c',
  'quantity.c',
  'run.c',
  'service.c',
  'traffic.c',
)

cli_needs = [supervisor, control, vm]
cli = declare_dependency(
  dependencies: cli_needs,
  link_with: static_library('cli', cli_sources, dependencies: cli_needs, c_args: shim_location),
)
