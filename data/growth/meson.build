data_sources += files(
  'grown.c',
  'invent.c',
  'outlook.c',
  'unseen.c',
)
