snapshot_sources = files(
  'causes.c',
  'cures.c',
  'diagnosis.c',
  'hot_range.c',
  'trial.c',
  'twin.c',
)
