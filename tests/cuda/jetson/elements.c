/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Stand-ins for a Jetson's elements, so that whole pipelines run on the stand-in's NVMM.
 *
 * nvvidconv copies frames into and out of NVMM, from a pool of four, and converts nothing. The
 * camera gives the test pattern, block-linear. The encoder and the decoder are further copies. */

#include <gst/base/gstbasetransform.h>

#include "tests/cuda/surfaces.h"

#define PACKAGE "cudaops-tests"
#define FORMATS "{ NV12, I420, RGBA, BGRx, GRAY8 }"
#define NVMM_CAPS GST_VIDEO_CAPS_MAKE_WITH_FEATURES ("memory:NVMM", FORMATS)
#define EITHER_CAPS NVMM_CAPS "; " GST_VIDEO_CAPS_MAKE (FORMATS)

G_DECLARE_FINAL_TYPE (Converter, converter, STANDIN, CONVERTER, GstBaseTransform)

struct _Converter {
  GstBaseTransform parent;
  gboolean block_linear;
  GstVideoInfo info;
  gboolean from_nvmm;
  GstBufferPool *pool; /* for output in NVMM */
};

G_DEFINE_TYPE (Converter, converter, GST_TYPE_BASE_TRANSFORM)

static gboolean
is_nvmm (const GstCaps *caps)
{
  return gst_caps_features_contains (gst_caps_get_features (caps, 0), "memory:NVMM");
}

static GstCaps *
transform_caps (GstBaseTransform *base, GstPadDirection direction, GstCaps *caps, GstCaps *filter)
{
  g_autoptr (GstCaps) template = gst_caps_from_string (EITHER_CAPS);
  g_autoptr (GstCaps) anywhere = gst_caps_copy (caps);
  g_autoptr (GstCaps) result = NULL;

  for (guint i = 0; i < gst_caps_get_size (anywhere); i++)
    gst_caps_set_features (anywhere, i, gst_caps_features_new_any ());
  result = gst_caps_intersect_full (template, anywhere, GST_CAPS_INTERSECT_FIRST);
  return gst_caps_intersect_full (filter ? filter : result, result, GST_CAPS_INTERSECT_FIRST);
}

static gboolean
stop (GstBaseTransform *base)
{
  Converter *self = STANDIN_CONVERTER (base);

  if (self->pool)
    gst_buffer_pool_set_active (self->pool, FALSE);
  g_clear_object (&self->pool);
  return TRUE;
}

static gboolean
set_caps (GstBaseTransform *base, GstCaps *input, GstCaps *output)
{
  Converter *self = STANDIN_CONVERTER (base);
  SurfaceOptions options = { 0 };

  stop (base);
  self->from_nvmm = is_nvmm (input);
  if (!gst_video_info_from_caps (&self->info, input))
    return FALSE;
  options.block_linear =
      self->block_linear && GST_VIDEO_INFO_FORMAT (&self->info) == GST_VIDEO_FORMAT_NV12;
  return !is_nvmm (output) || (self->pool = surfaces_pool_new (&self->info, &options));
}

static GstFlowReturn
prepare_output_buffer (GstBaseTransform *base, GstBuffer *input, GstBuffer **output)
{
  Converter *self = STANDIN_CONVERTER (base);
  g_autoptr (GstBuffer) frame = NULL;
  GstFlowReturn flow = GST_FLOW_OK;

  if (self->from_nvmm && !(surfaces_peek (input) && surfaces_peek (input)->n_filled == 1))
    return GST_FLOW_ERROR;

  frame = self->from_nvmm ? gst_buffer_new_allocate (NULL, self->info.size, NULL)
                          : gst_buffer_copy (input);
  if (self->from_nvmm)
    surfaces_read (input, &self->info, 0, frame);

  if (!self->pool)
    *output = g_steal_pointer (&frame);
  else if ((flow = gst_buffer_pool_acquire_buffer (self->pool, output, NULL)) == GST_FLOW_OK)
    surfaces_write (*output, &self->info, &frame, 1);
  if (flow == GST_FLOW_OK)
    gst_buffer_copy_into (*output, input, GST_BUFFER_COPY_TIMESTAMPS, 0, -1);
  return flow;
}

/* The output is complete when it has been prepared. */
static GstFlowReturn
transform (GstBaseTransform *base, GstBuffer *input, GstBuffer *output)
{
  return GST_FLOW_OK;
}

