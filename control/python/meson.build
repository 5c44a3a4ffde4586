python = import('python').find_installation(required: false, pure: true)
if python.found()
  # Under /usr/local and ~/.local, Debian's Python does not look in the folder that meson would choose.
  site = run_command(python, files('site_folder.py'), get_option('prefix'), check: true)
  site = site.stdout().strip()
  install_subdir('ibemu', install_dir: site, exclude_directories: '__pycache__')

  # What pip would write from pyproject.toml, and how pytest finds the fixture.
  foreach name : ['METADATA', 'entry_points.txt']
    configure_file(
      input: name + '.in', output: name, configuration: {'VERSION': meson.project_version()},
      install_dir: site / 'ibemu-@0@.dist-info'.format(meson.project_version()),
    )
  endforeach
endif
