workload_sources = files(
  'access.c',
  'filter.c',
  'key_order.c',
  'picker.c',
  'replay.c',
  'survivors.c',
  'workload.c',
)
