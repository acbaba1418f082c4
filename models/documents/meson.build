document_sources = files(
  'counts.c',
  'documents.c',
  'generated.c',
  'key_sort.c',
  'logged.c',
  'sample.c',
  'selection.c',
  'shard_key.c',
  'squeeze.c',
)
