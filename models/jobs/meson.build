job_sources = files(
  'administration.c',
  'backlog.c',
  'change_many.c',
  'command.c',
  'expiry.c',
  'ttl.c',
)
