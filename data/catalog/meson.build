data_sources += files(
  'chunks.c',
  'metadata.c',
  'visit.c',
)
