/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The properties that every element has. */

#include "base.h"

enum {
  PROP_BACKEND = 1,
  PROP_ACTIVE_BACKEND,
  PROP_DEVICE_ID,
  PROP_SAMPLE_TYPE,
  PROP_OUTPUT_TYPE,
  PROP_EOS_POLICY,
  PROP_PAIRING,
  PROP_OUTPUT_MEMORY,
  PROP_PROCESS_ALPHA,
  PROP_COLORSPACE,
  PROP_STATS,
};

static void
set_property (GObject *object, guint id, const GValue *value, GParamSpec *pspec)
{
  GstCudaOpsBase *self = GST_CUDA_OPS_BASE (object);
  GstCudaOpsSettings *settings = &self->settings;

  GST_OBJECT_LOCK (self);
  switch (id) {
    case PROP_BACKEND:
      settings->backend = g_value_get_enum (value);
      break;
    case PROP_DEVICE_ID:
      settings->device_id = g_value_get_int (value);
      break;
    case PROP_SAMPLE_TYPE:
      settings->sample_type = g_value_get_enum (value);
      break;
    case PROP_OUTPUT_TYPE:
      settings->output_type = g_value_get_enum (value);
      break;
    case PROP_EOS_POLICY:
      settings->eos_policy = g_value_get_enum (value);
      break;
    case PROP_PAIRING:
      settings->pairing = g_value_get_enum (value);
      break;
    case PROP_OUTPUT_MEMORY:
      settings->output_memory = g_value_get_enum (value);
      break;
    case PROP_PROCESS_ALPHA:
      settings->process_alpha = g_value_get_boolean (value);
      break;
    case PROP_COLORSPACE:
      settings->colorspace = g_value_get_enum (value);
      break;
    default:
      G_OBJECT_WARN_INVALID_PROPERTY_ID (object, id, pspec);
      break;
  }
  GST_OBJECT_UNLOCK (self);

  if (id == PROP_OUTPUT_MEMORY)
    gst_pad_mark_reconfigure (GST_AGGREGATOR_SRC_PAD (self));
  gst_cuda_ops_base_changed (self);
}

/* With the object lock. */
static GstStructure *
stats_structure (GstCudaOpsBase *self)
{
  GstCudaOpsStats stats = self->stats;

  if (self->backend) {
    stats.bytes_downloaded +=
        gst_cuda_ops_allocator_downloaded (self->backend->allocator) - self->mapped_before;
  }

#define STATS_FIELD(field, name) name, G_TYPE_UINT64, stats.field,
  return gst_structure_new ("application/x-cudaops-stats", GST_CUDA_OPS_STATS (STATS_FIELD) NULL);
}

static void
get_property (GObject *object, guint id, GValue *value, GParamSpec *pspec)
{
  GstCudaOpsBase *self = GST_CUDA_OPS_BASE (object);
  const GstCudaOpsSettings *settings = &self->settings;

  GST_OBJECT_LOCK (self);
  switch (id) {
    case PROP_BACKEND:
      g_value_set_enum (value, settings->backend);
      break;
    case PROP_ACTIVE_BACKEND:
      g_value_set_enum (value,
          !self->backend              ? GST_CUDA_OPS_BACKEND_NONE
              : self->backend->device ? GST_CUDA_OPS_BACKEND_CUDA
                                      : GST_CUDA_OPS_BACKEND_CPU);
      break;
    case PROP_DEVICE_ID:
      g_value_set_int (value, settings->device_id);
      break;
    case PROP_SAMPLE_TYPE:
      g_value_set_enum (value, settings->sample_type);
      break;
    case PROP_OUTPUT_TYPE:
      g_value_set_enum (value, settings->output_type);
      break;
    case PROP_EOS_POLICY:
      g_value_set_enum (value, settings->eos_policy);
      break;
    case PROP_PAIRING:
      g_value_set_enum (value, settings->pairing);
      break;
    case PROP_OUTPUT_MEMORY:
      g_value_set_enum (value, settings->output_memory);
      break;
    case PROP_PROCESS_ALPHA:
      g_value_set_boolean (value, settings->process_alpha);
      break;
    case PROP_COLORSPACE:
      g_value_set_enum (value, settings->colorspace);
      break;
    case PROP_STATS:
      g_value_take_boxed (value, stats_structure (self));
      break;
    default:
      G_OBJECT_WARN_INVALID_PROPERTY_ID (object, id, pspec);
      break;
  }
  GST_OBJECT_UNLOCK (self);
}

