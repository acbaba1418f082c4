traffic_sources = files(
  'clients.c',
  'items.c',
  'loads.c',
  'retries.c',
  'targeting.c',
  'writes.c',
)
