/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Fails each call of the driver and of NVRTC in turn. A survey first counts the calls that every
 * scenario makes. Each case is a process, so that nothing is cached, and the stand-in's verdict at
 * its exit covers leaks.
 *
 * CUDAOPS_TEST_FAULTS is how many calls of one function are failed, evenly spread, for each
 * scenario and error. A large number fails them all. */

#include <sys/mman.h>

#include "scenarios.h"
#include "tests/standin/standin.h"

#define NVRTC_ERROR_OUT_OF_MEMORY 1

#define NAME(symbol, parameters) #symbol,
static const gchar *const functions[] = { GST_CUDA_OPS_DRIVER_FUNCTIONS (NAME)
      GST_CUDA_OPS_NVRTC_FUNCTIONS (NAME) GST_CUDA_OPS_NVRTC_OPTIONAL_FUNCTIONS (NAME) };

typedef struct {
  ScenarioId scenario;
  const gchar *function;
  guint nth;
  int result;
} Fault;

static const Standin *standin;
static guint (*counts)[G_N_ELEMENTS (functions)]; /* for each scenario; shared with the children */
static GArray *faults;

static guint
count_scenarios (void)
{
  return g_str_equal (g_getenv ("CUDAOPS_STANDIN"), "discrete") ? N_SCENARIOS
                                                                : SCENARIO_TWO_DEVICES;
}

GST_START_TEST (test_survey)
{
  Scenario *scenario = scenario_new (__i__);

  scenario_run (scenario);
  scenario_finish (scenario);
  fail_unless (standin->calls ("cuLaunchKernel") > 0);
  for (guint i = 0; i < G_N_ELEMENTS (functions); i++)
    counts[__i__][i] = standin->calls (functions[i]);
}
GST_END_TEST;

/* The result is whole and right, or a right beginning and an error that has @word. */
static void
check_outcome (Scenario *scenario, const gchar *word, guint n_elements_struck)
{
  Rig *rig = scenario->rig;
  Samples beginning = *scenario->expected;
  guint n_errors = 0;

  if (gst_element_set_state (rig->pipeline, GST_STATE_PLAYING) != GST_STATE_CHANGE_FAILURE) {
    scenario_feed (scenario);
    rig_wait_eos (rig);
  }

  g_autoptr (GBytes) output = rig_output (rig);
  beginning.n = MIN (beginning.n, g_bytes_get_size (output) / sample_types[beginning.type].size);
  rig_assert_output (rig, &beginning);
  if (beginning.n < scenario->expected->n) {
    rig_expect_error (rig, word);
    n_errors++;
    /* An element behind the one that failed says that its other input had data left. */
    if (scenario->id == SCENARIO_CHAIN || scenario->id == SCENARIO_TWO_DEVICES)
      rig_accept_messages (rig, GST_MESSAGE_WARNING);
  }
  rig_set_state (rig, GST_STATE_NULL);
  n_errors += rig_accept_messages (rig, GST_MESSAGE_ERROR);
  fail_unless (n_errors <= n_elements_struck, "%u errors", n_errors);
}

static guint
count_elements (ScenarioId id)
{
  return id == SCENARIO_CHAIN || id == SCENARIO_TWO_DEVICES ? 2 : 1;
}

GST_START_TEST (test_fault)
{
  const Fault *fault = &g_array_index (faults, Fault, __i__);
  gboolean sticky = fault->result == STANDIN_CUDA_ERROR_ILLEGAL_ADDRESS;
  Scenario *scenario = scenario_new (fault->scenario);

  g_print ("%d: %s, call %u of %s gives %d\n", __i__, scenario_names[fault->scenario], fault->nth,
      fault->function, fault->result);
  standin->inject (fault->function, fault->nth, fault->result);
  check_outcome (scenario, g_str_has_prefix (fault->function, "nvrtc") ? "NVRTC" : "CUDA",
      sticky ? count_elements (fault->scenario) : 1);
  scenario_finish (scenario);

  /* How often a later call is made depends on the threads' timing. */
  fail_unless (standin->failed () || standin->calls (fault->function) < fault->nth);
}
GST_END_TEST;

/* Unlike one failed call, this stays: freeing and trying again does not help. */
GST_START_TEST (test_memory_runs_out)
{
  static const gsize limits[] = { 0, 100000, 300000 };
  Scenario *scenario = scenario_new (__i__ / G_N_ELEMENTS (limits));

  standin->limit_memory (limits[__i__ % G_N_ELEMENTS (limits)]);
  check_outcome (scenario, "memory", count_elements (scenario->id));
  scenario_finish (scenario);
}
GST_END_TEST;

static void
add_faults (Fault fault, guint n_calls)
{
  guint n = MIN (n_calls, test_setting ("CUDAOPS_TEST_FAULTS", 2));

  for (guint i = 0; i < n; i++) {
    fault.nth = 1 + i * n_calls / n;
    g_array_append_val (faults, fault);
  }
}

static void
plan_faults (ScenarioId scenario, const gchar *function, guint n_calls)
{
  /* A later push that fails is the failure of the call that it guards, except that nothing can be
   * released without it. */
  if (g_str_equal (function, "cuCtxPushCurrent_v2"))
    n_calls = 1;

  if (g_str_has_prefix (function, "nvrtc")) {
    add_faults ((Fault){ scenario, function, 0, NVRTC_ERROR_OUT_OF_MEMORY }, n_calls);
  } else {
    add_faults ((Fault){ scenario, function, 0, GST_CUDA_ERROR_OUT_OF_MEMORY }, n_calls);
    add_faults ((Fault){ scenario, function, 0, STANDIN_CUDA_ERROR_ILLEGAL_ADDRESS }, n_calls);
  }
}

int
main (int argc, char **argv)
{
  Suite *suite;
  TCase *test_case;

  if (!(standin = standin_get ()))
    return 77;
  g_setenv ("CK_FORK", "yes", TRUE);
  gst_check_init (&argc, &argv);
  gst_object_unref (gst_plugin_load_by_name ("cudaops"));
  gst_object_unref (gst_plugin_load_by_name ("coreelements"));

  counts = mmap (NULL, N_SCENARIOS * sizeof *counts, PROT_READ | PROT_WRITE,
      MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  suite = suite_create ("survey");
  tcase_add_loop_test (test_case_new (suite, "survey"), test_survey, 0, count_scenarios ());
  if (gst_check_run_suite (suite, "survey", __FILE__) != 0)
    return 1;

  faults = g_array_new (FALSE, FALSE, sizeof (Fault));
  for (ScenarioId scenario = 0; scenario < count_scenarios (); scenario++) {
    for (guint i = 0; i < G_N_ELEMENTS (functions); i++)
      plan_faults (scenario, functions[i], counts[scenario][i]);
  }
  suite = suite_create ("faults");
  test_case = test_case_new (suite, "faults");
  tcase_add_loop_test (test_case, test_fault, 0, faults->len);
  tcase_add_loop_test (test_case, test_memory_runs_out, 0, 3 * count_scenarios ());
  return gst_check_run_suite (suite, "faults", __FILE__) != 0;
}
