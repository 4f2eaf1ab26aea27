/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "settings.h"

#include "gst/plan/arrays.h"
#include "rois.h"

/* X (property, field, type of GValue) */
#define SETTINGS(X) \
  X (BACKEND, backend, enum) \
  X (DEVICE_ID, device_id, int) \
  X (SAMPLE_TYPE, sample_type, enum) \
  X (OUTPUT_TYPE, output_type, enum) \
  X (EOS_POLICY, eos_policy, enum) \
  X (PAIRING, pairing, enum) \
  X (EMIT, emit, enum) \
  X (OUTPUT_MEMORY, output_memory, enum) \
  X (PROCESS_ALPHA, process_alpha, boolean) \
  X (COLORSPACE, colorspace, enum) \
  X (OUTPUT_WIDTH, output_width, uint) \
  X (OUTPUT_HEIGHT, output_height, uint) \
  X (FIT, fit, enum) \
  X (CROP_FRACTION, crop_fraction, double) \
  X (INTERPOLATION, filter.interpolation, enum) \
  X (ANTIALIAS, filter.antialias, boolean) \
  X (BORDER, border, double) \
  X (OUTPUT_LAYOUT, output_layout, enum) \
  X (CROP_REGIONS, crop_regions, uint) \
  X (QOS, qos, boolean)

void
gst_cuda_ops_settings_init (GstCudaOpsSettings *self)
{
  *self = (GstCudaOpsSettings){ .device_id = -1,
    .sample_type = GST_CUDA_OPS_TYPE_UNSET,
    .output_type = GST_CUDA_OPS_OUTPUT_TYPE_AUTO,
    .crop_fraction = 1,
    .output_layout = GST_CUDA_OPS_LAYOUT_AUTO,
    .decimation = 1,
    .roi_type = GST_CUDA_OPS_ALL_ROI_TYPES,
    .qos = TRUE };
}

void
gst_cuda_ops_settings_clear (GstCudaOpsSettings *self)
{
  gst_cuda_ops_scripts_clear (&self->scripts);
}

void
gst_cuda_ops_settings_assign_scripts (GstCudaOpsSettings *self, const GstCudaOpsScripts *scripts)
{
  const GstCudaOpsParams *params = scripts->at[GST_CUDA_OPS_SCRIPT_PARAMS].params;

  for (guint i = GST_CUDA_OPS_N_K_PARAMETERS; i < GST_CUDA_OPS_N_PARAMETERS; i++)
    self->k[i] = params ? params->values[i] : 0;
  gst_cuda_ops_scripts_assign (&self->scripts, scripts);
}

#define SET(property, field, type) \
  case GST_CUDA_OPS_PROP_##property: \
    self->field = g_value_get_##type (value); \
    return TRUE;

gboolean
gst_cuda_ops_settings_set (GstCudaOpsSettings *self, guint id, const GValue *value)
{
  switch (id) {
    SETTINGS (SET)
    case GST_CUDA_OPS_PROP_ROI_TYPE:
      self->roi_type = g_intern_string (g_value_get_string (value) ?: GST_CUDA_OPS_ALL_ROI_TYPES);
      return TRUE;
    default:
      return FALSE;
  }
}

#define GET(property, field, type) \
  case GST_CUDA_OPS_PROP_##property: \
    g_value_set_##type (value, self->field); \
    return TRUE;

gboolean
gst_cuda_ops_settings_get (const GstCudaOpsSettings *self, guint id, GValue *value)
{
  switch (id) {
    SETTINGS (GET)
    case GST_CUDA_OPS_PROP_ROI_TYPE:
      g_value_set_string (value, self->roi_type);
      return TRUE;
    default:
      return FALSE;
  }
}

