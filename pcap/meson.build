capture = declare_dependency(dependencies: dataplane)
