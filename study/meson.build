study = declare_dependency(dependencies: [data, jansson, threads])
