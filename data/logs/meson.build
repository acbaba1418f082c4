data_sources += files(
  'buckets.c',
  'choice.c',
  'collections.c',
  'copies.c',
  'entry.c',
  'line.c',
  'members.c',
  'operations.c',
  'query_log.c',
  'reads.c',
  'text_log.c',
  'timeline.c',
)
