balancer_sources = files(
  'adaptive/adaptive.c',
  'adaptive/density.c',
  'adaptive/evidence.c',
  'adaptive/relief.c',
  'adaptive/stripes.c',
  'chores.c',
  'cockroach.c',
  'dicer.c',
  'fodo.c',
  'mongodb.c',
  'pd_hot.c',
  'plan.c',
  'plugin.c',
  'registry.c',
  'slicer.c',
)
balancer_dependencies = [dependency('dl')]
