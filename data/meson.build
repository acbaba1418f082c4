data = declare_dependency(dependencies: models)
