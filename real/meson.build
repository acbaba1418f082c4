real = declare_dependency(dependencies: study)
