data = declare_dependency(
  link_with: static_library('data', 'unavailable.c', dependencies: models),
  dependencies: models,
)
