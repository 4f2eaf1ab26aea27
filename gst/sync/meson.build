sync_sources = files(
  'bell.c',
  'counter.c',
  'frames.c',
  'inlet.c',
  'input.c',
  'pairing.c',
  'samples.c',
  'table.c',
  'timeline.c',
)
