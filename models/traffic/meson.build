traffic_sources = files(
  'clients.c',
  'items.c',
  'loads.c',
  'prices.c',
  'retries.c',
  'routing.c',
  'sampling.c',
  'serving.c',
  'targeting.c',
  'writes.c',
)
