# Tests of the elements in pipelines, on each back end. Each folder is a suite too.

gst_controller_dep = dependency('gstreamer-controller-1.0', version : gst_version)

# FOLDER/NAME.c becomes test-NAME, linked with what is listed.
element_tests = {
  'arrays/encodings' : [],
  'arrays/raw' : [],

  'caps/audio' : [],
  'caps/badinput' : [],
  'caps/frames-formats' : [],
  'caps/frames-mixing' : [],
  'caps/frames-negotiation' : [],
  'caps/frames-refusals' : [],
  'caps/startup-negotiation' : [],

  'docs/manual' : compute_dep,

  'language/arithmetic' : [],
  'language/colour-bars' : [],
  'language/expr' : gst_controller_dep,
  'language/filters' : [],
  'language/formula-changes' : [],
  'language/formula-errors' : [],
  'language/formula-files' : [],
  'language/formula-inputs' : [],
  'language/formula-time' : [],
  'language/history' : [],
  'language/long-formulas' : [],
  'language/luts' : [],
  'language/params' : gst_controller_dep,
  'language/random-formulas' : reference_dep,
  'language/random-operands' : reference_dep,
  'language/tables' : [],

  'pictures/input-changes' : [],
  'pictures/output-metas' : [],
  'pictures/region-metas' : gmodule_dep,

  'signals/signal-streams' : [],

  'statistics/report' : [],
  'statistics/still-statistics' : [],

  'sync/audiotime' : [],
  'sync/elements' : [],
  'sync/emit' : [],
  'sync/eos' : [],
  'sync/events' : [],
  'sync/frames-live' : [],
  'sync/frames-pairing' : [],
  'sync/frames-seeks' : [],
  'sync/frames-stills' : [],
  'sync/late-links' : [],
  'sync/samples-seeks' : [],
  'sync/stalls' : gst_base_dep,
  'sync/waiting' : [],
}

# FOLDER/NAME.py, with its arguments on each back end that it runs on. The stand-in takes a second
# for each kernel, so it runs a few cases, and none of the scripts that start hundreds of processes.
element_scripts = {
  'arrays/array-pictures' : {'cpu' : [], 'standin' : ['Quick']},
  'arrays/axes' : {'cpu' : [], 'standin' : ['Quick']},
  'arrays/broadcasting' : {'cpu' : [], 'standin' : ['Quick', 'Random.test_expressions']},
  'arrays/chains' : {'cpu' : [], 'standin' : ['Quick']},
  'arrays/complex-values' : {'cpu' : [], 'standin' : ['Quick']},
  'arrays/files' : {'cpu' : []},
  'arrays/integers' : {'cpu' : [], 'standin' : ['Quick', 'Random']},
  'arrays/large-sum' : {'cpu' : [], 'standin' : []},
  'arrays/recording' : {'cpu' : []},
  'arrays/result-types' : {'cpu' : [], 'standin' : ['Quick', 'Rounding']},
  'arrays/vectors' : {'cpu' : [], 'standin' : ['Quick']},
  'caps/input-combinations' : {'cpu' : []},
  'docs/architecture-page' : {'standin' : []},
  'docs/arrays-page' : {'cpu' : []},
  'docs/library-page' : {'cpu' : []},
  'docs/recipes' : {'cpu' : [], 'standin' : []},
  'docs/remedies' : {'cpu' : []},
  'docs/signals-page' : {'cpu' : []},
  'language/kernel-forms' : {'standin' : ['Quick']},
  'language/library' : {'cpu' : [], 'standin' : ['Quick']},
  'language/resampling' : {'cpu' : [], 'standin' : ['Quick']},
  'pictures/changing-sizes' : {'standin' : []},
  'pictures/colour' : {'cpu' : [], 'standin' : ['Quick']},
  'pictures/geometry' : {'cpu' : [], 'standin' : ['Quick']},
  'pictures/input-shapes' : {'cpu' : [], 'standin' : ['Batches']},
  'pictures/interpolation' : {'cpu' : [], 'standin' : ['Backends']},
  'pictures/hdr' : {'cpu' : [], 'standin' : ['Quick']},
  'pictures/looks' : {'cpu' : [], 'standin' : ['Quick']},
  'pictures/warps' : {'standin' : ['Quick']},
  'pictures/mosaics' : {'cpu' : [], 'standin' : ['Quick']},
  'pictures/output-forms' : {'cpu' : [], 'standin' : ['Quick']},
  'pictures/packing' : {'cpu' : [], 'standin' : ['Quick']},
  'pictures/random-pictures' : {'cpu' : [], 'standin' : []},
  'signals/past-samples' : {'cpu' : [], 'standin' : ['Quick']},
  'signals/random-cuts' : {'cpu' : [], 'standin' : []},
  'signals/sample-reports' : {'cpu' : [], 'standin' : ['Quick']},
  'statistics/frames-statistics' : {'cpu' : [], 'standin' : ['Quick']},
  'statistics/random-statistics' : {'cpu' : [], 'standin' : []},
}

