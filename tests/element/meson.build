# Tests of the elements in pipelines, on each back end.

gst_controller_dep = dependency('gstreamer-controller-1.0', version : gst_version)

# NAME.c becomes test-NAME, linked with what is listed.
element_tests = {
  'arithmetic' : [],
  'audio' : [],
  'audiotime' : [],
  'badinput' : [],
  'choices' : [],
  'elements' : [],
  'emit' : [],
  'encodings' : [],
  'eos' : [],
  'events' : [],
  'expr' : gst_controller_dep,
  'formula-errors' : [],
  'formula-time' : [],
  'frames-formats' : [],
  'frames-live' : [],
  'frames-mixing' : [],
  'frames-negotiation' : [],
  'frames-pairing' : [],
  'frames-refusals' : [],
  'frames-seeks' : [],
  'frames-stills' : [],
  'long-formulas' : [],
  'luts' : [],
  'manual' : compute_dep,
  'progress' : gst_base_dep,
  'property' : reference_dep,
  'random-formulas' : reference_dep,
  'raw' : [],
  'report' : [],
  'roles' : [],
  'samples-seeks' : [],
  'still-statistics' : [],
  'tables' : [],
  'waiting' : [],
}

element_programs = {}
foreach name, uses : element_tests
  program = executable('test-' + name, name + '.c', dependencies : [harness_dep, uses])
  element_programs += {name : program}
  foreach backend, env : test_backends
    test(name, program, env : env, suite : backend, depends : test_depends, timeout : 600)
  endforeach
endforeach

test('random-formulas-interpreted', element_programs['random-formulas'],
  env : test_backends['standin'] + ['GST_CUDAOPS_COMPILE_TIME=0'], suite : 'standin',
  depends : test_depends, timeout : 600)

# This checks the manual's constants, which the stand-in would only take long to compile.
test('colour-bars', executable('test-colour-bars', 'colour-bars.c', dependencies : harness_dep),
  env : test_backends['cpu'], suite : 'cpu', depends : test_depends, timeout : 600)

# The script runs this machine's gst-launch-1.0, which cannot load a plugin built for another.
if not meson.is_cross_build()
  foreach backend, env : test_backends
    test('numpy', python, args : files('test-numpy.py'),
      env : env, suite : backend, depends : test_depends, timeout : 600)
  endforeach
endif

# The recipes start gst-launch-1.0. Distributions install NumPy for their own Python only.
if not meson.is_cross_build() and get_option('b_sanitize') == 'none'
  recipes_python = find_program('/usr/bin/python3', 'python3')
  foreach backend, env : test_backends
    test('recipes', recipes_python, args : files('recipes.py'),
      env : env, suite : backend, depends : test_depends, timeout : 600)
  endforeach

  # These are about negotiation, in hundreds of processes that would each compile their kernels.
  foreach name : ['crossing', 'files', 'remedies']
    test(name, recipes_python, args : ['-B', files(name + '.py')],
      env : test_backends['cpu'], suite : 'cpu', depends : test_depends, timeout : 600)
  endforeach

  # The stand-in takes a second for each kernel, so it runs a few cases of each script.
  foreach name, few : {'frames-statistics' : ['Quick'], 'resampling' : ['Quick'], 'random-statistics' : []}
    test(name, recipes_python, args : ['-B', files(name + '.py')],
      env : test_backends['cpu'], suite : 'cpu', depends : test_depends, timeout : 600)
    test(name, recipes_python, args : ['-B', files(name + '.py'), few],
      env : test_backends['standin'] + ['CUDAOPS_TEST_FORMULAS=1'], suite : 'standin',
      depends : test_depends, timeout : 600)
  endforeach
endif

element_reference = executable('element-reference', 'element-reference.c',
  dependencies : [gst_dep, gst_video_dep])
element_page = meson.source_root() / 'docs' / 'elements.md'

test('element-reference', element_reference,
  args : ['check', plugin, element_page], suite : 'unit', env : test_env)
if not meson.is_cross_build()
  run_target('update-docs', command : [element_reference, 'write', plugin, element_page])
endif

subdir('examples')
subdir('stress')