void
gst_cuda_ops_settings_install (GObjectClass *klass)
{
  const GParamFlags read_only = G_PARAM_READABLE | G_PARAM_STATIC_STRINGS;
  GParamSpec *properties[] = {
    [GST_CUDA_OPS_PROP_BACKEND] = g_param_spec_enum ("backend", "Back end", "Where to compute",
        gst_cuda_ops_backend_kind_get_type (), GST_CUDA_OPS_BACKEND_AUTO, GST_CUDA_OPS_PARAM_READY),
    [GST_CUDA_OPS_PROP_ACTIVE_BACKEND] =
        g_param_spec_enum ("active-backend", "Active back end", "Where the element computes",
            gst_cuda_ops_active_backend_get_type (), GST_CUDA_OPS_BACKEND_NONE, read_only),
    [GST_CUDA_OPS_PROP_DEVICE_ID] = g_param_spec_int ("cuda-device-id", "CUDA device id",
        "The GPU to use; -1 takes the pipeline's, or else the first", -1, G_MAXINT, -1,
        GST_CUDA_OPS_PARAM_READY),
    [GST_CUDA_OPS_PROP_SAMPLE_TYPE] = g_param_spec_enum ("sample-type", "Sample type",
        "The type of raw inputs, in native byte order", gst_cuda_ops_sample_type_get_type (),
        GST_CUDA_OPS_TYPE_UNSET, GST_CUDA_OPS_PARAM_READY),
    [GST_CUDA_OPS_PROP_OUTPUT_TYPE] = g_param_spec_enum ("output-type", "Output type",
        "The type of the output's samples", gst_cuda_ops_output_type_get_type (),
        GST_CUDA_OPS_OUTPUT_TYPE_AUTO, GST_CUDA_OPS_PARAM_READY),
    [GST_CUDA_OPS_PROP_EOS_POLICY] = g_param_spec_enum ("eos-policy", "EOS policy",
        "What to do when the inputs differ in length", gst_cuda_ops_eos_policy_get_type (),
        GST_CUDA_OPS_EOS_SHORTEST, GST_CUDA_OPS_PARAM_PLAYING),
    [GST_CUDA_OPS_PROP_PAIRING] = g_param_spec_enum ("pairing", "Pairing",
        "Which data of the other inputs meets that of sink_0",
        gst_cuda_ops_pairing_mode_get_type (), GST_CUDA_OPS_PAIRING_AUTO, GST_CUDA_OPS_PARAM_READY),
    [GST_CUDA_OPS_PROP_EMIT] = g_param_spec_enum ("emit", "Emit",
        "Whether to give every frame, or only the final one at the end of the stream",
        gst_cuda_ops_emit_get_type (), GST_CUDA_OPS_EMIT_ALL, GST_CUDA_OPS_PARAM_READY),
    [GST_CUDA_OPS_PROP_OUTPUT_MEMORY] = g_param_spec_enum ("output-memory", "Output memory",
        "Where the CUDA back end leaves its results", gst_cuda_ops_output_memory_get_type (),
        GST_CUDA_OPS_OUTPUT_AUTO, GST_CUDA_OPS_PARAM_PLAYING),
    [GST_CUDA_OPS_PROP_PROCESS_ALPHA] = g_param_spec_boolean ("process-alpha", "Process alpha",
        "Compute alpha and padding too, and keep alpha in a tensor; otherwise video has that of "
        "sink_0",
        FALSE, GST_CUDA_OPS_PARAM_PLAYING),
    [GST_CUDA_OPS_PROP_COLORSPACE] = g_param_spec_enum ("colorspace", "Colour space",
        "What the formula sees of colour: R, G and B from 0 to 255 in any format, or else samples "
        "at their own depth",
        gst_cuda_ops_colorspace_get_type (), GST_CUDA_OPS_COLORSPACE_AUTO,
        GST_CUDA_OPS_PARAM_PLAYING),
    [GST_CUDA_OPS_PROP_OUTPUT_WIDTH] = g_param_spec_uint ("output-width", "Output width",
        "Resample every picture to this width; 0 follows sink_0 and output-height", 0,
        GST_CUDA_OPS_MAX_OUTPUT_SIDE, 0, GST_CUDA_OPS_PARAM_READY),
    [GST_CUDA_OPS_PROP_OUTPUT_HEIGHT] = g_param_spec_uint ("output-height", "Output height",
        "Resample every picture to this height; 0 follows sink_0 and output-width", 0,
        GST_CUDA_OPS_MAX_OUTPUT_SIDE, 0, GST_CUDA_OPS_PARAM_READY),
    [GST_CUDA_OPS_PROP_FIT] =
        g_param_spec_enum ("fit", "Fit", "How a picture takes another aspect ratio",
            gst_cuda_ops_fit_get_type (), GST_CUDA_OPS_FIT_STRETCH, GST_CUDA_OPS_PARAM_READY),
    [GST_CUDA_OPS_PROP_CROP_FRACTION] = g_param_spec_double ("crop-fraction", "Crop fraction",
        "The share of each side that fit=crop keeps; 0.875 is 256, and then the middle 224", 0.01,
        1, 1, GST_CUDA_OPS_PARAM_READY),
    [GST_CUDA_OPS_PROP_INTERPOLATION] = g_param_spec_enum ("interpolation", "Interpolation",
        "The filter that resizes pictures", gst_cuda_ops_interpolation_get_type (),
        GST_CUDA_OPS_INTERPOLATION_BILINEAR, GST_CUDA_OPS_PARAM_READY),
    [GST_CUDA_OPS_PROP_ANTIALIAS] = g_param_spec_boolean ("antialias", "Antialias",
        "Widen the filter as the picture shrinks, as Pillow does; otherwise resize as PyTorch's "
        "interpolate",
        FALSE, GST_CUDA_OPS_PARAM_READY),
    [GST_CUDA_OPS_PROP_BORDER] = g_param_spec_double ("border", "Border",
        "The grey that the bars of a letterbox read as, on the scale that the formula sees",
        -G_MAXDOUBLE, G_MAXDOUBLE, 0, GST_CUDA_OPS_PARAM_READY),
    [GST_CUDA_OPS_PROP_OUTPUT_LAYOUT] = g_param_spec_enum ("output-layout", "Output layout",
        "The order of a tensor's samples; planar always gives a tensor",
        gst_cuda_ops_output_layout_get_type (), GST_CUDA_OPS_LAYOUT_AUTO, GST_CUDA_OPS_PARAM_READY),
    [GST_CUDA_OPS_PROP_CROP_REGIONS] = g_param_spec_uint ("crop-regions", "Crop regions",
        "Give a tensor of so many regions of interest, each resized to output-width by "
        "output-height; 0 gives the whole picture",
        0, GST_CUDA_OPS_MAX_BATCH, 0, GST_CUDA_OPS_PARAM_READY),
    [GST_CUDA_OPS_PROP_ROI_TYPE] = g_param_spec_string ("roi-type", "Region type",
        "The types of the regions that roi and crop-regions take, such as face,plate",
        GST_CUDA_OPS_ALL_ROI_TYPES, GST_CUDA_OPS_PARAM_PLAYING),
    [GST_CUDA_OPS_PROP_QOS] = g_param_spec_boolean ("qos", "QoS",
        "Drop frames that downstream reports as too late", TRUE, GST_CUDA_OPS_PARAM_PLAYING),
    [GST_CUDA_OPS_PROP_STATS] = g_param_spec_boxed ("stats", "Statistics",
        "Counts of the work done since the element last left READY", GST_TYPE_STRUCTURE, read_only),
  };

  for (guint id = 1; id < G_N_ELEMENTS (properties); id++)
    g_object_class_install_property (klass, id, properties[id]);
}

