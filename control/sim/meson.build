control_sources += files(
  'capture.c',
  'deadlock.c',
  'fabric.c',
  'links.c',
  'report.c',
  'report_links.c',
  'run.c',
  'script.c',
  'timeline.c',
)
