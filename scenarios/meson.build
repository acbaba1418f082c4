# What `shardsim new` offers. None of them may need another file.
examples = files(
  'first.json',
  'low-cardinality.json',
  'uneven-load.json',
  'fodo.json',
  'moving-hot-spot.json',
  'storage-growth.json',
  'zones.json',
  'failures.json',
  'paper/ascending.json',
  'paper/hashed.json',
  'paper/optimized.json',
)

example_scenarios = custom_target('example_scenarios',
  input: examples,
  output: 'example_scenarios.c',
  command: [embed, 'example_scenarios', '@OUTPUT@', '@INPUT@'],
)