void
gst_cuda_ops_base_install_properties (GObjectClass *klass)
{
  const GParamFlags read_only = G_PARAM_READABLE | G_PARAM_STATIC_STRINGS;
  GParamSpec *properties[] = {
    [PROP_BACKEND] = g_param_spec_enum ("backend", "Back end", "Where to compute",
        gst_cuda_ops_backend_choice_get_type (), GST_CUDA_OPS_BACKEND_AUTO,
        GST_CUDA_OPS_PARAM_READY),
    [PROP_ACTIVE_BACKEND] =
        g_param_spec_enum ("active-backend", "Active back end", "Where the element computes",
            gst_cuda_ops_active_backend_get_type (), GST_CUDA_OPS_BACKEND_NONE, read_only),
    [PROP_DEVICE_ID] = g_param_spec_int ("cuda-device-id", "CUDA device id",
        "The GPU to use; -1 takes the pipeline's, or else the first", -1, G_MAXINT, -1,
        GST_CUDA_OPS_PARAM_READY),
    [PROP_SAMPLE_TYPE] = g_param_spec_enum ("sample-type", "Sample type",
        "The type of raw inputs, in native byte order", gst_cuda_ops_sample_type_get_type (),
        GST_CUDA_OPS_FLOAT32, GST_CUDA_OPS_PARAM_READY),
    [PROP_OUTPUT_TYPE] = g_param_spec_enum ("output-type", "Output type",
        "The type of the output's samples", gst_cuda_ops_output_type_get_type (),
        GST_CUDA_OPS_TYPE_UNSET, GST_CUDA_OPS_PARAM_READY),
    [PROP_EOS_POLICY] = g_param_spec_enum ("eos-policy", "EOS policy",
        "What to do when the inputs differ in length", gst_cuda_ops_eos_policy_get_type (),
        GST_CUDA_OPS_EOS_SHORTEST, GST_CUDA_OPS_PARAM_PLAYING),
    [PROP_PAIRING] = g_param_spec_enum ("pairing", "Pairing",
        "Which data of the other inputs meets that of sink_0",
        gst_cuda_ops_pairing_mode_get_type (), GST_CUDA_OPS_PAIRING_AUTO, GST_CUDA_OPS_PARAM_READY),
    [PROP_OUTPUT_MEMORY] = g_param_spec_enum ("output-memory", "Output memory",
        "Where the CUDA back end leaves its results", gst_cuda_ops_output_memory_get_type (),
        GST_CUDA_OPS_OUTPUT_AUTO, GST_CUDA_OPS_PARAM_PLAYING),
    [PROP_PROCESS_ALPHA] = g_param_spec_boolean ("process-alpha", "Process alpha",
        "Compute alpha and padding too, rather than copy them from sink_0", FALSE,
        GST_CUDA_OPS_PARAM_PLAYING),
    [PROP_COLORSPACE] = g_param_spec_enum ("colorspace", "Colour space",
        "What a bare input and the result mean", gst_cuda_ops_colorspace_get_type (),
        GST_CUDA_OPS_COLORSPACE_AUTO, GST_CUDA_OPS_PARAM_PLAYING),
    [PROP_STATS] = g_param_spec_boxed ("stats", "Statistics",
        "Counts of the work done since the element last left READY", GST_TYPE_STRUCTURE, read_only),
  };

  klass->set_property = set_property;
  klass->get_property = get_property;
  for (guint id = 1; id < G_N_ELEMENTS (properties); id++)
    g_object_class_install_property (klass, id, properties[id]);
}
