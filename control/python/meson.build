python = import('python').find_installation(required: false, pure: true)
if python.found()
  install_subdir('ibemu', install_dir: python.get_install_dir(), exclude_directories: '__pycache__')

  # What pip would write from pyproject.toml, and how pytest finds the fixture.
  foreach name : ['METADATA', 'entry_points.txt']
    configure_file(
      input: name + '.in', output: name, configuration: {'VERSION': meson.project_version()},
      install_dir: python.get_install_dir() / 'ibemu-@0@.dist-info'.format(meson.project_version()),
    )
  endforeach
endif
