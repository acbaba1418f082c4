data_sources += files(
  'complete.c',
  'config.c',
  'dump.c',
  'estimate.c',
  'forget.c',
  'names.c',
  'sampled.c',
  'sizes.c',
  'snapshot.c',
)
