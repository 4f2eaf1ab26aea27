stress = executable('test-stress', 'stress.c', 'patternsrc.c', dependencies : harness_dep)

foreach backend, env : test_backends
  test('stress', stress, env : env, suite : backend, depends : test_depends, timeout : 600)
endforeach
