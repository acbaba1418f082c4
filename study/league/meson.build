league_scenarios = files(
  '../../scenarios/league/celebrities.json',
  '../../scenarios/league/drifting-spot.json',
  '../../scenarios/league/even-load.json',
  '../../scenarios/league/flash-crowds.json',
  '../../scenarios/league/jumping-spot.json',
  '../../scenarios/league/light-load.json',
  '../../scenarios/league/news-feed.json',
  '../../scenarios/league/quick-jumps.json',
  '../../scenarios/league/quick-paced.json',
  '../../scenarios/league/quick-saturated.json',
  '../../scenarios/league/rush-hours.json',
  '../../scenarios/league/scale-out.json',
  '../../scenarios/league/shared-cluster.json',
  '../../scenarios/league/small-cache.json',
  '../../scenarios/league/steady-spot.json',
  '../../scenarios/league/tenant-pages.json',
  '../../scenarios/league/wide-ranges.json',
)

league_sources = [
  files('bound.c', 'league.c', 'standings.c', 'tuned.c'),
  custom_target(input: league_scenarios, output: 'league_scenarios.c',
    command: [embed, 'league_scenarios', '@OUTPUT@', '@INPUT@']),
]
