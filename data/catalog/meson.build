data_sources += files(
  'bounds.c',
  'census.c',
  'chunks.c',
  'metadata.c',
  'owners.c',
  'visit.c',
)
