# The benchmark: see docs/performance.md.
if not gst_app_dep.found()
  subdir_done()
endif

bench_deps = [glib_dep, gmodule_dep, m_dep]
bench_common = static_library('bench', 'case.c', 'cupti.c', 'data.c', 'gpu.c',
  'reference.c', 'timing.c',
  dependencies : bench_deps)

# The flags are the hand-fused loop's.
bench_baseline = executable('bench-baseline',
  'baseline.c', 'card.c', 'formula.c', 'npp.c', 'npp-pictures.c', 'npp-tensors.c',
  c_args : ['-O3', '-fno-trapping-math'],
  link_with : bench_common,
  dependencies : [bench_deps, compute_dep])

bench_pipeline = executable('bench-pipeline',
  'frames.c', 'job.c', 'latency.c', 'pipeline.c', 'rig.c', 'soak.c', 'source.c',
  include_directories : top_inc,
  link_with : bench_common,
  dependencies : [bench_deps, cudaops_dep, gst_app_dep, gst_audio_dep, gst_base_dep, gst_video_dep])

# The script starts the programs itself, so it cannot go through an emulator.
if not meson.is_cross_build()
  foreach suite, env : test_backends
    test('bench', python,
      args : [files('smoke.py'), bench_pipeline],
      depends : [test_depends, bench_baseline],
      env : env + ['PYTHONPATH=' + meson.source_root() / 'tests' / 'support'],
      suite : suite,
      timeout : 300)
  endforeach
endif
