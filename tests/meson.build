subdir('bench')

cmocka = dependency('cmocka', required: get_option('tests'))
if not cmocka.found()
  subdir_done()
endif

test_env = environment({
  'IBEMU_SOURCE_DIR': meson.project_source_root(),
  # GLib's slice allocator would hide its blocks from the sanitizers.
  'G_SLICE': 'always-malloc',
  'G_DEBUG': 'fatal-criticals',
})

subdir('unit')
subdir('fabric')
subdir('fuzz')

# The system tests build these themselves. They are here so that the linters know how.
foreach name : ['extended_verbs', 'verbs_cases', 'verbs_roles']
  executable(
    name, 'system' / name + '.c',
    dependencies: [dependency('libibverbs'), dependency('threads')], build_by_default: false,
  )
endforeach
executable(
  'exchange', 'system/exchange.c',
  dependencies: [dependency('libibverbs'), dependency('librdmacm', required: false, disabler: true)],
  build_by_default: false,
)
