kernel_headers = files('operators.h', 'arguments.h', 'samples.cuh', 'cells.cuh', 'reductions.h',
  'taps.cuh', 'groups.cuh', 'convolution.cuh', 'words.h', 'pairs.cuh', 'panels.cuh',
  'dots.cuh', 'tallies.cuh', 'spans.h', 'weighing.cuh', 'sections.h', 'sections.cuh', 'copies.cuh')

embedded_files = [kernel_headers]
if nvcc_works
  embedded_files += custom_target('fatbin',
    input : 'builtin.cu',
    output : 'builtin.fatbin',
    depend_files : kernel_headers + files('flat.cuh'),
    command : [python, files('fatbin.py'), nvcc.path(), '@INPUT@', '@OUTPUT@',
      get_option('cuda-archs')])
endif

embedded_source = custom_target('embedded',
  input : embedded_files,
  output : 'embedded.c',
  command : [python, files('embed.py'), '@OUTPUT@', '@INPUT@'])
