data_sources += files(
  'entry.c',
  'query_log.c',
)
