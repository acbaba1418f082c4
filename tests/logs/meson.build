test('replay', executable('test_replay', 'test_replay.c', c_args: folders,
  dependencies: [cmocka, data]), suite: 'logs')
