/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "states.h"

#include <gst/base/gstbasesink.h>

void
print_states (GstElement *pipeline, GstElement *sink)
{
  g_printerr ("The pipeline is %s (pending %s). The sink is %s (pending %s), %s a preroll.\n",
      gst_element_state_get_name (GST_STATE (pipeline)),
      gst_element_state_get_name (GST_STATE_PENDING (pipeline)),
      gst_element_state_get_name (GST_STATE (sink)),
      gst_element_state_get_name (GST_STATE_PENDING (sink)),
      GST_BASE_SINK (sink)->have_preroll ? "with" : "without");
  for (GList *kept = GST_BIN (pipeline)->messages; kept; kept = kept->next) {
    if (GST_MESSAGE_TYPE (kept->data) == GST_MESSAGE_ASYNC_START)
      g_printerr (
          "The pipeline awaits an ASYNC_DONE from %s.\n", GST_MESSAGE_SRC_NAME (kept->data));
  }
}