# The further suite of a test, or else of its folder: see ../meson.build.
traits = {
  'arrays/axes' : ['numbers'],
  'arrays/complex-values' : ['numbers'],
  'arrays/integers' : ['numbers'],
  'arrays/result-types' : ['numbers'],
  'arrays/vectors' : ['numbers'],
  'caps/frames-negotiation' : ['threads'],
  'caps/startup-negotiation' : ['threads'],
  'docs/manual' : ['numbers'],
  'language/arithmetic' : ['numbers'],
  'language/colour-bars' : ['numbers'],
  'language/expr' : ['threads'],
  'language/filters' : ['numbers'],
  'language/formula-inputs' : ['threads'],
  'language/library' : ['numbers'],
  'language/long-formulas' : ['numbers'],
  'language/luts' : ['numbers'],
  'language/params' : ['threads'],
  'language/random-formulas' : ['numbers'],
  'language/random-operands' : ['numbers'],
  'language/resampling' : ['numbers'],
  'pictures/changing-sizes' : ['numbers'],
  'pictures/colour' : ['numbers'],
  'pictures/geometry' : ['numbers'],
  'pictures/interpolation' : ['numbers'],
  'pictures/mosaics' : ['numbers'],
  'pictures/random-pictures' : ['numbers'],
  'signals/past-samples' : ['numbers'],
  'signals/signal-streams' : ['threads'],
  'statistics/frames-statistics' : ['numbers'],
  'statistics/random-statistics' : ['numbers'],
  'statistics/still-statistics' : ['numbers'],
  'sync' : ['threads'],
}
suites = {}
foreach path, unused : element_tests + element_scripts
  folder = fs.parent(path)
  suites += {path : [folder] + traits.get(path, traits.get(folder, []))}
endforeach

repeats = {'cpu' : [], 'standin' : ['repeats']}
common = {'depends' : test_depends, 'timeout' : 600}

element_programs = {}
foreach path, uses : element_tests
  name = fs.name(path)
  program = executable('test-' + name, path + '.c', dependencies : [harness_dep, uses])
  element_programs += {name : program}
  foreach backend, env : test_backends
    # That one checks the manual's constants, which the stand-in would only take long to compile.
    if backend == 'cpu' or name != 'colour-bars'
      test(name, program, env : env, suite : [backend] + suites[path] + repeats[backend],
        kwargs : common)
    endif
  endforeach
endforeach

# The scripts start this machine's gst-launch-1.0, which cannot load a plugin built for another.
if not meson.is_cross_build()
  # Distributions install NumPy for their own Python only.
  script_python = find_program('/usr/bin/python3', 'python3')
  script_env = ['PYTHONPATH=' + meson.source_root() / 'tests' / 'support']
  foreach path, backends : element_scripts
    # A sanitizer is slow to start, and only that script starts few processes.
    if get_option('b_sanitize') != 'none' and path != 'arrays/large-sum'
      continue
    endif
    foreach backend, arguments : backends
      test(fs.name(path), script_python, args : ['-B', files(path + '.py'), arguments],
        env : test_backends[backend] + script_env +
          (backend == 'standin' ? ['CUDAOPS_TEST_FORMULAS=1'] : []),
        suite : [backend] + suites[path] + repeats[backend], kwargs : common)
    endforeach
  endforeach
endif

element_reference = executable('element-reference', 'docs/element-reference.c',
  dependencies : [gst_dep, gst_video_dep])
element_page = meson.source_root() / 'docs' / 'elements.md'

test('element-reference', element_reference,
  args : ['check', plugin, element_page], suite : ['unit', 'docs'], env : test_env)
if not meson.is_cross_build()
  run_target('update-docs', command : [element_reference, 'write', plugin, element_page])
endif

subdir('examples')
subdir('stress')
