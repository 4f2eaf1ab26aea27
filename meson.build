project('gst-cudaops', 'c',
  version : '2.0.0',
  license : 'LGPL-2.1-or-later',
  meson_version : '>= 0.53',
  default_options : ['c_std=gnu11', 'cpp_std=c++14', 'warning_level=2', 'buildtype=debugoptimized'])

cc = meson.get_compiler('c')
fs = import('fs')
python = import('python').find_installation()

gst_version = '>= 1.14'
glib_dep = dependency('glib-2.0', version : '>= 2.56')
gmodule_dep = dependency('gmodule-no-export-2.0')
gst_dep = dependency('gstreamer-1.0', version : gst_version)
gst_base_dep = dependency('gstreamer-base-1.0', version : gst_version)
gst_audio_dep = dependency('gstreamer-audio-1.0', version : gst_version)
gst_video_dep = dependency('gstreamer-video-1.0', version : gst_version)
gst_app_dep = dependency('gstreamer-app-1.0', version : gst_version, required : false)
gst_cuda_dep = dependency('gstreamer-cuda-1.0', version : '>= 1.24',
  required : get_option('gst-cuda'))
dl_dep = cc.find_library('dl', required : false)
m_dep = cc.find_library('m', required : false)

nvcc = find_program('nvcc', '/usr/local/cuda/bin/nvcc', required : get_option('builtin-kernels'))
toolkit_folders = (nvcc.found() ? [fs.parent(nvcc.path()) / '..'] : []) + ['/usr/local/cuda']

# nvcc refuses a C compiler that is newer than itself. NVRTC needs none.
nvcc_works = false
if nvcc.found()
  nvcc_trial = run_command(nvcc, '--ptx', '--std=c++11', '-x', 'cu', '/dev/null',
    '-o', meson.current_build_dir() / 'nvcc-trial.ptx', check : false)
  nvcc_works = nvcc_trial.returncode() == 0
  nvcc_complaint = 'nvcc cannot compile with the C compiler of this system:\n' + nvcc_trial.stderr()
  if not nvcc_works and get_option('builtin-kernels').enabled()
    error(nvcc_complaint)
  elif not nvcc_works
    warning(nvcc_complaint + 'Going on without built-in kernels: ' +
      'NVRTC will compile all kernels at run time. See docs/troubleshooting.md.')
  endif
endif

# Results must have the same bits everywhere, so nothing may be fused into a multiply-add.
add_project_arguments('-D_GNU_SOURCE', '-ffp-contract=off', '-Wno-unused-parameter',
  '-Wno-missing-field-initializers', '-Wno-main', '-Wshadow', '-Wmissing-prototypes',
  language : 'c')

# On x86, gcc copies and clears a structure with string instructions, which are slow to start. They
# took a quarter of the plugin's time for a small buffer, which also makes some 150 calls of libraries.
add_project_arguments(cc.get_supported_arguments('-mstringop-strategy=libcall', '-fno-plt'),
  language : 'c')

# Before 2.68, gcc 11 and later warn of this in GLib's own G_DEFINE_TYPE.
if glib_dep.version().version_compare('< 2.68')
  add_project_arguments('-Wno-incompatible-pointer-types', language : 'c')
endif

# Sources include each other by their path from here.
top_inc = include_directories('.')

subdir('kernels')
subdir('gst')

# Built here rather than in gst/, where GST_PLUGIN_PATH would have it scanned as a plugin.
cudaops_lib = shared_library('gstcudaops-1.0', 'gst/memory/cudaops.c',
  dependencies : gst_dep,
  gnu_symbol_visibility : 'hidden',
  soversion : 0,
  install : true)
cudaops_dep = declare_dependency(link_with : cudaops_lib,
  include_directories : top_inc,
  dependencies : gst_dep)
install_headers('gst/memory/cudaops.h', subdir : 'gstreamer-1.0/gst/cudaops')
import('pkgconfig').generate(cudaops_lib,
  name : 'gstreamer-cudaops-1.0',
  filebase : 'gstreamer-cudaops-1.0',
  description : 'Device memory buffers for applications that use the cudaops plugin',
  requires : 'gstreamer-1.0',
  subdirs : 'gstreamer-1.0')

subdir('command')
subdir('examples')
if not get_option('tests').disabled()
  subdir('tests')
endif
