balancer_sources = files(
  'mongodb.c',
  'plugin.c',
  'registry.c',
  '../monitor/scores.c',
)
balancer_dependencies = [dependency('dl')]
