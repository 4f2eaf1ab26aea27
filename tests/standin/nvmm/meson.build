# In a folder of its own, so that a test has this library, NVIDIA's, or none.
standin_libraries += shared_library('nvbufsurface', 'nvbufsurface.c',
  version : '1.0.0',
  link_with : standin_cuda,
  link_args : '-Wl,-z,nodelete',
  dependencies : [standin_dep, gmodule_dep],
  gnu_symbol_visibility : 'hidden')

# Follows a test's environment.
standin_nvmm_env = ['LD_LIBRARY_PATH=' + meson.current_build_dir() + ':' + standin_path]
standin_nvmm_nvcodec_env = [standin_nvmm_env[0] + ':' + meson.current_build_dir() / '../nvcuvid']
