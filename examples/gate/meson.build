project('words', 'c')

words = executable('words', 'words.c', c_args: '-DNEW_LEAK=0')
test('count', words, args: ['count', 'one two three'])
test('shout', words, args: ['shout', 'hello; world'])
test('usage', words, should_fail: true)
