plugins = [shared_module('pairs', '../../examples/pairs.c', name_prefix: '', include_directories: includes)]
foreach name, fault : {
  'faulty': [],
  'wrong_abi': '-DFAULT_ABI=1',
  'no_plan': '-DFAULT_NO_PLAN=1',
  'wrong_offset': '-DFAULT_OFFSET=8',
}
  plugins += shared_module(name, 'faulty.c', name_prefix: '', c_args: fault, include_directories: includes)
endforeach

test('scores', executable('test_scores', 'test_scores.c', dependencies: [cmocka, models]),
  suite: 'balancers')

foreach name : ['contract', 'league', 'plugins', 'rules']
  test(name, find_program('python3'),
    args: ['-B', files('test_' + name + '.py')],
    env: {'SHARDSIM': shardsim.full_path(), 'PLUGINS': meson.current_build_dir()},
    depends: [shardsim, plugins],
    suite: 'balancers',
    timeout: 300,
  )
endforeach
