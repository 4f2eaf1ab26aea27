/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Answers the caps queries of upstream so that the inputs settle on shapes that agree.
 *
 * A converter passes its input through whenever the answer allows that, so an answer holds only
 * the best choice that upstream can make. If it can make none, the answer holds everything, and the
 * mismatch gets a bus error that explains it. */

#pragma once

#include "control.h"
#include "selector.h"

G_BEGIN_DECLS

typedef struct {
  GstCudaOpsControl *control;
  GstCudaOpsSelector *selector;
  GstPad *src;

  GMutex lock; /* guards the rest */
  GCond changed;
  gboolean awaits_main; /* its caps may still come */
  GstCaps *main_caps;
  GThread *main_thread; /* only compared */
} GstCudaOpsSteering;

void gst_cuda_ops_steering_init (GstCudaOpsSteering *self, GstCudaOpsControl *control,
    GstCudaOpsSelector *selector, GstPad *src);
void gst_cuda_ops_steering_clear (GstCudaOpsSteering *self);

/* Forgets the caps of sink_0. They are awaited only while the element is @running. */
void gst_cuda_ops_steering_reset (GstCudaOpsSteering *self, gboolean running);

/* Takes note of @event, which sink_0 has just received. */
void gst_cuda_ops_steering_follow_main (GstCudaOpsSteering *self, GstEvent *event);

GstCaps *gst_cuda_ops_steering_query (
    GstCudaOpsSteering *self, GstCudaOpsPad *pad, GstCaps *filter);

G_END_DECLS
