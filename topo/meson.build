topo = declare_dependency(include_directories: root, dependencies: glib)
