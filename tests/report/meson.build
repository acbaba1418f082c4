foreach name : ['output', 'text']
  test('report-' + name, executable('test_' + name, 'test_@0@.c'.format(name),
    dependencies: [cmocka, report, threads]), suite: 'report')
endforeach

foreach name : ['collections', 'examples', 'files', 'manual', 'page', 'record', 'summary']
  test('report-' + name, find_program('python3'), suite: 'report', timeout: 300,
    args: ['-B', files('test_@0@.py'.format(name))],
    env: {'SHARDSIM': shardsim.full_path()}, depends: shardsim)
endforeach
