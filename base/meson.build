base = declare_dependency(
  link_with: static_library('base', 'embedded.c', 'error.c', 'format.c', 'memory.c',
    include_directories: includes),
  include_directories: includes,
  dependencies: libm,
)
