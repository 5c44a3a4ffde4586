# One program for each test_NAME.c.
unit_tests = [
  'agenda',
  'capture',
  'channel',
  'crc',
  'describe',
  'directed',
  'filter',
  'frame',
  'framing',
  'ipoib_offload',
  'ipoib_translate',
  'linger',
  'netns',
  'rocev2',
  'route_engines',
  'route_groups',
  'route_multicast',
  'route_topo',
  'route_verify',
  'pool',
  'state_dir',
  'tap',
  'timer',
  'workload_plans',
  'topo_check',
  'topo_designs',
  'topo_diff',
  'topo_draw',
  'topo_dump',
  'topo_generators',
  'topo_names',
  'topo_networks',
  'topo_policy',
  'topo_random',
  'topo_routes',
  'topo_saved',
  'topo_sheet',
  'topo_slurm',
  'topo_successor',
  'topo_tiers',
  'topo_write',
  'topo_yaml',
]

foreach name : unit_tests
  program = executable('test_' + name, 'test_' + name + '.c', dependencies: [control, live, vm, cmocka])
  test(name, program, suite: 'unit', env: test_env, timeout: 120)
endforeach

program = executable('test_cli', 'test_cli.c', dependencies: [cli, cmocka])
test('cli', program, suite: 'unit', env: test_env)
