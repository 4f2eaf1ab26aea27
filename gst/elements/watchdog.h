/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Says which pads the output is waiting for. It runs on a timer of its own, because without any
 * pad there is no call into the element from which to notice. */

#pragma once

#include "control.h"

G_BEGIN_DECLS

/* All zeros is disarmed. */
typedef struct {
  GstClockID timer; /* the element's object lock */
} GstCudaOpsWatchdog;

/* Call it when the pads, the formula or the state have changed. If the element runs and a pad that
 * the output needs is not connected, it warns in a while. */
void gst_cuda_ops_watchdog_update (
    GstCudaOpsWatchdog *self, GstElement *element, GstCudaOpsControl *control);

/* For an EOS that the application has sent. If pads are missing, it ends the output with a warning.
 */
void gst_cuda_ops_watchdog_give_up (GstElement *element, GstCudaOpsControl *control);

G_END_DECLS
