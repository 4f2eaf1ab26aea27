/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Kernels that one process compiles serve the next. Each case is a process, and finds the cache
 * folder as the one before has left it. */

#include <glib/gstdio.h>
#include <unistd.h>

#include "tests/support/frames.h"

static gchar *root;

static gdouble
scaled (const Point *p)
{
  return p->a * 2 + 1;
}

static gboolean
has_loaded_nvrtc (void)
{
  g_autofree gchar *maps = NULL;

  fail_unless (g_file_get_contents ("/proc/self/maps", &maps, NULL, NULL));
  return strstr (maps, "libnvrtc") != NULL;
}

static void
run (const gchar *format, guint compiles)
{
  const gboolean had_nvrtc = has_loaded_nvrtc ();
  Rig *rig = trial_start (&(Trial){
      "cudaexpr expr=\"a * 2 + 1\"", { format }, .formula = scaled, .width = 64, .n_frames = 1 });

  fail_unless_equals_uint64 (rig_stat (rig, "compiles"), compiles);
  /* An NVRTC that only the linker's cache knows is always loaded. The stand-in is on the path. */
  if (g_getenv ("CUDAOPS_STANDIN"))
    fail_unless_equals_int (has_loaded_nvrtc (), had_nvrtc || compiles > 0);
  rig_finish (rig);
}

GST_START_TEST (test_the_first_process_compiles)
{
  run ("GRAY8", 1);
}
GST_END_TEST;

GST_START_TEST (test_the_next_does_not_load_nvrtc)
{
  run ("GRAY8", 0);
}
GST_END_TEST;

GST_START_TEST (test_another_format_is_another_kernel)
{
  run ("GRAY8", 0);
  run ("GRAY16_LE", 1);
}
GST_END_TEST;

GST_START_TEST (test_size_0_turns_the_cache_off)
{
  g_setenv ("GST_CUDAOPS_CACHE_SIZE", "0", TRUE);
  run ("GRAY8", 1);
}
GST_END_TEST;

GST_START_TEST (test_damage_costs_a_compile)
{
  g_autofree gchar *folder = g_build_filename (root, "gst-cudaops", NULL);
  g_autoptr (GDir) dir = g_dir_open (folder, 0, NULL);
  const gchar *name;

  fail_unless (dir != NULL);
  while ((name = g_dir_read_name (dir))) {
    g_autofree gchar *path = g_build_filename (folder, name, NULL);

    fail_unless (truncate (path, 40) == 0);
  }
  run ("GRAY8", 1);
}
GST_END_TEST;

GST_START_TEST (test_another_gpu_has_kernels_of_its_own)
{
  g_setenv ("CUDAOPS_STANDIN", "orin", TRUE);
  run ("GRAY8", 1);
}
GST_END_TEST;

/* The file is no library, so the error shows that nothing came from the cache. */
GST_START_TEST (test_another_nvrtc_has_kernels_of_its_own)
{
  g_autofree gchar *path = g_build_filename (root, "libnvrtc.so", NULL);
  g_autoptr (Picture) picture = picture_new ("GRAY8", 64, 5);
  Rig *rig;

  fail_unless (g_file_set_contents (path, "", 0, NULL));
  g_setenv ("GST_CUDAOPS_NVRTC", path, TRUE);
  rig = rig_new_playing ("cudaexpr expr=\"a * 2 + 1\"", 1);
  feed_start_pictures (rig->feeds[0], picture, "25/1");
  feed_picture (rig->feeds[0], picture, 0, PACKING_DEFAULT);
  rig_expect_error (rig, path, "cannot be loaded");
  rig_finish (rig);
}
GST_END_TEST;

int
main (int argc, char **argv)
{
  Suite *suite;
  TCase *test_case;
  int failures;

  if (!test_backend_is_cuda ())
    return 77;
  root = g_dir_make_tmp ("cudaops-XXXXXX", NULL);
  g_setenv ("XDG_CACHE_HOME", root, TRUE);
  g_setenv ("GST_CUDAOPS_CACHE_SIZE", "1", TRUE);
  g_setenv ("CK_FORK", "yes", TRUE);
  gst_check_init (&argc, &argv);

  suite = suite_create ("kernel-cache");
  test_case = test_case_new (suite, "kernel-cache");
  tcase_add_test (test_case, test_the_first_process_compiles);
  tcase_add_test (test_case, test_the_next_does_not_load_nvrtc);
  tcase_add_test (test_case, test_another_format_is_another_kernel);
  tcase_add_test (test_case, test_size_0_turns_the_cache_off);
  tcase_add_test (test_case, test_damage_costs_a_compile);
  tcase_add_test (test_case, test_the_next_does_not_load_nvrtc);
  tcase_add_test (test_case, test_another_nvrtc_has_kernels_of_its_own);
  if (g_getenv ("CUDAOPS_STANDIN"))
    tcase_add_test (test_case, test_another_gpu_has_kernels_of_its_own);
  failures = gst_check_run_suite (suite, "kernel-cache", __FILE__);
  temp_folder_remove (root);
  g_free (root);
  return failures;
}