static gpointer
new_identity (gpointer unused)
{
  return gst_cuda_ops_formula_new_fold (GST_CUDA_OPS_OP_ADD, 1);
}

GstCudaOpsRequest
gst_cuda_ops_settings_request (const GstCudaOpsSettings *self, const GstCudaOpsScripts *scripts)
{
  static GOnce identity = G_ONCE_INIT;
  GstCudaOpsRequest request = { .formula = gst_cuda_ops_scripts_expr (scripts),
    .report = gst_cuda_ops_scripts_report (scripts),
    .passes = gst_cuda_ops_scripts_pass (scripts),
    .output_type = GST_CUDA_OPS_OUTPUT_TYPE_SAME,
    .process_alpha = self->process_alpha,
    .roi_types = self->roi_type,
    .window = self->window,
    .filter = self->filter,
    .colorspace = self->colorspace };

  if (!request.formula)
    request.formula = g_once (&identity, new_identity, NULL);
  if (request.passes)
    return request;

  request.output_type = self->output_type;
  request.output_width = self->output_width;
  request.output_height = self->output_height;
  request.fit = self->fit;
  request.decimation = self->decimation;
  request.crop_fraction = self->crop_fraction < 1 ? self->crop_fraction : 0;
  request.border = self->border;
  request.crop_regions = self->crop_regions;
  request.planar = self->output_layout == GST_CUDA_OPS_PLANAR;
  return request;
}

GstCudaOpsUse
gst_cuda_ops_settings_use (
    const GstCudaOpsSettings *self, guint index, guint channels, gboolean scale)
{
  GstCudaOpsNeeds needs = gst_cuda_ops_scripts_needs (&self->scripts);
  GstCudaOpsUse use =
      (channels == 1 ? GST_CUDA_OPS_USE_GREY : 0) | (scale ? GST_CUDA_OPS_USE_ANY_SIZE : 0);

  return use | (self->colorspace == GST_CUDA_OPS_COLORSPACE_AUTO ? 0 : GST_CUDA_OPS_USE_STORED) |
      (needs.table_pads >> index & 1 ? GST_CUDA_OPS_USE_TABLE : 0) |
      (needs.aligned_pads >> index & 1 ? 0 : GST_CUDA_OPS_USE_ANY_SIZE) |
      (needs.alpha_pads >> index & 1 ? GST_CUDA_OPS_USE_ALPHA : 0);
}

GstCudaOpsArrayNeeds
gst_cuda_ops_settings_array_needs (const GstCudaOpsSettings *self)
{
  const GstCudaOpsRequest request = gst_cuda_ops_settings_request (self, &self->scripts);
  GstCudaOpsArrayNeeds needs = gst_cuda_ops_request_array_needs (&request);

  needs.picture |= self->emit == GST_CUDA_OPS_EMIT_LAST;
  return needs;
}
