run_sources = files(
  'cluster_findings.c',
  'findings.c',
  'invariants.c',
  'phases.c',
  'placement_findings.c',
  'settle.c',
  'simulate.c',
  'time_findings.c',
)
