topo_kit = declare_dependency(
  link_whole: static_library(
    'topo_kit', 'topo_kit.c', dependencies: topo, build_by_default: false,
  ),
  dependencies: topo,
)

# The supervisor's checks on arguments, without the processes behind them.
api_kit = declare_dependency(
  sources: files('../../control/supervisor/arguments.c', '../../control/supervisor/ports.c'),
  dependencies: [http, live.partial_dependency(compile_args: true, includes: true)],
)

replay = declare_dependency(
  link_whole: static_library('replay', 'replay.c', dependencies: lab, build_by_default: false),
  dependencies: lab,
)

# Each fuzz_NAME.c, with what it needs. The `targets` file says how `./dev fuzz` runs them.
fuzzers = {
  'api': api_kit,
  'capture': control,
  'filter': control,
  'mad': replay,
  'packet': replay,
  'flows': control,
  'name_map': topo_kit,
  'partitions': topo_kit,
  'routes': topo_kit,
  'spec': topo_kit,
  'topology': topo_kit,
}

# They are declared in every build, so that the linters know how to compile them.
foreach name, needs : fuzzers
  executable(
    'fuzz_' + name, 'fuzz_' + name + '.c',
    dependencies: needs, link_args: '-fsanitize=fuzzer', build_by_default: false,
  )
endforeach
