# The language of docs/formulas.md, written again from that page, with random formulas and inputs.
reference_dep = declare_dependency(dependencies : harness_dep,
  link_with : static_library('reference',
    'colour.c',
    'functions.c',
    'generator.c',
    'playback.c',
    'reference.c',
    'scene.c',
    'tree.c',
    dependencies : harness_dep))
