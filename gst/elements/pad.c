/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "pad.h"

#include "base.h"

enum {
  PROP_REPEAT_AFTER_EOS = 1,
  PROP_SAMPLE_TYPE,
  PROP_CHANNELS,
  PROP_SCALE,
};

G_DEFINE_TYPE (GstCudaOpsPad, gst_cuda_ops_pad, GST_TYPE_AGGREGATOR_PAD)

GstCudaOpsInputSettings
gst_cuda_ops_pad_settings (GstCudaOpsPad *self, GstCudaOpsSampleType inherited)
{
  GstCudaOpsInputSettings settings;

  GST_OBJECT_LOCK (self);
  settings = (GstCudaOpsInputSettings){
    .sample_type = self->sample_type == GST_CUDA_OPS_TYPE_UNSET
        ? inherited
        : (GstCudaOpsSampleType) self->sample_type,
    .channels = self->channels,
    .scale = self->scale,
    .repeat = self->repeat,
  };
  GST_OBJECT_UNLOCK (self);
  return settings;
}

gboolean
gst_cuda_ops_pad_is_connected (GstCudaOpsPad *self)
{
  return gst_pad_is_linked (GST_PAD (self)) || g_atomic_int_get (&self->fed);
}

void
gst_cuda_ops_pad_give_token (GstCudaOpsPad *self, GstAggregator *parent)
{
  if (gst_pad_is_active (GST_PAD (self)) &&
      g_atomic_int_compare_and_exchange (&self->has_token, FALSE, TRUE) &&
      self->parent_chain (GST_PAD (self), GST_OBJECT (parent), gst_buffer_new ()) != GST_FLOW_OK)
    g_atomic_int_set (&self->has_token, FALSE);
}

static void
tell_element (GstPad *pad)
{
  g_autoptr (GstElement) element = gst_pad_get_parent_element (pad);

  if (element)
    gst_cuda_ops_base_changed (GST_CUDA_OPS_BASE (element));
}

static void
gst_cuda_ops_pad_linked (GstPad *pad, GstPad *peer)
{
  tell_element (pad);
}

static gboolean
activate_mode (GstPad *pad, GstObject *parent, GstPadMode mode, gboolean active)
{
  GstCudaOpsPad *self = GST_CUDA_OPS_PAD (pad);
  gboolean ok = mode == GST_PAD_MODE_PUSH && self->parent_activate_mode (pad, parent, mode, active);

  if (ok && active)
    gst_cuda_ops_inlet_open (&self->inlet);
  else
    gst_cuda_ops_inlet_set_flushing (&self->inlet, TRUE);
  g_atomic_int_set (&self->fed, FALSE);
  g_atomic_int_set (&self->owes_flush, FALSE);
  if (!active)
    g_atomic_int_set (&self->has_token, FALSE);
  return ok;
}

static void
gst_cuda_ops_pad_set_property (GObject *object, guint id, const GValue *value, GParamSpec *pspec)
{
  GstCudaOpsPad *self = GST_CUDA_OPS_PAD (object);

  GST_OBJECT_LOCK (self);
  if (id == PROP_REPEAT_AFTER_EOS)
    self->repeat = g_value_get_boolean (value);
  else if (id == PROP_SAMPLE_TYPE)
    self->sample_type = g_value_get_enum (value);
  else if (id == PROP_SCALE)
    self->scale = g_value_get_boolean (value);
  else
    self->channels = g_value_get_uint (value);
  GST_OBJECT_UNLOCK (self);
  tell_element (GST_PAD (self));
}

static void
gst_cuda_ops_pad_get_property (GObject *object, guint id, GValue *value, GParamSpec *pspec)
{
  GstCudaOpsPad *self = GST_CUDA_OPS_PAD (object);

  GST_OBJECT_LOCK (self);
  if (id == PROP_REPEAT_AFTER_EOS)
    g_value_set_boolean (value, self->repeat);
  else if (id == PROP_SAMPLE_TYPE)
    g_value_set_enum (value, self->sample_type);
  else if (id == PROP_SCALE)
    g_value_set_boolean (value, self->scale);
  else
    g_value_set_uint (value, self->channels);
  GST_OBJECT_UNLOCK (self);
}

static void
gst_cuda_ops_pad_constructed (GObject *object)
{
  GstCudaOpsPad *self = GST_CUDA_OPS_PAD (object);
  GstPad *pad = GST_PAD (object);

  G_OBJECT_CLASS (gst_cuda_ops_pad_parent_class)->constructed (object);
  self->parent_chain = GST_PAD_CHAINFUNC (pad);
  self->parent_activate_mode = GST_PAD_ACTIVATEMODEFUNC (pad);

  gst_pad_set_activatemode_function (pad, activate_mode);
  gst_pad_set_chain_function (pad, gst_cuda_ops_sink_chain);
  gst_pad_set_event_full_function (pad, gst_cuda_ops_sink_event);
  gst_pad_set_query_function (pad, gst_cuda_ops_sink_query);
}

static void
gst_cuda_ops_pad_finalize (GObject *object)
{
  gst_cuda_ops_inlet_clear (&GST_CUDA_OPS_PAD (object)->inlet);
  G_OBJECT_CLASS (gst_cuda_ops_pad_parent_class)->finalize (object);
}

static void
gst_cuda_ops_pad_class_init (GstCudaOpsPadClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);

  object_class->set_property = gst_cuda_ops_pad_set_property;
  object_class->get_property = gst_cuda_ops_pad_get_property;
  object_class->constructed = gst_cuda_ops_pad_constructed;
  object_class->finalize = gst_cuda_ops_pad_finalize;
  GST_PAD_CLASS (klass)->linked = gst_cuda_ops_pad_linked;

  g_object_class_install_property (object_class, PROP_REPEAT_AFTER_EOS,
      g_param_spec_boolean ("repeat-after-eos", "Repeat after EOS",
          "Hold this input's last frame once it has ended", FALSE, GST_CUDA_OPS_PARAM_PLAYING));
  g_object_class_install_property (object_class, PROP_SAMPLE_TYPE,
      g_param_spec_enum ("sample-type", "Sample type", "The type of this input, if it is raw",
          gst_cuda_ops_pad_sample_type_get_type (), GST_CUDA_OPS_TYPE_UNSET,
          GST_CUDA_OPS_PARAM_READY));
  g_object_class_install_property (object_class, PROP_CHANNELS,
      g_param_spec_uint ("channels", "Channels",
          "The channels of a raw input, where 0 is those of sink_0; 1 takes pictures as grey", 0,
          GST_CUDA_OPS_MAX_CHANNELS, 0, GST_CUDA_OPS_PARAM_READY));
  g_object_class_install_property (object_class, PROP_SCALE,
      g_param_spec_boolean ("scale", "Scale", "Stretch this input's frames to the size of sink_0",
          FALSE, GST_CUDA_OPS_PARAM_PLAYING));
}

static void
gst_cuda_ops_pad_init (GstCudaOpsPad *self)
{
  self->sample_type = GST_CUDA_OPS_TYPE_UNSET;
  gst_cuda_ops_inlet_init (&self->inlet);
}
