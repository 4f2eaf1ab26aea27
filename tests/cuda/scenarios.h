/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Short pipelines, one for each way that data reaches the GPU, with their right results. */

#pragma once

#include "tests/support/rig.h"

typedef enum {
  SCENARIO_PAGEABLE, /* raw buffers of the test's own, large and small */
  SCENARIO_PINNED, /* sources that take the allocator on offer */
  SCENARIO_CHAIN, /* two elements, "first" and "op" */
  SCENARIO_VIDEO, /* frames with padded rows */
  SCENARIO_HISTORY, /* cudaexpr with a still, prev() and last */
  SCENARIO_TWO_DEVICES, /* the chain, from device 1 to device 0 */
  N_SCENARIOS
} ScenarioId;

extern const gchar *const scenario_names[N_SCENARIOS];

typedef struct {
  ScenarioId id;
  Rig *rig;
  Samples *inputs[3];
  Samples *expected;
} Scenario;

/* The pipeline is in NULL. Play it, and then feed it. */
Scenario *scenario_new (ScenarioId id);
void scenario_feed (Scenario *self);
/* Plays, feeds, and checks the result. */
void scenario_run (Scenario *self);
/* As rig_finish(). */
void scenario_finish (Scenario *self);
