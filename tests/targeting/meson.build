verdicts = executable('verdicts', 'verdicts.c', dependencies: study)

test('answers', find_program('python3'), suite: 'targeting', timeout: 300,
  args: ['-B', files('test_answers.py'), shardsim, verdicts, files('answers.json.gz')])

test('statements', executable('test_statements', 'test_statements.c', dependencies: [cmocka, data]),
  suite: 'targeting')
