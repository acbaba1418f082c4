league_scenarios = files(
  '../../scenarios/league/closed-loop.json',
  '../../scenarios/league/fast-jumps.json',
  '../../scenarios/league/grow-shrink.json',
  '../../scenarios/league/jumping-labels.json',
  '../../scenarios/league/one-chunk.json',
  '../../scenarios/league/read-latest.json',
  '../../scenarios/league/saturated.json',
  '../../scenarios/league/scans.json',
  '../../scenarios/league/sliding.json',
  '../../scenarios/league/steep-zipf.json',
  '../../scenarios/league/still-spot.json',
  '../../scenarios/league/trickle.json',
  '../../scenarios/league/uniform.json',
  '../../scenarios/league/unsettled.json',
  '../../scenarios/league/zipf-hashed.json',
)

league_sources = [
  files('league.c', 'standings.c'),
  custom_target(input: league_scenarios, output: 'league_scenarios.c',
    command: [embed, 'league_scenarios', '@OUTPUT@', '@INPUT@']),
]
