format_sources = files(
  'caps.c',
  'formats.c',
  'layout-caps.c',
  'layout.c',
  'output-caps.c',
)