static gboolean
decide_allocation (GstBaseTransform *base, GstQuery *query)
{
  while (gst_query_get_n_allocation_pools (query) > 0)
    gst_query_remove_nth_allocation_pool (query, 0);
  return TRUE;
}

static void
set_property (GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
  STANDIN_CONVERTER (object)->block_linear = g_value_get_boolean (value);
}

static void
converter_class_init (ConverterClass *klass)
{
  GstBaseTransformClass *transform_class = GST_BASE_TRANSFORM_CLASS (klass);
  GstElementClass *element_class = GST_ELEMENT_CLASS (klass);
  g_autoptr (GstCaps) caps = gst_caps_from_string (EITHER_CAPS);

  G_OBJECT_CLASS (klass)->set_property = set_property;
  g_object_class_install_property (G_OBJECT_CLASS (klass), 1,
      g_param_spec_boolean (
          "bl-output", NULL, "Block-linear NV12", TRUE, G_PARAM_WRITABLE | G_PARAM_CONSTRUCT));

  gst_element_class_set_static_metadata (
      element_class, "nvvidconv", "Filter/Video", "Copies to and from NVMM", "gst-cudaops");
  gst_element_class_add_pad_template (
      element_class, gst_pad_template_new ("sink", GST_PAD_SINK, GST_PAD_ALWAYS, caps));
  gst_element_class_add_pad_template (
      element_class, gst_pad_template_new ("src", GST_PAD_SRC, GST_PAD_ALWAYS, caps));

  transform_class->transform_caps = transform_caps;
  transform_class->set_caps = set_caps;
  transform_class->decide_allocation = decide_allocation;
  transform_class->prepare_output_buffer = prepare_output_buffer;
  transform_class->transform = transform;
  transform_class->stop = stop;
}

static void
converter_init (Converter *self)
{
}

G_DECLARE_FINAL_TYPE (Camera, camera, STANDIN, CAMERA, GstBin)

struct _Camera {
  GstBin parent;
  GstElement *pattern;
};

G_DEFINE_TYPE (Camera, camera, GST_TYPE_BIN)

static void
camera_set_property (GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
  g_object_set_property (G_OBJECT (STANDIN_CAMERA (object)->pattern), spec->name, value);
}

static void
camera_class_init (CameraClass *klass)
{
  G_OBJECT_CLASS (klass)->set_property = camera_set_property;
  g_object_class_install_property (G_OBJECT_CLASS (klass), 1,
      g_param_spec_int ("num-buffers", NULL, "Frames to give", -1, G_MAXINT, -1, G_PARAM_WRITABLE));
  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass), "nvarguscamerasrc",
      "Source/Video", "A test pattern in NVMM", "gst-cudaops");
}

static void
camera_init (Camera *self)
{
  g_autoptr (GstCaps) caps = gst_caps_from_string ("video/x-raw(memory:NVMM),format=NV12");
  GstElement *converter = g_object_new (converter_get_type (), NULL);
  GstElement *filter = gst_element_factory_make ("capsfilter", NULL);
  g_autoptr (GstPad) src = gst_element_get_static_pad (filter, "src");

  self->pattern = gst_element_factory_make ("videotestsrc", NULL);
  g_object_set (self->pattern, "is-live", TRUE, NULL);
  g_object_set (filter, "caps", caps, NULL);
  gst_bin_add_many (GST_BIN (self), self->pattern, converter, filter, NULL);
  gst_element_link_many (self->pattern, converter, filter, NULL);
  gst_element_add_pad (GST_ELEMENT (self), gst_ghost_pad_new ("src", src));
}

static gboolean
plugin_init (GstPlugin *plugin)
{
  return gst_element_register (plugin, "nvvidconv", GST_RANK_NONE, converter_get_type ()) &&
      gst_element_register (plugin, "nvv4l2h264enc", GST_RANK_NONE, converter_get_type ()) &&
      gst_element_register (plugin, "nvv4l2decoder", GST_RANK_NONE, converter_get_type ()) &&
      gst_element_register (plugin, "nvarguscamerasrc", GST_RANK_NONE, camera_get_type ());
}

GST_PLUGIN_DEFINE (GST_VERSION_MAJOR, GST_VERSION_MINOR, nvmmstandin,
    "Stand-ins for a Jetson's elements", plugin_init, "1.0", "LGPL", PACKAGE, "Unknown origin")
