# Captures, in every format.
capture_sources = files(
  'classic.c',
  'erf.c',
  'ethernet.c',
  'json.c',
  'output.c',
  'pcapng.c',
  'sink.c',
  'source.c',
  'text.c',
)

capture_needs = [dataplane, jansson, dependency('libpcap')]
capture = declare_dependency(
  dependencies: capture_needs,
  link_with: static_library('capture', capture_sources, dependencies: capture_needs),
)
