subdir('formula')
subdir('format')
subdir('plan')
subdir('memory')
subdir('backend/cpu')
subdir('sync')
subdir('elements')
subdir('files')
subdir('python')

plugin_args = [
  '-DPACKAGE="@0@"'.format(meson.project_name()),
  '-DVERSION="@0@"'.format(meson.project_version()),
]
plugin_deps = [gst_dep, gst_base_dep, gst_audio_dep, gst_video_dep, gmodule_dep, formula_dep,
  workers_dep, dl_dep]

# Two optional parts need headers of the CUDA Toolkit. Nothing links against it.
toolkit_args = []
foreach folder : toolkit_folders
  if fs.exists(folder / 'include' / 'cuda.h')
    toolkit_args = ['-isystem', folder / 'include']
    break
  endif
endforeach
plugin_args += toolkit_args

if nvcc_works
  plugin_args += '-DHAVE_BUILTIN_KERNELS'
endif
if nvcc.found() and cc.has_header('nvtx3/nvToolsExt.h', args : toolkit_args)
  plugin_args += '-DHAVE_NVTX'
endif

interop_source = 'memory/interop-none.c'
if gst_cuda_dep.found() and cc.has_header_symbol('gst/cuda/gstcuda.h', 'gst_cuda_context_new_wrapped',
    args : toolkit_args + ['-DGST_USE_UNSTABLE_API'], dependencies : gst_cuda_dep,
    required : get_option('gst-cuda'))
  interop_source = 'memory/interop.c'
  plugin_deps += gst_cuda_dep
endif

# All that computes. Tests and the benchmark use it without the elements.
compute_lib = static_library('compute',
  'backend/accumulator.c',
  'backend/backend.c',
  'backend/cuda/backend.c',
  'backend/cuda/builtin.c',
  'backend/cuda/compiled.c',
  'backend/cuda/compiler.c',
  'backend/cuda/convolution.c',
  'backend/cuda/copier.c',
  'backend/cuda/cost.c',
  'backend/cuda/disk-cache.c',
  'backend/cuda/dots.c',
  'backend/cuda/fusion.c',
  'backend/cuda/kernel.c',
  'backend/cuda/launch.c',
  'backend/cuda/launch-group.c',
  'backend/cuda/luts.c',
  'backend/cuda/pairs.c',
  'backend/cuda/recurrence.c',
  'backend/cuda/rounds.c',
  'backend/cuda/scratch.c',
  'backend/cuda/sequence.c',
  'backend/cuda/shared-places.c',
  'backend/cuda/source.c',
  'backend/cuda/source-chunks.c',
  'backend/cuda/source-gathers.c',
  'backend/cuda/source-dots.c',
  'backend/cuda/source-luts.c',
  'backend/cuda/source-pairs.c',
  'backend/cuda/source-pieces.c',
  'backend/cuda/source-reads.c',
  'backend/cuda/source-reductions.c',
  'backend/cuda/source-sections.c',
  'backend/cuda/source-steps.c',
  'backend/cuda/source-taps.c',
  'backend/cuda/taps.c',
  'backend/cuda/transfer.c',
  'backend/cuda/vectorisation.c',
  'backend/delay-lines.c',
  'backend/job.c',
  'backend/meter.c',
  'backend/readout.c',
  'backend/sections.c',
  'backend/slices.c',
  'backend/stills.c',
  'driver/device.c',
  'driver/driver.c',
  'driver/fence.c',
  'driver/library-file.c',
  'driver/nvrtc.c',
  'driver/trace.c',
  cpu_sources,
  embedded_source,
  format_sources,
  interop_source,
  memory_sources,
  plan_sources,
  c_args : plugin_args,
  link_with : routine_libs,
  dependencies : plugin_deps,
  gnu_symbol_visibility : 'hidden',
  pic : true)
compute_dep = declare_dependency(link_with : compute_lib, dependencies : plugin_deps)

sync_lib = static_library('sync', sync_sources,
  c_args : plugin_args,
  dependencies : compute_dep,
  gnu_symbol_visibility : 'hidden',
  pic : true)
sync_dep = declare_dependency(link_with : sync_lib, dependencies : compute_dep)

files_lib = static_library('files', files_sources,
  dependencies : compute_dep,
  gnu_symbol_visibility : 'hidden',
  pic : true)
files_dep = declare_dependency(link_with : files_lib, dependencies : compute_dep)

plugin = shared_module('gstcudaops',
  'plugin.c',
  elements_sources,
  python_sources,
  c_args : plugin_args,
  dependencies : [sync_dep, files_dep],
  gnu_symbol_visibility : 'hidden',
  install : true,
  install_dir : get_option('libdir') / 'gstreamer-1.0')
