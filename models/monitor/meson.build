monitor_sources = files(
  'headroom.c',
  'key_space.c',
  'monitor.c',
  'scores.c',
  'series.c',
)
