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

# The system tests build this themselves. It is here so that the linters know how.
executable(
  'extended_verbs', 'system/extended_verbs.c',
  dependencies: dependency('libibverbs'), build_by_default: false,
)
