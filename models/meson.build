subdir('balancers')

# Linked whole, so that plugins find every function of the public header in the program.
models = declare_dependency(
  link_whole: static_library('models', 'release.c', 'keys/value.c', balancer_sources,
    dependencies: [sim, libmd, balancer_dependencies]),
  dependencies: [sim, libmd, balancer_dependencies],
)
