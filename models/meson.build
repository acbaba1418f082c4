subdir('values')
subdir('documents')
subdir('workload')
subdir('chunks')
subdir('balancers')
subdir('jobs')

model_sources = files(
  'indexes.c', 'key_rules.c', 'release.c',
  'cluster/cluster.c', 'cluster/failures.c', 'cluster/host.c', 'cluster/log.c',
  'cluster/meters.c', 'cluster/shard.c',
  'placement/auto_merge.c', 'placement/auto_split.c', 'placement/balancer.c', 'placement/cuts.c',
  'placement/executor.c', 'placement/initial_chunks.c', 'placement/migration.c',
  'placement/orphans.c', 'placement/policy_calls.c',
  'traffic/clients.c', 'traffic/items.c', 'traffic/retries.c', 'traffic/targeting.c',
  'traffic/writes.c',
  'workload/cycle.c', 'workload/survival.c',
  'monitor/key_space.c', 'monitor/monitor.c', 'monitor/series.c',
  'run/findings.c', 'run/invariants.c', 'run/phases.c', 'run/placement_findings.c',
  'run/settle.c', 'run/simulate.c',
)

# Linked whole, so that plugins find every function of the public header in the program.
models = declare_dependency(
  link_whole: static_library('models', model_sources, value_sources, workload_sources,
    document_sources, chunk_sources, balancer_sources, job_sources,
    dependencies: [sim, libmd, balancer_dependencies]),
  dependencies: [sim, libmd, balancer_dependencies],
)
