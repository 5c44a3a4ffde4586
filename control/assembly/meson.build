control_sources += files(
)
