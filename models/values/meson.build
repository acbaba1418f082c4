value_sources = files(
  'hash.c',
  'value.c',
)
