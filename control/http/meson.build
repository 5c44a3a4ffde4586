# The REST API, which reaches a fabric only through the supervisor's socket.
http_sources = files(
  'capture.c',
  'change_routes.c',
  'debug_routes.c',
  'events.c',
  'exchange.c',
  'field.c',
  'metrics.c',
  'openapi.c',
  'relay.c',
  'report_routes.c',
  'request.c',
  'results.c',
  'server.c',
)

http_needs = [control, dependency('libmicrohttpd', version: '>= 0.9.75')]
http = declare_dependency(
  dependencies: http_needs,
  link_with: static_library('http', http_sources + web_sources, dependencies: http_needs),
)
