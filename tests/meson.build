# What the folders below share:
#   test_env       the environment of every test, as a list of NAME=value
#   test_backends  suite name -> a complete environment that runs tests on that back end
#   test_depends   what must be built before a test loads the plugin
#   harness_dep    the library in support/

gst_check_dep = dependency('gstreamer-check-1.0', version : gst_version,
  required : get_option('tests'))
if not gst_check_dep.found()
  subdir_done()
endif

test_env = [
  'G_DEBUG=fatal-criticals',
  'GST_REGISTRY=' + meson.current_build_dir() / 'registry.bin',
  'GST_CUDAOPS_CACHE_SIZE=0',
  'GST_PLUGIN_PATH=' + meson.build_root() / 'gst',
  'CUDAOPS_SOURCE_DIR=' + meson.source_root(),
]
subdir('standin')
test_depends = [plugin, standin_built]
test_backends = {
  'cpu' : test_env + ['CUDAOPS_TEST_BACKEND=cpu'],
  # As on a real GPU, tests share one process, and so the kernels that it has compiled.
  'standin' : test_env + standin_env + ['CUDAOPS_TEST_BACKEND=cuda', 'CK_FORK=no'],
}

subdir('support')
subdir('reference')
subdir('unit')
subdir('element')
subdir('cuda')
subdir('python')
subdir('fuzz')
subdir('bench')
