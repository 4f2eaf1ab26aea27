/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The properties that change while the element plays: it lets a GstController set them, and takes
 * back those that cannot run. It belongs to the output thread. */

#pragma once

#include "control.h"
#include "program.h"

G_BEGIN_DECLS

/* The rest starts as zeros. */
typedef struct {
  GstElement *element;
  GstCudaOpsControl *control;

  gboolean has_had_time; /* so that a GstController can go by it */
  guint refused_controlled; /* a bit for each of k0 to k7 whose controller has had a warning */
} GstCudaOpsSteering;

gboolean gst_cuda_ops_steering_has_controller (const GstCudaOpsSteering *self);

/* Has it set its properties for data at @pts in @segment, or else at the t of so many @seconds,
 * which may be NaN. Data that lacks a timestamp among others that have one keeps the values. */
gboolean gst_cuda_ops_steering_sync (GstCudaOpsSteering *self, GstClockTime pts,
    const GstSegment *segment, gdouble seconds, GError **error);

/* Takes back all of @wanted that @program does not run, with a warning that says @why. */
void gst_cuda_ops_steering_refuse (GstCudaOpsSteering *self, const GstCudaOpsSettings *wanted,
    const GstCudaOpsProgram *program, const GError *why);

G_END_DECLS
