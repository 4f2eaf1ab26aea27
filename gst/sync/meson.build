sync_sources = files(
  'bell.c',
  'frames.c',
  'inlet.c',
  'input.c',
  'pairing.c',
  'samples.c',
  'timeline.c',
)
