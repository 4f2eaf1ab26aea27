/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The parts of test-device. */

#pragma once

#include "application.h"
#include "gst/memory/cudaops.h"
#include "scenarios.h"

/* Large enough for every path to treat it as a buffer of its own. */
#define N_SAMPLES 20000
#define N_BYTES (N_SAMPLES * sizeof (gfloat))

#define assert_samples(expected, data, size) \
  G_STMT_START \
  { \
    g_autofree gchar *difference_ = samples_compare (expected, data, size); \
    fail_if (difference_ != NULL, "%s", difference_); \
  } \
  G_STMT_END

/* Plays a cudaadd with @properties. Both its feeds are started, as raw streams. */
Rig *adder_new (const gchar *properties);
/* Takes @buffer, and adds it to itself. Returns the result, of which the rig keeps no reference. */
GstBuffer *adder_double (Rig *rig, GstBuffer *buffer);
/* A cudaadd that has doubled @samples in one launch, into N_PARTS device buffers. */
#define N_PARTS 20
Rig *adder_new_with_batch (const Samples *samples);
/* Maps @buffer, and compares it with @factor times @samples. */
void assert_multiple (GstBuffer *buffer, const Samples *samples, gdouble factor);

void add_dlpack_tests (Suite *suite);
void add_library_tests (Suite *suite);
void add_resource_tests (Suite *suite);
