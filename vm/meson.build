vm = declare_dependency(dependencies: dataplane)
