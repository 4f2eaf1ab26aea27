# None of these changes a result. Without them gcc leaves sqrt() and every choice scalar.
routine_args = ['-fno-math-errno', '-fno-trapping-math']
# Vectorising takes minutes under a sanitizer. A distribution's plain build still gets it.
if get_option('b_sanitize') == 'none'
  routine_args += '-O3'
endif

instruction_sets = {'baseline' : []}
if host_machine.cpu_family() == 'x86_64'
  instruction_sets += {'avx2' : ['-mavx2', '-mf16c', '-mfma']}
  instruction_sets += {'avx512' : ['-mf16c', '-mfma', '-mavx512bw', '-mavx512dq', '-mavx512vl',
    '-mavx512vbmi']}
endif

routine_libs = []
foreach isa, isa_args : instruction_sets
  foreach bits : isa == 'avx512' ? ['32'] : ['32', '64']
    name = 'routines_@0@_@1@'.format(isa, bits)
    routine_libs += static_library(name, 'routines.c', 'fir.c',
      c_args : routine_args + isa_args + ['-DBITS=' + bits, '-DROUTINES=gst_cuda_ops_' + name,
        '-DFIR=gst_cuda_ops_fir_@0@_@1@'.format(isa, bits),
        '-DMOVERS=gst_cuda_ops_routines_@0@_movers'.format(isa)],
      dependencies : formula_dep,
      gnu_symbol_visibility : 'hidden',
      pic : true)
  endforeach
  foreach table, source : {'words' : 'word-routines.c', 'bytes' : 'chain-routines.c',
      'movers' : 'movers.c'}
    name = 'routines_@0@_@1@'.format(isa, table)
    routine_libs += static_library(name, source,
      c_args : routine_args + isa_args + ['-DROUTINES=gst_cuda_ops_' + name],
      dependencies : formula_dep,
      gnu_symbol_visibility : 'hidden',
      pic : true)
  endforeach
endforeach

cpu_sources = files('backend.c', 'cells.c', 'chains.c', 'convolution.c', 'edges.c',
  'evaluator.c', 'families.c', 'groups.c', 'interpreter.c', 'networks.c', 'pairs.c',
  'prefetcher.c', 'program.c', 'registers.c', 'repeats.c', 'resampler.c', 'running-sums.c',
  'sections.c', 'strips.c', 'totals.c', 'warps.c', 'widths.c')
