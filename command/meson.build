# From the program's folder to the plugin's, so that an installed tree can be moved.
relative_plugin_folder = run_command(python, '-c',
  'import os, sys; print(os.path.relpath(*sys.argv[1:]))',
  get_option('prefix') / get_option('libdir') / 'gstreamer-1.0',
  get_option('prefix') / get_option('bindir'), check : true).stdout().strip()

command = executable('cudaops',
  'cut.c',
  'main.c',
  'messages.c',
  'number.c',
  'options.c',
  'output.c',
  'progress.c',
  'report.c',
  'run.c',
  'staging.c',
  'task.c',
  'values.c',
  'writers.c',
  c_args : plugin_args + ['-DRELATIVE_PLUGIN_FOLDER="@0@"'.format(relative_plugin_folder)],
  dependencies : files_dep,
  install : true)
install_man('cudaops.1')
