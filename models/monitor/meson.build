monitor_sources = files(
  'key_space.c',
  'monitor.c',
  'scores.c',
  'series.c',
)
