control_sources = files(
  'phases.c',
)
