job_sources = files(
  'administration.c',
  'command.c',
)
