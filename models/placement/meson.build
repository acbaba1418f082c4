placement_sources = files(
  'auto_merge.c',
  'auto_split.c',
  'balancer.c',
  'cuts.c',
  'executor.c',
  'initial_chunks.c',
  'lookups.c',
  'migration.c',
  'orphans.c',
)
