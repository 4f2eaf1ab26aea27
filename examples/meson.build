# Name -> program, for tests/element/examples.
examples = {
  'camera' : executable('camera', 'camera.c', dependencies : [gst_dep, m_dep]),
  'motion-alarm' : executable('motion-alarm', 'motion-alarm.c', dependencies : gst_dep),
}
if not gst_app_dep.found()
  subdir_done()
endif
examples += {'vector-add' : executable('vector-add', 'vector-add.c', dependencies : gst_app_dep)}

if not nvcc_works or meson.is_cross_build()
  subdir_done()
endif
cudart_dep = cc.find_library('cudart_static', required : false,
  dirs : [toolkit_folders[0] / 'lib64', toolkit_folders[-1] / 'lib64'])
if not cudart_dep.found()
  subdir_done()
endif

# nvcc only compiles, and Meson links. include/ shows the header under its installed name.
nvcc_includes = []
gst_includedir = gst_dep.get_variable(pkgconfig : 'includedir')
foreach folder : [
  meson.current_source_dir() / 'include',
  gst_includedir,
  gst_includedir / 'gstreamer-1.0',
  glib_dep.get_variable(pkgconfig : 'includedir') / 'glib-2.0',
  glib_dep.get_variable(pkgconfig : 'libdir') / 'glib-2.0' / 'include',
]
  # The compiler's own folder must keep its place in the search.
  if folder != '/usr/include'
    nvcc_includes += ['-isystem', folder]
  endif
endforeach
cuda_interop_object = custom_target('cuda-interop-object',
  input : 'cuda-interop.cu',
  output : 'cuda-interop.o',
  depend_files : '../gst/memory/cudaops.h',
  command : [nvcc, '-std=c++14', '-O2', '-Xcompiler', '-fPIC,-Wall', nvcc_includes,
    '-c', '@INPUT@', '-o', '@OUTPUT@'])
examples += {'cuda-interop' : executable('cuda-interop', cuda_interop_object,
  link_args : ['-lstdc++', '-ldl', '-lrt'],
  dependencies : [cudaops_dep, gst_app_dep, cudart_dep, dependency('threads')])}
