/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The application that tests of the library play: it has a stream and device memory of its own. */

#pragma once

#include "device.h"

typedef struct {
  GstCudaOpsStream stream;
  Samples *samples;
  GstCudaOpsAddress source; /* holds @samples */
  GstCudaOpsAddress scratch;
} App;

/* Valid between these two. */
extern App app;
void app_set_up (void);
void app_tear_down (void);

/* A copy that happens late, as everything does on the stand-in, so that a missing wait shows. */
void copy_late (GstCudaOpsAddress to, GstCudaOpsAddress from, GstCudaOpsStream on);

/* Downloads on the application's stream, and compares with @factor times its samples. */
void assert_device_multiple (GstCudaOpsAddress address, gdouble factor);

/* A call has given NULL and an @error with @word, which this clears. */
void assert_failed (gconstpointer result, GError **error, const gchar *word);
