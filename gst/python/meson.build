python_sources = files(
  'arguments.c',
  'call.c',
  'evaluate.c',
  'interpreter.c',
  'jobs.c',
  'operands.c',
  'prepared.c',
  'read.c',
  'tensors.c',
)
