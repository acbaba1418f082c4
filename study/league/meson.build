league_scenarios = files(
  '../../scenarios/league/busy-clients.json',
  '../../scenarios/league/celebrities.json',
  '../../scenarios/league/drifting-spot.json',
  '../../scenarios/league/even-load.json',
  '../../scenarios/league/flash-crowds.json',
  '../../scenarios/league/news-feed.json',
  '../../scenarios/league/one-hot-key.json',
  '../../scenarios/league/overload.json',
  '../../scenarios/league/quiet-day.json',
  '../../scenarios/league/scale-out.json',
  '../../scenarios/league/shifting-tenants.json',
  '../../scenarios/league/short-scans.json',
  '../../scenarios/league/steady-spot.json',
)

league_sources = [
  files('bound.c', 'league.c', 'standings.c', 'tuned.c'),
  custom_target(input: league_scenarios, output: 'league_scenarios.c',
    command: [embed, 'league_scenarios', '@OUTPUT@', '@INPUT@']),
]
