project(
  'ibemu', 'c',
  version: '0.1.0',
  license: 'BSD-3-Clause',
  meson_version: '>= 1.0',
  default_options: [
    'c_std=gnu11',
    'buildtype=debugoptimized',
    'warning_level=2',
    'werror=true',
  ],
)

cc = meson.get_compiler('c')
add_project_arguments(
  '-D_GNU_SOURCE',
  '-DIBEMU_VERSION="@0@"'.format(meson.project_version()),
  # Callbacks take what their interface gives them.
  '-Wno-unused-parameter',
  '-Wformat=2',
  '-Wimplicit-fallthrough',
  '-Wmissing-prototypes',
  '-Wshadow',
  '-Wstrict-prototypes',
  '-Wundef',
  '-Wvla',
  '-Wwrite-strings',
  language: 'c',
)
# Unlike gcc, clang objects when a row of a table leaves its last members zero.
if cc.get_id() == 'clang'
  add_project_arguments('-Wno-missing-field-initializers', language: 'c')
endif

root = include_directories('.')
glib = dependency('glib-2.0', version: '>= 2.74', include_type: 'system')
jansson = dependency('jansson')
bin_folder = get_option('prefix') / get_option('bindir')

# Each part uses only parts listed before it; docs/architecture.md has the rule.
subdir('topo')
subdir('dataplane')
subdir('pcap')
subdir('vm')
subdir('control')

# Here, so that the program finds it beside itself in the build tree.
shim = shared_library(
  shim_name, shim_sources,
  include_directories: root,
  dependencies: shim_needs,
  gnu_symbol_visibility: 'hidden',
  override_options: ['b_sanitize=none', 'b_coverage=false'],
  install: true, install_dir: shim_folder,
)
# The C API. Like the shim, it is loaded by programs that may have no sanitizer.
libibemu = shared_library(
  'ibemu', reduce_library_sources,
  include_directories: root,
  version: '1.0.0',
  gnu_symbol_visibility: 'hidden',
  override_options: ['b_sanitize=none', 'b_coverage=false'],
  install: true,
)
install_headers('vm/reduce/ibemu/reduce.h', subdir: 'ibemu')
import('pkgconfig').generate(
  libibemu, description: 'In-network reduction for programs on an ibemu fabric',
)
ibemu = executable(
  'ibemu', 'control/cli/main.c', dependencies: cli, link_depends: [shim, libibemu], install: true,
)

# The program writes these from its tables of commands and routes.
product = [ibemu]
if meson.can_run_host_binaries()
  product += custom_target(
    output: 'ibemu.1', command: [ibemu, 'manual'], capture: true,
    install: true, install_dir: get_option('mandir') / 'man1',
  )
  product += custom_target(
    output: 'openapi.json', command: [ibemu, 'serve', '--openapi'], capture: true,
    install: true, install_dir: get_option('datadir') / 'ibemu',
  )
  product += custom_target(
    output: 'ibemu.bash', command: [ibemu, 'completion'], capture: true,
    install: true, install_dir: get_option('datadir') / 'bash-completion/completions',
  )
  product += custom_target(
    'wireshark-profile',
    output: ['preferences', 'colorfilters', 'dfilter_buttons'], depends: ibemu,
    command: [ibemu, 'wireshark', '--force', '--folder', '@OUTDIR@'],
    install: true, install_dir: get_option('datadir') / 'wireshark/profiles/ibemu',
  )
endif

# What `meson install` needs built.
alias_target('product', product)

subdir('control/python')

# Laid out as in the source, so that the manual's links work.
doc_folder = get_option('datadir') / 'doc/ibemu'
install_data('README.md', 'CONTRIBUTING.md', 'LICENSE', install_dir: doc_folder)
install_subdir('docs', install_dir: doc_folder)
install_subdir(
  'examples', install_dir: doc_folder,
  exclude_files: 'meson.build', exclude_directories: '__pycache__',
)

if get_option('tests').allowed()
  subdir('tests')
  subdir('examples')
endif
