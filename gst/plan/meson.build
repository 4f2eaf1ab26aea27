plan_sources = files(
  'channels.c',
  'colour.c',
  'emitter.c',
  'flat.c',
  'lowering.c',
  'plan.c',
  'range.c',
  'request.c',
  'result.c',
  'sampler.c',
  'stage.c',
  'surface.c',
)
