/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "steering.h"

#include <math.h>

#include "messages.h"

gboolean
gst_cuda_ops_steering_has_controller (const GstCudaOpsSteering *self)
{
  return gst_object_has_active_control_bindings (GST_OBJECT (self->element));
}

gboolean
gst_cuda_ops_steering_sync (GstCudaOpsSteering *self, GstClockTime pts, const GstSegment *segment,
    gdouble seconds, GError **error)
{
  GstClockTime time = pts;

  if (GST_CLOCK_TIME_IS_VALID (time)) {
    /* A source stamps its first buffer with 0 even if it has no clue. */
    self->has_had_time |= time > 0;
    if (segment->format == GST_FORMAT_TIME)
      time = gst_segment_to_stream_time (segment, GST_FORMAT_TIME, time);
  } else if (seconds >= 0) {
    time = (GstClockTime) round (seconds * GST_SECOND);
  } else if (!self->has_had_time) {
    g_set_error_literal (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
        "A GstController sets properties by time, but sink_0 has neither timestamps nor a rate. "
        "Stamp its buffers, put `rawaudioparse pcm-format=f32le num-channels=1 sample-rate=48000` "
        "with their own type and rate in front of it, or write the change into the formula with "
        "i.");
    return FALSE;
  }
  if (GST_CLOCK_TIME_IS_VALID (time))
    gst_object_sync_values (GST_OBJECT (self->element), time);
  return TRUE;
}

/* A controller would bring a warning for each frame. */
static void
refuse_number (GstCudaOpsSteering *self, guint index, const GError *why)
{
  const gchar name[] = { 'k', (gchar) ('0' + index), '\0' };
  GstControlBinding *binding = gst_object_get_control_binding (GST_OBJECT (self->element), name);

  if (!binding || !(self->refused_controlled >> index & 1))
    gst_cuda_ops_post_refusal (self->element, name, why);
  if (binding) {
    self->refused_controlled |= 1U << index;
    gst_object_unref (binding);
  }
  g_object_notify (G_OBJECT (self->element), name);
}

void
gst_cuda_ops_steering_refuse (GstCudaOpsSteering *self, const GstCudaOpsSettings *wanted,
    const GstCudaOpsProgram *program, const GError *why)
{
  gst_cuda_ops_control_revert (self->control, wanted, &program->scripts, program->k);
  GST_CUDA_OPS_FOR_EACH_BIT (
      i, gst_cuda_ops_scripts_compare (&wanted->scripts, &program->scripts)) {
    const gchar *name = gst_cuda_ops_script_property (&wanted->scripts.at[i], i);

    gst_cuda_ops_post_refusal (self->element, name, why);
    g_object_notify (G_OBJECT (self->element), name);
  }
  for (guint i = 0; i < GST_CUDA_OPS_N_K_PARAMETERS; i++) {
    if (wanted->k[i] != program->k[i])
      refuse_number (self, i, why);
  }
}
