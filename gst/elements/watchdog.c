/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "watchdog.h"

#include "gst/bits.h"
#include "gst/sync/pairing.h"
#include "messages.h"

typedef struct {
  guint32 pads; /* a bit for each that is needed but not connected */
  guint connected, wanted; /* the latter is min-inputs, until that has been reached */
} Missing;

static Missing
find_missing (GstCudaOpsControl *control)
{
  guint32 required, connected = 0;
  Missing missing = { 0 };
  gboolean running;

  g_mutex_lock (&control->lock);
  running = control->running;
  required = gst_cuda_ops_scripts_needs (&control->settings.scripts).pads;
  missing.wanted = control->started ? 0 : gst_cuda_ops_settings_least_inputs (&control->settings);
  g_mutex_unlock (&control->lock);

  for (guint i = 0; running && i < GST_CUDA_OPS_MAX_INPUTS; i++) {
    g_autoptr (GstCudaOpsPad) pad = gst_cuda_ops_control_get_pad (control, i);

    if (pad && gst_cuda_ops_pad_is_connected (pad)) {
      connected |= 1U << i;
      missing.connected++;
    } else if (pad && missing.wanted > 0) {
      missing.pads |= 1U << i;
    }
  }

  /* Where min-inputs wants more than have been asked for, name the lowest free ones. */
  required |= missing.connected < missing.wanted ? missing.pads : 0;
  for (guint i = 0; (guint) __builtin_popcount (required | connected) < missing.wanted; i++)
    required |= 1U << i;
  missing.pads = running ? required & ~connected : 0;
  return missing;
}

static gchar *
list_pads (guint32 pads)
{
  GString *names = g_string_new (NULL);

  GST_CUDA_OPS_FOR_EACH_BIT (pad, pads)
    g_string_append_printf (names, "%ssink_%u", names->len ? ", " : "", (guint) pad);
  return g_string_free (names, FALSE);
}

static void
report_missing (GstElement *element, gpointer control)
{
  Missing missing = find_missing (control);
  g_autofree gchar *names = list_pads (missing.pads);

  if (missing.pads && missing.connected < missing.wanted) {
    gst_cuda_ops_post_warning (element,
        "Still waiting for %s after %d s: %u of at least %u inputs are linked. Link the rest, or "
        "set min-inputs=%u.",
        names, GST_CUDA_OPS_PATIENCE_SECONDS, missing.connected, missing.wanted,
        MAX (missing.connected, 1));
  } else if (missing.pads) {
    gst_cuda_ops_post_warning (element,
        "Still waiting for %s after %d s. Link it: the output needs sink_0, and every input that a "
        "formula names (a is sink_0, b is sink_1, and so on).",
        names, GST_CUDA_OPS_PATIENCE_SECONDS);
  }
}

void
gst_cuda_ops_watchdog_update (
    GstCudaOpsWatchdog *self, GstElement *element, GstCudaOpsControl *control)
{
  GstClockID timer = find_missing (control).pads
      ? gst_cuda_ops_timer_new (GST_CUDA_OPS_PATIENCE_SECONDS * GST_SECOND)
      : NULL;
  GstClockID old;

  if (timer)
    gst_cuda_ops_timer_start (timer, element, report_missing, control, NULL);

  /* A pipeline sends the application's EOS to its sources alone. Those of the linked pads may be
   * blocked in our queues, so the element stands in for the sources that are missing. */
  GST_OBJECT_LOCK (element);
  old = self->timer;
  self->timer = timer;
  if (timer)
    GST_OBJECT_FLAG_SET (element, GST_ELEMENT_FLAG_SOURCE);
  else
    GST_OBJECT_FLAG_UNSET (element, GST_ELEMENT_FLAG_SOURCE);
  GST_OBJECT_UNLOCK (element);
  gst_cuda_ops_timer_cancel (old);
}

void
gst_cuda_ops_watchdog_give_up (GstElement *element, GstCudaOpsControl *control)
{
  Missing missing = find_missing (control);
  g_autofree gchar *names = list_pads (missing.pads);

  if (missing.pads) {
    gst_cuda_ops_post_warning (element,
        "The stream was ended while the output still waited for %s to be linked. Link it.", names);
    gst_cuda_ops_control_set (control, &control->giving_up, TRUE);
  }
}
