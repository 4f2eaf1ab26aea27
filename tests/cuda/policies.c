/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Every scenario under the memory policy that the device calls for, and under each forced one. */

#include "application.h"
#include "scenarios.h"

static const gchar *const forced_policies[] = { NULL, "discrete", "system", "mapped", "copy" };

static gboolean
is_policy (const gchar *name)
{
  return g_str_equal (application_memory_policy (), name);
}

static gboolean
can_run_here (void)
{
  if (is_policy ("system"))
    return application_attribute (GST_CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS);
  return is_policy ("copy") ||
      application_attribute (GST_CU_DEVICE_ATTRIBUTE_HOST_REGISTER_SUPPORTED);
}

/* The stand-in has already refused what a policy must not do. This is what it should not need. */
static void
check_calls (const Standin *standin, ScenarioId id)
{
  guint uploads = standin->calls ("cuMemcpyHtoDAsync_v2");
  guint downloads = standin->calls ("cuMemcpyDtoHAsync_v2");

  if (is_policy ("copy")) {
    fail_unless (uploads > 0 && downloads > 0);
    fail_unless_equals_int (standin->calls ("cuMemHostAlloc"), 0);
    return;
  }
  fail_unless_equals_int (downloads, 0);
  /* A frame that may be needed again is moved to the device. */
  if (id != SCENARIO_VIDEO && id != SCENARIO_HISTORY)
    fail_unless_equals_int (uploads, 0);
  fail_unless_equals_int (standin->calls ("cuMemHostAlloc") > 0, !is_policy ("system"));
  if (is_policy ("discrete") && id == SCENARIO_CHAIN)
    fail_unless (standin->calls ("cuMemAlloc_v2") > 0);
}

static void
check_scenario (ScenarioId id)
{
  const Standin *standin = standin_get ();
  Scenario *scenario = scenario_new (id);
  gboolean needs_staging = id != SCENARIO_PINNED && !is_policy ("system");
  /* Unequal cuts split some operands over two buffers, which must be joined. */
  gboolean may_stage = is_policy ("copy") || id == SCENARIO_PAGEABLE || id == SCENARIO_CHAIN;

  g_print ("%s under %s\n", scenario_names[id], application_memory_policy ());
  if (standin)
    standin->reset ();
  scenario_run (scenario);
  /* The few bytes at the end of a file may be staged under any policy. */
  if (!may_stage)
    fail_unless_equals_int (rig_stat (scenario->rig, "bytes-staged") > 100, needs_staging);
  scenario_finish (scenario);
  if (standin)
    check_calls (standin, id);
}

GST_START_TEST (test_policy)
{
  if (forced_policies[__i__])
    g_setenv ("GST_CUDAOPS_MEMORY_POLICY", forced_policies[__i__], TRUE);
  else
    g_unsetenv ("GST_CUDAOPS_MEMORY_POLICY");
  if (!can_run_here ()) {
    test_skip ("this device cannot use the policy %s", forced_policies[__i__]);
    return;
  }
  for (ScenarioId id = 0; id < SCENARIO_TWO_DEVICES; id++)
    check_scenario (id);
}
GST_END_TEST;

static Suite *
policies_suite (void)
{
  Suite *suite = suite_create ("policies");

  tcase_add_loop_test (
      test_case_new (suite, "policies"), test_policy, 0, G_N_ELEMENTS (forced_policies));
  return suite;
}

int
main (int argc, char **argv)
{
  if (!test_backend_is_cuda ())
    return 77;
  gst_check_init (&argc, &argv);
  return gst_check_run_suite (policies_suite (), "policies", __FILE__);
}
