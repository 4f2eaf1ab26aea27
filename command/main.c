/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* cudaops: a formula over files, from a shell.
 *
 *   cudaops "a + 2 * (a - blur(a, 2))" in.mp4 -o out.mp4
 */

#include <locale.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#include "messages.h"
#include "run.h"
#include "staging.h"
#include "task.h"
#include "values.h"

#define EXIT_USAGE 2
#define EXIT_INTERRUPTED (128 + SIGINT)

#define PLUGIN_FILE "libgstcudaops.so"

static gboolean
is_registered (const gchar *path)
{
  g_autoptr (GstPlugin) plugin = gst_registry_find_plugin (gst_registry_get (), "cudaops");
  g_autofree gchar *known = plugin ? realpath (gst_plugin_get_filename (plugin), NULL) : NULL;

  return g_strcmp0 (known, path) == 0;
}

/* The plugin that was built or installed with the program needs no GST_PLUGIN_PATH. Gives its
 * folder if GStreamer would not have found it. */
static gchar *
load_own_plugin (void)
{
  static const gchar *const places[] = { "../gst", RELATIVE_PLUGIN_FOLDER };
  g_autofree gchar *program = g_file_read_link ("/proc/self/exe", NULL);
  g_autofree gchar *folder = program ? g_path_get_dirname (program) : NULL;

  for (guint i = 0; folder && i < G_N_ELEMENTS (places); i++) {
    g_autofree gchar *path = g_build_filename (folder, places[i], PLUGIN_FILE, NULL);
    g_autofree gchar *real = realpath (path, NULL);
    g_autoptr (GstPlugin) plugin =
        real && !is_registered (real) ? gst_plugin_load_file (real, NULL) : NULL;

    if (real)
      return plugin ? g_path_get_dirname (real) : NULL;
  }
  return NULL;
}

static GstElementFactory *
load_element (GError **error)
{
  g_autoptr (GstElementFactory) factory = gst_element_factory_find ("cudaexpr");
  GstPluginFeature *loaded =
      factory ? gst_plugin_feature_load (GST_PLUGIN_FEATURE (factory)) : NULL;

  if (!loaded) {
    g_set_error_literal (error, GST_CORE_ERROR, GST_CORE_ERROR_MISSING_PLUGIN,
        "GStreamer does not find " PLUGIN_FILE
        ". Install gstreamer1.0-cudaops, or put its folder in GST_PLUGIN_PATH.");
  }
  return GST_ELEMENT_FACTORY (loaded);
}

static gint
print_pipeline (const CudaOpsTask *task, const gchar *plugin_folder, GError **error)
{
  const CudaOpsOptions *options = task->options;
  g_autofree gchar *location = task->output.is_sequence ? cudaops_sequence_pattern (options->output)
                                                        : g_strdup (options->output);
  g_autoptr (CudaOpsLaunch) launch = cudaops_task_describe (task, location);
  g_autofree gchar *folder = plugin_folder ? cudaops_shell_quote (plugin_folder) : NULL;
  const gboolean reports = cudaops_options_get (options, "report") != NULL;
  const gchar *line = cudaops_launch_get_line (launch, error);

  if (!line || !cudaops_launch_check (launch, error))
    return EXIT_FAILURE;
  if (folder)
    printf ("GST_PLUGIN_PATH=%s:$GST_PLUGIN_PATH ", folder);
  printf ("gst-launch-1.0 -e%s%s\n", task->output.is_stdout ? " -q" : reports ? " -m" : "", line);
  return EXIT_SUCCESS;
}

static void
keep_files (const CudaOpsTask *task, CudaOpsStaging *staging)
{
  g_autofree gchar *folder =
      task->output.kind == CUDAOPS_OUTPUT_FILE ? cudaops_staging_keep (staging) : NULL;

  if (folder)
    cudaops_warn ("What was written before the error is in %s.", folder);
}

static gboolean
deliver (const CudaOpsTask *task, CudaOpsStaging *staging, GError **error)
{
  g_autoptr (GMappedFile) file = NULL;

  if (task->output.kind != CUDAOPS_OUTPUT_VALUES)
    return cudaops_staging_commit (staging, error);
  file = cudaops_staging_take (staging, error);
  return file && cudaops_print_values (file, task->options->json, error);
}

static gint
finish (const CudaOpsTask *task, CudaOpsStaging *staging, CudaOpsRunResult result, GError **error)
{
  if (result == CUDAOPS_RUN_FAILED) {
    /* What came from a camera, a pipe or a network may not come again. */
    if (staging && task->inputs[0]->size == 0)
      keep_files (task, staging);
    return EXIT_FAILURE;
  }
  if (staging && !deliver (task, staging, error)) {
    keep_files (task, staging);
    return EXIT_FAILURE;
  }
  if (result == CUDAOPS_RUN_CUT_SHORT)
    cudaops_warn (
        "Interrupted: the result covers only the start of %s.", task->inputs[0]->options->name);
  return result == CUDAOPS_RUN_CUT_SHORT ? EXIT_INTERRUPTED : EXIT_SUCCESS;
}

static gint
compute (const CudaOpsTask *task, GError **error)
{
  const CudaOpsOutput *output = &task->output;
  g_autoptr (CudaOpsStaging) staging = NULL;
  g_autoptr (CudaOpsLaunch) launch = NULL;
  g_autoptr (GstElement) pipeline = NULL;

  /* A reader that leaves must not keep the staged files from being deleted. */
  signal (SIGPIPE, SIG_IGN);
  if (output->kind == CUDAOPS_OUTPUT_VALUES ||
      (output->kind == CUDAOPS_OUTPUT_FILE && !output->is_stdout)) {
    staging = cudaops_staging_new (task->options->output, output->is_sequence, error);
    if (!staging)
      return EXIT_FAILURE;
  }
  launch = cudaops_task_describe (task, staging ? cudaops_staging_get_location (staging) : NULL);
  pipeline = cudaops_launch_build (launch, error);
  return pipeline
      ? finish (task, staging, cudaops_run (pipeline, task->inputs[0], output, error), error)
      : EXIT_FAILURE;
}

static gint
obey (CudaOpsOptions *options, gchar **argv, GError **error)
{
  g_autofree gchar *plugin_folder = load_own_plugin ();
  g_autoptr (GstElementFactory) factory = load_element (error);
  g_auto (CudaOpsTask) task = { NULL };

  if (!factory || !cudaops_options_parse (options, factory, argv, error))
    return EXIT_FAILURE;
  if (options->n_inputs == 0)
    return EXIT_SUCCESS;
  cudaops_set_quiet (options->quiet);
  if (!cudaops_task_init (&task, options, error))
    return EXIT_FAILURE;
  return options->print_pipeline ? print_pipeline (&task, plugin_folder, error)
                                 : compute (&task, error);
}

int
main (int argc, char **argv)
{
  g_auto (CudaOpsOptions) options = { .n_inputs = 0 };
  g_autoptr (GError) error = NULL;
  gint status;

  setlocale (LC_CTYPE, "");
  g_set_prgname ("cudaops");
  gst_init (NULL, NULL);
  status = obey (&options, argv, &error);
  if (!error && (fflush (stdout) != 0 || ferror (stdout)))
    error = cudaops_stdout_error ();
  if (!error)
    return status;

  if (!g_error_matches (error, G_FILE_ERROR, G_FILE_ERROR_PIPE))
    cudaops_print_error (&options, error);
  return error->domain == G_OPTION_ERROR ? EXIT_USAGE : EXIT_FAILURE;
}
