run_sources = files(
  'findings.c',
  'invariants.c',
  'phases.c',
  'placement_findings.c',
  'settle.c',
  'simulate.c',
)
