files_sources = files(
  'chain.c',
  'edit-lists.c',
  'input.c',
  'launch.c',
  'packages.c',
  'peek.c',
  'probe.c',
  'quirks.c',
  'suffix.c',
)
