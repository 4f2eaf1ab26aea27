# run.sh sets up the build in which these exist.
if cc.get_id() != 'clang' or not get_option('c_args').contains('-fsanitize=fuzzer-no-link')
  subdir_done()
endif

layout_sources = []
foreach name : ['caps', 'formats', 'layout', 'layout-caps', '../backend/passes']
  layout_sources += files('../../gst/format/@0@.c'.format(name))
endforeach

executable('fuzz-formula', 'formula.c',
  dependencies : evaluator_dep,
  link_args : '-fsanitize=fuzzer')

executable('fuzz-layout', 'layout.c', layout_sources,
  dependencies : [evaluator_dep, gst_dep, gst_audio_dep, gst_video_dep],
  link_args : '-fsanitize=fuzzer')
