balancing_sources = files(
  'planner.c',
  'policy_calls.c',
  'rounds.c',
)
