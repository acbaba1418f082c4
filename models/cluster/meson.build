cluster_sources = files(
  'cache.c',
  'cluster.c',
  'failures.c',
  'host.c',
  'job.c',
  'log.c',
  'meters.c',
  'profiler.c',
  'shard.c',
  'throttle.c',
  'write_out.c',
)
