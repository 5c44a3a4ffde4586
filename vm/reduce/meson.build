vm_sources += files('device.c')

# libibemu, which programs link. It needs only libc.
reduce_library_sources = files('library.c')
reduce_include = include_directories('.')
