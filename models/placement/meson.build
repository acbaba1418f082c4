placement_sources = files(
  'auto_merge.c',
  'auto_split.c',
  'balancer.c',
  'cuts.c',
  'executor.c',
  'initial_chunks.c',
  'migration.c',
  'orphans.c',
)
