data_sources += files(
  'chunks.c',
  'metadata.c',
  'owners.c',
  'visit.c',
)
