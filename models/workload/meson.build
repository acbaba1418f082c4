workload_sources = files(
  'access.c',
  'filter.c',
  'key_filter.c',
  'key_order.c',
  'picker.c',
  'population.c',
  'replay.c',
  'replay_ranges.c',
  'survivors.c',
  'workload.c',
  'write_rules.c',
)
