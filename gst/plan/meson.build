plan_sources = files(
  'request.c',
)
