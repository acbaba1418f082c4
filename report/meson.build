plot_scripts = custom_target('plot_scripts',
  input: [
    '../plots/bars.gp',
    '../plots/league.gp',
    '../plots/comparison.gp',
    '../plots/lines.gp',
    '../plots/search.gp',
    '../plots/stacks.gp',
    '../plots/style.gp',
    '../plots/terminal.gp',
    '../plots/trend.gp',
  ],
  output: 'plot_scripts.c',
  command: [embed, 'plot_scripts', '@OUTPUT@', '@INPUT@'],
)

dygraphs = [
  import('fs').copyfile(get_option('dygraphs'), 'dygraphs.js'),
  import('fs').copyfile(get_option('dygraphs_licence'), 'dygraphs-licence.txt'),
]

page_files = custom_target('page_files',
  input: dygraphs + [
    'page/charts.js',
    'page/collections.js',
    'page/elements.js',
    'page/history.js',
    'page/key_space.js',
    'page/log.js',
    'page/numbers.js',
    'page/page.css',
    'page/page.html',
    'page/page.js',
    'page/replay.js',
    'page/run.js',
    'page/sweep.js',
    'page/tables.js',
    'page/timeline.js',
  ],
  output: 'page_files.c',
  command: [embed, 'page_files', '@OUTPUT@', '@INPUT@'],
)

plan_files = custom_target('plan_files',
  input: 'plan/plan.js',
  output: 'plan_files.c',
  command: [embed, 'plan_files', '@OUTPUT@', '@INPUT@'],
)

report_sources = files(
  'advice.c',
  'collections.c',
  'comparison.c',
  'csv.c',
  'csv_files.c',
  'diagnosis.c',
  'digest_log.c',
  'digest_run.c',
  'digest_sweep.c',
  'findings.c',
  'headroom.c',
  'league.c',
  'page.c',
  'plan/plan.c',
  'plan/ranges.c',
  'plots.c',
  'reading.c',
  'report.c',
  'run_tables.c',
  'search.c',
  'series_plots.c',
  'summary.c',
  'sweep_plots.c',
  'table.c',
  'text.c',
)

report = declare_dependency(
  link_with: static_library('report', report_sources, plot_scripts, plan_files, page_files,
    dependencies: [study]),
  dependencies: [study],
)
