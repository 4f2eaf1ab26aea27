/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Calls on a clock's thread that do not keep an element alive, and do not outlive it. */

#pragma once

#include <gst/gst.h>

G_BEGIN_DECLS

typedef void (*GstCudaOpsTimerFunc) (GstElement *element, gpointer data);

/* An entry of the system clock, @delay from now. */
GstClockID gst_cuda_ops_timer_new (GstClockTime delay);

/* Calls @func at the time of @id, if @element still exists. @notify may be NULL. */
void gst_cuda_ops_timer_start (GstClockID id, GstElement *element, GstCudaOpsTimerFunc func,
    gpointer data, GDestroyNotify notify);

/* Takes @id, which may be NULL. */
void gst_cuda_ops_timer_cancel (GstClockID id);

G_END_DECLS
