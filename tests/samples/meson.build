test('growth', executable('test_growth', 'test_growth.c', c_args: folders,
  dependencies: [cmocka, data]), suite: 'samples')
