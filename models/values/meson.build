value_sources = files(
  'decimal.c',
  'hash.c',
  'value.c',
)
