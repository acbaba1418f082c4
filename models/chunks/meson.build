chunk_sources = files(
  'bag.c',
  'bulk.c',
  'chunk_load.c',
  'chunk_table.c',
  'key_map.c',
  'key_select.c',
  'key_summary.c',
  'keyset.c',
  'sampled.c',
  'survey.c',
)
