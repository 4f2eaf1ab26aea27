subdir('formula')
subdir('format')
subdir('plan')
subdir('memory')
subdir('backend/cpu')
subdir('sync')
subdir('elements')

plugin_args = [
  '-DPACKAGE="@0@"'.format(meson.project_name()),
  '-DVERSION="@0@"'.format(meson.project_version()),
]
plugin_deps = [gst_dep, gst_base_dep, gst_audio_dep, gst_video_dep, gmodule_dep, evaluator_dep]

# Two optional parts need headers of the CUDA Toolkit. Nothing links against it.
toolkit_args = []
foreach folder : toolkit_folders
  if fs.exists(folder / 'include' / 'cuda.h')
    toolkit_args = ['-isystem', folder / 'include']
    break
  endif
endforeach
plugin_args += toolkit_args

if nvcc.found()
  plugin_args += '-DHAVE_BUILTIN_KERNELS'
endif
if nvcc.found() and cc.has_header('nvtx3/nvToolsExt.h', args : toolkit_args)
  plugin_args += '-DHAVE_NVTX'
  plugin_deps += cc.find_library('dl', required : false)
endif

interop_source = 'memory/interop-none.c'
if gst_cuda_dep.found() and cc.has_header_symbol('gst/cuda/gstcuda.h', 'gst_cuda_context_new_wrapped',
    args : toolkit_args + ['-DGST_USE_UNSTABLE_API'], dependencies : gst_cuda_dep,
    required : get_option('gst-cuda'))
  interop_source = 'memory/interop.c'
  plugin_deps += gst_cuda_dep
endif

# The benchmark also launches kernels without the rest.
launcher_lib = static_library('launcher',
  'backend/cuda/compiler.c',
  'backend/cuda/launcher.c',
  'backend/cuda/source.c',
  'driver/device.c',
  'driver/driver.c',
  'driver/fence.c',
  'driver/nvrtc.c',
  'driver/trace.c',
  embedded_source,
  c_args : plugin_args,
  dependencies : plugin_deps,
  gnu_symbol_visibility : 'hidden',
  pic : true)

plugin = shared_module('gstcudaops',
  'backend/backend.c',
  'backend/cpu/backend.c',
  'backend/cuda/backend.c',
  'backend/cuda/transfer.c',
  'plugin.c',
  'backend/passes.c',
  interop_source,
  memory_sources,
  format_sources,
  plan_sources,
  sync_sources,
  elements_sources,
  c_args : plugin_args,
  link_with : launcher_lib,
  dependencies : plugin_deps,
  gnu_symbol_visibility : 'hidden',
  install : true,
  install_dir : get_option('libdir') / 'gstreamer-1.0')
