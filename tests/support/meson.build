harness_deps = [gst_dep, gst_audio_dep, gst_base_dep, gst_check_dep, gst_video_dep, gmodule_dep,
  m_dep]
harness_lib = static_library('harness',
  'feed.c',
  'frames.c',
  'h264.c',
  'odd-settings.c',
  'picture.c',
  'rig.c',
  'samples.c',
  'streams.c',
  'testcase.c',
  dependencies : harness_deps)

# Tests include "tests/support/rig.h".
harness_dep = declare_dependency(link_with : harness_lib,
  include_directories : top_inc,
  dependencies : harness_deps)
