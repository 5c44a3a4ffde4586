lab_sources = files(
  'ipoib_host.c',
  'asker.c',
  'cm_ends.c',
  'endpoint.c',
  'lab.c',
  'load.c',
  'reducers.c',
  'roce_guest.c',
  'trial.c',
  'ucma_app.c',
)
lab = declare_dependency(
  dependencies: [control, vm, cmocka],
  link_with: static_library('lab', lab_sources, dependencies: [control, cmocka]),
)

# One program for each test_NAME.c.
fabric_tests = [
  'adaptive',
  'congestion',
  'congestion_control',
  'link',
  'agent_controls',
  'agents',
  'cm',
  'cm_wire',
  'ethernet',
  'failover',
  'faults',
  'hollow',
  'ipoib',
  'lookup',
  'mad',
  'mad_decoding',
  'notices',
  'records',
  'reduce',
  'reduce_failures',
  'rmpp',
  'roce',
  'roce_adapter',
  'roce_pressure',
  'roce_wire',
  'sa',
  'sim',
  'sm',
  'tap_port',
  'timing',
  'ucma',
  'upheaval',
  'ucma_input',
  'transport',
  'transport_errors',
  'transport_loss',
  'transport_states',
  'transport_wire',
  'why',
  'workloads',
]

foreach name : fabric_tests
  program = executable('test_' + name, 'test_' + name + '.c', dependencies: lab)
  test(name, program, suite: 'fabric', env: test_env, timeout: 300)
endforeach
