value_sources = files(
  'decimal.c',
  'hash.c',
  'line.c',
  'value.c',
)
