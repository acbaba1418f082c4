foreach name : ['load', 'mistakes', 'values']
  test(name,
    executable(name + '_test', name + '_test.c', 'support.c',
      c_args: '-DTEST_FOLDER="@0@"'.format(meson.current_source_dir()),
      dependencies: [cmocka, study]),
    suite: 'study')
endforeach

foreach name : ['compare', 'run', 'schema', 'search', 'settings', 'sweep']
  test(name, find_program('python3'), suite: 'study', args: ['-B', files(name + '_test.py')],
    env: {'SHARDSIM': shardsim.full_path()}, depends: shardsim, timeout: 300)
endforeach
