/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How the elements share the driver with the rest of a process, as only the stand-in can show. */

#include "device.h"

#define MIB ((gsize) 1 << 20)

GST_START_TEST (test_a_graph_is_captured_meanwhile)
{
  const Standin *standin = standin_get ();
  Scenario *scenario = scenario_new (__i__);
  int mode = 0;
  GstCudaOpsStream stream;

  application_open (0);
  CU (cuStreamCreate (&stream, GST_CU_STREAM_NON_BLOCKING));
  standin->capture (stream, NULL);
  scenario_run (scenario);
  scenario_finish (scenario);
  standin->capture (NULL, NULL);
  fail_unless_equals_int (standin->misuses (), 0);

  CU (cuThreadExchangeStreamCaptureMode (&mode));
  fail_unless_equals_int (mode, 0);
  CU (cuStreamDestroy_v2 (stream));
  application_close (0);
}
GST_END_TEST;

GST_START_TEST (test_pinned_memory_runs_out)
{
  const Standin *standin = standin_get ();
  Scenario *scenario = scenario_new (__i__ / 2);

  standin->limit_pinned (__i__ % 2 ? 150000 : 0);
  scenario_run (scenario);
  scenario_finish (scenario);
  standin->reset ();
}
GST_END_TEST;

static guint
count_allocations (void)
{
  return standin_get ()->calls ("cuMemHostAlloc") + standin_get ()->calls ("cuMemAlloc_v2");
}

/* One pair is in flight at a time: two inputs and a result, and a shadow of that on the host. */
GST_START_TEST (test_varying_sizes_reuse_memory)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (16);
  Rig *rig = adder_new (__i__ ? "output-memory=device" : "");
  guint before = count_allocations ();
  const gfloat zero = 0;

  for (guint i = 0; i < 40; i++) {
    gsize size = 4 * (gsize) g_rand_int_range (random, MIB / 4, 2 * MIB);
    g_autoptr (GstBuffer) result =
        adder_double (rig, gst_buffer_new_wrapped (g_malloc0 (size), size));

    fail_unless_equals_uint64 (gst_buffer_get_size (result), size);
    /* A result on the device arrives before its job is done, and reading it waits for that. */
    fail_unless_equals_int (gst_buffer_memcmp (result, size - sizeof zero, &zero, sizeof zero), 0);
  }
  guint made = count_allocations () - before;
  fail_unless (made <= 24, "%u blocks", made);
  rig_finish (rig);
}
GST_END_TEST;

void
add_resource_tests (Suite *suite)
{
  TCase *test_case = test_case_new (suite, "resources");

  tcase_add_loop_test (test_case, test_a_graph_is_captured_meanwhile, 0, SCENARIO_TWO_DEVICES);
  tcase_add_loop_test (test_case, test_pinned_memory_runs_out, 0, 2 * SCENARIO_TWO_DEVICES);
  /* It moves much data, and the allocator is the same on every board. */
  if (g_str_equal (application_memory_policy (), "discrete"))
    tcase_add_loop_test (test_case, test_varying_sizes_reuse_memory, 0, 2);
}
