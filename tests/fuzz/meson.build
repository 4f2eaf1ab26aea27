# run.sh sets up the build in which these exist.
if cc.get_id() != 'clang' or not get_option('c_args').contains('-fsanitize=fuzzer-no-link')
  subdir_done()
endif

foreach name : ['formula', 'layout', 'npy']
  executable('fuzz-' + name, name + '.c', dependencies : compute_dep, link_args : '-fsanitize=fuzzer')
endforeach
