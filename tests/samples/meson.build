test('growth', executable('test_growth', 'test_growth.c', c_args: folders,
  dependencies: [cmocka, data]), suite: 'samples')

foreach name : ['evidence', 'shares']
  test(name, find_program('python3'), suite: 'samples', args: ['-B', files('test_' + name + '.py')],
    env: {'SHARDSIM': shardsim.full_path()}, depends: shardsim, timeout: 300)
endforeach
