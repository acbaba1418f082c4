base = declare_dependency(
  link_with: static_library('base', 'embedded.c', 'error.c', 'format.c', 'memory.c', 'output.c',
    include_directories: includes, dependencies: libmd),
  include_directories: includes,
  dependencies: [libm, libmd],
)
