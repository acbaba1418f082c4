subdir('values')
subdir('documents')
subdir('workload')
subdir('chunks')
subdir('balancers')
subdir('control')
subdir('balancing')
subdir('cluster')
subdir('collection')
subdir('placement')
subdir('traffic')
subdir('jobs')
subdir('monitor')
subdir('run')

model_sources = [
  files('indexes.c', 'key_rules.c', 'release.c'),
  value_sources, document_sources, workload_sources, chunk_sources, balancer_sources,
  control_sources, balancing_sources,
  cluster_sources, collection_sources, placement_sources, traffic_sources, job_sources,
  monitor_sources, run_sources,
]

# Linked whole, so that plugins find every function of the public header in the program.
models = declare_dependency(
  link_whole: static_library('models', model_sources,
    dependencies: [sim, libmd, balancer_dependencies]),
  dependencies: [sim, libmd, balancer_dependencies],
)
