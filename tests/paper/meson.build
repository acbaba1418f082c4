test('verdicts', find_program('python3'), suite: 'paper', args: ['-B', files('verdicts_test.py')],
  env: {'PYTHONPATH': meson.project_source_root() / 'scripts/paper'})
