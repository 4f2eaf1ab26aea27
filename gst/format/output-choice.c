/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Offers downstream every format that can hold a result, and keeps the best that it takes. */

#include "output-caps.h"

#include <string.h>

#include "formats.h"
#include "npy-layout.h"
#include "output-labels.h"
#include "raw-layout.h"

typedef struct {
  const GstCudaOpsResultInfo *result;
  const GstStructure *main;
  GstCaps *downstream; /* with no caps features */
  GstCudaOpsLayout usual; /* of the default */
  guint min_depth;

  GstCaps *best;
  GstCudaOpsLayout layout;
  guint score;
} Search;

/* Copies the structures that are in a memory that the output can be in. */
static GstCaps *
without_features (const GstCaps *caps, GstCudaOpsMemories memories)
{
  GstCaps *result = gst_caps_is_any (caps) ? gst_caps_new_any () : gst_caps_new_empty ();

  for (guint i = 0; i < gst_caps_get_size (caps); i++) {
    const GstCapsFeatures *features = gst_caps_get_features (caps, i);
    gboolean usable = gst_caps_features_is_any (features) ||
        gst_caps_features_is_equal (features, GST_CAPS_FEATURES_MEMORY_SYSTEM_MEMORY);

    for (guint j = 0; memories[j]; j++)
      usable |= gst_caps_features_contains (features, memories[j]);
    if (usable)
      gst_caps_append_structure (result, gst_structure_copy (gst_caps_get_structure (caps, i)));
  }
  return result;
}

static gboolean
takes (const GstCaps *downstream, const gchar *media_type)
{
  g_autoptr (GstCaps) caps = gst_caps_new_empty_simple (media_type);

  return gst_caps_can_intersect (downstream, caps);
}

static gboolean
loses_nothing (const GstCudaOpsLayout *layout, const GstCudaOpsLayout *usual)
{
  const GstCudaOpsSampleInfo *own = &gst_cuda_ops_samples[layout->encoding.type];
  const GstCudaOpsSampleInfo *other = &gst_cuda_ops_samples[usual->encoding.type];

  if (layout->audio)
    return gst_cuda_ops_audio_format_holds (layout->audio, usual->audio);
  return gst_cuda_ops_layout_depth (layout) >= gst_cuda_ops_layout_depth (usual) &&
      (own->is_float || (!other->is_float && own->lowest <= other->lowest));
}

/* Of RGB and grey, only the range counts. Those are full range where they are made from YUV. */
static gboolean
keeps_matrix (const GstCudaOpsLayout *layout, const GstCudaOpsLayout *usual)
{
  const gboolean from_yuv = usual->family == GST_CUDA_OPS_FAMILY_YUV;

  if (layout->family != GST_CUDA_OPS_FAMILY_YUV)
    return layout->full_range == (from_yuv || usual->full_range);
  return !from_yuv || (layout->matrix == usual->matrix && layout->full_range == usual->full_range);
}

/* Each likeness to the default outweighs all that follow it. */
static guint
score (const Search *self, const GstCudaOpsLayout *layout)
{
  const GstCudaOpsLayout *usual = &self->usual;
  gboolean videos = layout->video && usual->video;
  const GstCudaOpsShape *shape = &self->result->shape;
  const gboolean is_tensor = layout->family == GST_CUDA_OPS_FAMILY_TENSOR;
  const gboolean is_yuv = layout->family == GST_CUDA_OPS_FAMILY_YUV;
  const gboolean likenesses[] = {
    shape->channels > 1 || layout->channels == 1,
    is_tensor || layout->channels >= shape->channels,
    layout->encoding.type == usual->encoding.type &&
        gst_cuda_ops_layout_depth (layout) == gst_cuda_ops_layout_depth (usual),
    loses_nothing (layout, usual),
    is_tensor || gst_cuda_ops_layout_depth (layout) >= g_bit_storage (shape->white),
    layout->encoding.type == usual->encoding.type,
    is_yuv || keeps_matrix (layout, usual),
    layout->family == usual->family,
    videos && gst_cuda_ops_video_formats_agree (layout->video, usual->video),
    keeps_matrix (layout, usual),
    !is_tensor,
    !is_yuv,
    !layout->video || shape->channels == 1 ||
        !gst_cuda_ops_video_format_is_subsampled (layout->video),
    layout->channels == (is_tensor ? shape->array_channels : shape->channels),
    !layout->encoding.swapped,
    layout->planar == usual->planar,
    gst_cuda_ops_layout_depth (layout) == g_bit_storage (shape->white),
    videos && gst_cuda_ops_video_formats_have_same_order (usual->video, layout->video),
  };
  guint sum = 1;

  for (guint i = 0; i < G_N_ELEMENTS (likenesses); i++)
    sum = 2 * sum + (likenesses[i] != FALSE);
  return sum;
}

/* Takes @structure. */
static void
offer (Search *self, GstStructure *structure)
{
  g_autoptr (GstCaps) caps = gst_caps_new_full (structure, NULL);
  GstCudaOpsLayout layout;

  if (!gst_caps_can_intersect (self->downstream, caps) ||
      !gst_cuda_ops_layout_from_caps (&layout, caps, NULL) ||
      (self->result->type_is_set && layout.encoding.type != self->result->shape.type) ||
      gst_cuda_ops_layout_depth (&layout) < self->min_depth || score (self, &layout) <= self->score)
    return;
  gst_caps_replace (&self->best, caps);
  self->layout = layout;
  self->score = score (self, &layout);
}

static void
offer_audio (Search *self, const GstStructure *usual)
{
  static const gchar *const layouts[] = { "interleaved", "non-interleaved" };

  for (const GstAudioFormatInfo *const *format = gst_cuda_ops_audio_formats (); *format; format++) {
    GstStructure *audio = gst_structure_copy (usual);

    gst_structure_set (audio, "format", G_TYPE_STRING, (*format)->name, "layout", G_TYPE_STRING,
        layouts[self->usual.planar], NULL);
    offer (self, audio);
  }
}

/* A tensor can be a mosaic too, if one of our elements has said so. */
static void
offer_bayer (Search *self)
{
  const GstCudaOpsResultInfo *result = self->result;

  for (guint i = 0; i < 10; i++) {
    g_autofree gchar *format =
        gst_cuda_ops_bayer_format_name (result->layout->pattern, 16 - i / 2 * 2, i % 2);
    GstStructure *bayer = gst_cuda_ops_video_result (self->main, result->layout, &result->shape,
        gst_video_format_get_info (GST_VIDEO_FORMAT_GRAY8));

    gst_structure_set_name (bayer, "video/x-bayer");
    gst_structure_set (bayer, "format", G_TYPE_STRING, format, NULL);
    offer (self, bayer);
  }
}

static gboolean
can_hold (const GstVideoFormatInfo *format, const GstCudaOpsResultInfo *result)
{
  const guint channels = result->shape.channels;

  if (GST_VIDEO_FORMAT_INFO_IS_GRAY (format))
    return channels == 1;
  /* Stored samples of grey are no Y, U and V. */
  if (gst_cuda_ops_result_is_picture (result))
    return channels > 1 || !result->asks_for_yuv;
  /* The channels of a tensor have no colour to convert. */
  return GST_VIDEO_FORMAT_INFO_IS_RGB (format) &&
      (format->n_components == channels ||
          (channels == 4 && gst_cuda_ops_video_format_is_padded (format)));
}

static void
offer_format (Search *self, const GstVideoFormatInfo *format)
{
  const GstCudaOpsResultInfo *result = self->result;
  g_autoptr (GstCaps) open =
      gst_caps_new_simple ("video/x-raw", "format", G_TYPE_STRING, format->name, NULL);
  g_autoptr (GstCaps) wanted =
      gst_caps_intersect_full (self->downstream, open, GST_CAPS_INTERSECT_FIRST);

  for (guint i = 0; i < gst_caps_get_size (wanted); i++) {
    GstStructure *video =
        gst_cuda_ops_video_result (self->main, result->layout, &result->shape, format);

    gst_cuda_ops_labels_set (video, result);
    gst_cuda_ops_labels_adopt (video, gst_caps_get_structure (wanted, i), result);
    offer (self, video);
  }
}

static void
offer_video (Search *self)
{
  for (const GstVideoFormatInfo *const *format = gst_cuda_ops_video_formats (); *format; format++) {
    if (can_hold (*format, self->result))
      offer_format (self, *format);
  }
}

/* NNStreamer takes 3:64:48 and 3:64:48:1 for the same, but to caps they differ. */
static const GValue *
find_spelling (const GValue *wanted, const guint dimensions[GST_CUDA_OPS_MAX_RANK])
{
  gboolean is_list = wanted && GST_VALUE_HOLDS_LIST (wanted);

  for (guint i = 0; i < (is_list ? gst_value_list_get_size (wanted) : 1); i++) {
    const GValue *value = is_list ? gst_value_list_get_value (wanted, i) : wanted;
    guint parsed[GST_CUDA_OPS_MAX_RANK];

    if (gst_cuda_ops_dimensions_parse (value, parsed) &&
        memcmp (parsed, dimensions, sizeof parsed) == 0)
      return value;
  }
  return NULL;
}

static GstStructure *
respell_tensor (const GstStructure *tensor, const GstStructure *wanted, GstCudaOpsSampleType type)
{
  gboolean plural = gst_structure_has_name (wanted, "other/tensors");
  const gchar *field = plural ? "dimensions" : "dimension";
  const GValue *own = gst_structure_get_value (
      tensor, gst_structure_has_name (tensor, "other/tensors") ? "dimensions" : "dimension");
  GstStructure *result = gst_structure_copy (tensor);
  guint dimensions[GST_CUDA_OPS_MAX_RANK];
  const GValue *spelling;

  gst_cuda_ops_dimensions_parse (own, dimensions);
  spelling = find_spelling (gst_structure_get_value (wanted, field), dimensions);
  gst_structure_set_name (result, gst_structure_get_name (wanted));
  gst_structure_remove_fields (
      result, "format", "num_tensors", "type", "types", "dimension", "dimensions", NULL);
  if (plural)
    gst_structure_set (
        result, "format", G_TYPE_STRING, "static", "num_tensors", G_TYPE_INT, 1, NULL);
  gst_structure_set (
      result, plural ? "types" : "type", G_TYPE_STRING, gst_cuda_ops_samples[type].name, NULL);
  gst_structure_set_value (result, field, spelling ? spelling : own);
  return result;
}

static void
offer_tensor (Search *self, const GstCudaOpsShape *shape)
{
  g_autoptr (GstStructure) tensor =
      gst_cuda_ops_tensor_result (self->main, self->result->layout, shape);

  for (guint i = 0; i < gst_caps_get_size (self->downstream); i++) {
    const GstStructure *wanted = gst_caps_get_structure (self->downstream, i);

    for (guint type = 0;
         gst_cuda_ops_structure_is_tensor (wanted) && type < GST_CUDA_OPS_N_SAMPLE_TYPES; type++)
      offer (self, respell_tensor (tensor, wanted, type));
  }
  offer (self, g_steal_pointer (&tensor));
}

/* Alpha is for those who take no tensor without it. */
static void
offer_tensors (Search *self)
{
  GstCudaOpsShape shape = self->result->shape;

  offer_tensor (self, &shape);
  if (shape.array_channels != shape.channels) {
    shape.array_channels = shape.channels;
    offer_tensor (self, &shape);
  }
}

static void
offer_all (Search *self, const GstCaps *usual)
{
  const GstCudaOpsResultInfo *result = self->result;

  if (self->usual.family == GST_CUDA_OPS_FAMILY_AUDIO) {
    offer_audio (self, gst_caps_get_structure (usual, 0));
    return;
  }
  if (gst_cuda_ops_layout_is_2d (&self->usual) && !result->shape.planar &&
      result->shape.n_crops == 0) {
    if (gst_cuda_ops_shape_is_mosaic (&result->shape, result->layout))
      offer_bayer (self);
    else
      offer_video (self);
  }
  offer_tensors (self);
}

static gboolean
read_default (GstCudaOpsLayout *layout, const GstCaps *caps, GError **error)
{
  if (gst_cuda_ops_layout_from_caps (layout, caps, error))
    return TRUE;
  g_prefix_error (error, "src ");
  return FALSE;
}

/* A tensor has the result's array type, or else the nearest to that which downstream takes. */
static gboolean
retype_tensor (GstCudaOpsOutputFormat *self, const Search *first, const GstCudaOpsResultInfo *array,
    GError **error)
{
  g_autoptr (GstCaps) usual = gst_caps_new_full (
      gst_cuda_ops_tensor_result (first->main, array->layout, &array->shape), NULL);
  Search search = { array, first->main, first->downstream, self->layout };

  if (gst_caps_can_intersect (first->downstream, usual)) {
    gst_caps_replace (&self->caps, usual);
    return read_default (&self->layout, usual, error);
  }

  search.usual.encoding.type = array->shape.type;
  offer_tensors (&search);
  if (search.best) {
    gst_caps_unref (self->caps);
    self->caps = search.best;
    self->layout = search.layout;
  }
  return TRUE;
}

/* An array is a tensor with a header, or audio in whole bytes. On request it has no header. */
static gboolean
choose_array (
    GstCudaOpsOutputFormat *self, const Search *search, const GstCudaOpsResultInfo *result)
{
  const gboolean has_header = takes (search->downstream, GST_CUDA_OPS_MEDIA_TYPE_NPY);
  g_autoptr (GstCaps) tensor = NULL;

  if (!has_header && !takes (search->downstream, GST_CUDA_OPS_MEDIA_TYPE_RAW))
    return FALSE;
  if (self->layout.audio) {
    self->layout.audio = gst_cuda_ops_audio_format_with_type (result->shape.type);
    self->layout.encoding = gst_cuda_ops_audio_format_encoding (self->layout.audio);
    self->layout.size =
        (gsize) self->layout.channels * gst_cuda_ops_samples[result->shape.type].size;
    self->layout.planar = FALSE;
  } else {
    tensor = gst_caps_new_full (
        gst_cuda_ops_tensor_result (search->main, result->layout, &result->shape), NULL);
    if (!gst_cuda_ops_layout_from_caps (&self->layout, tensor, NULL))
      return FALSE;
  }
  self->layout.array = GST_CUDA_OPS_ARRAY_PLAIN;
  gst_caps_unref (self->caps);
  self->caps = gst_caps_new_empty_simple (
      has_header ? GST_CUDA_OPS_MEDIA_TYPE_NPY : GST_CUDA_OPS_MEDIA_TYPE_RAW);
  self->is_npy = has_header;
  return TRUE;
}

static gboolean
is_offered_field (GQuark field, GValue *value, gpointer unused)
{
  static const gchar *const fields[] = { "format", "type", "types", "dimension", "dimensions",
    NULL };

  return g_strv_contains (fields, g_quark_to_string (field));
}

/* What downstream would get if it cared only about the fields that offers differ in, or else only
 * about the media type. What keeps it from taking that is the cause to tell. */
static GstCaps *
find_nearest (const Search *first, GstCaps *usual)
{
  g_autoptr (GstCaps) lenient = gst_caps_copy (first->downstream);
  Search search = { first->result, first->main, lenient, first->usual };

  for (guint i = 0; i < gst_caps_get_size (lenient); i++)
    gst_structure_filter_and_map_in_place (
        gst_caps_get_structure (lenient, i), is_offered_field, NULL);
  offer_all (&search, usual);
  if (search.best)
    return search.best;

  for (guint i = 0; i < gst_caps_get_size (lenient); i++)
    gst_structure_remove_all_fields (gst_caps_get_structure (lenient, i));
  if (!gst_caps_can_intersect (lenient, usual))
    offer_all (&search, usual);
  return search.best ? search.best : gst_caps_ref (usual);
}

/* Downstream has asked for the lost bits if it takes no format that has them. */
static gchar *
warn_of_clipping (const GstCudaOpsOutputFormat *self, const Search *first, const GstCaps *usual)
{
  GstCudaOpsSampleType type = first->result->shape.type;
  Search search = { first->result, first->main, first->downstream, first->usual,
    .min_depth = 8 * gst_cuda_ops_samples[type].size };
  g_autofree gchar *description = gst_cuda_ops_layout_describe (&self->layout);
  g_autoptr (GstCaps) best = NULL;
  const gchar *format;

  if (gst_cuda_ops_layout_depth (&self->layout) >= search.min_depth)
    return NULL;
  offer_all (&search, usual);
  best = search.best;
  if (!best)
    return NULL;

  format = gst_structure_get_string (gst_caps_get_structure (best, 0), "format");
  return g_strdup_printf ("src has %s, which keeps %u of the %u bits of output-type=%s. For all of "
                          "them, put `%s%s%s` after it.",
      description, gst_cuda_ops_layout_depth (&self->layout), search.min_depth,
      gst_cuda_ops_samples[type].name, gst_structure_get_name (gst_caps_get_structure (best, 0)),
      format ? ",format=" : "", format ? format : "");
}

static gchar *
find_warning (const GstCudaOpsOutputFormat *self, const Search *search, const GstCaps *usual)
{
  const GstCudaOpsResultInfo *result = search->result;
  const GstCudaOpsLayout *main = result->layout, *layout = &self->layout;
  const gboolean is_rescaled = gst_cuda_ops_result_is_rescaled (result);
  guint depth = gst_cuda_ops_layout_depth (layout);
  gboolean tensor = layout->family == GST_CUDA_OPS_FAMILY_TENSOR;

  if (is_rescaled && gst_cuda_ops_result_is_from_colour (result))
    return NULL;
  if (result->type_is_set)
    return warn_of_clipping (self, search, usual);
  if (layout->audio || depth == gst_cuda_ops_layout_depth (&search->usual) ||
      (tensor ? loses_nothing (layout, &search->usual) : is_rescaled && result->shape.white > 0))
    return NULL;
  return g_strdup_printf ("src has %u bits as downstream asks, but sink_0 has %u, and values are "
                          "not rescaled. Put a converter after src, or scale in the formula and "
                          "set output-type=%s.",
      depth, gst_cuda_ops_layout_depth (main), gst_cuda_ops_samples[layout->encoding.type].name);
}

/* Whether @downstream takes a run of bytes, as a parser does, rather than whole frames. */
static gboolean
takes_bytes (const GstCaps *downstream)
{
  return takes (downstream, GST_CUDA_OPS_MEDIA_TYPE_RAW) ||
      takes (downstream, "video/x-unaligned-raw") || takes (downstream, "audio/x-unaligned-raw");
}

static gboolean
refuse_array (const GstCaps *downstream, GError **error)
{
  const gchar *name = gst_structure_get_name (gst_caps_get_structure (downstream, 0));

  g_set_error (error, GST_CORE_ERROR, GST_CORE_ERROR_NEGOTIATION,
      "sink_0 has a .npy array, so src has one too, but the element after src takes %s. %s.", name,
      g_str_equal (name, "audio/x-raw")
          ? "Put rawaudioparse after src, with the array's pcm-format and num-channels"
          : g_str_equal (name, "video/x-raw") ? "Save it as (height, width) or (height, width, "
                                                "channels), after an optional count of frames"
                                              : "Save x.tofile() instead, and give that file the "
                                                "caps and its source a blocksize of one frame");
  return FALSE;
}

/* The sample type that @wanted names, which may be none of ours, or NULL if that is open. */
static gchar *
name_sample_type (const GstStructure *wanted)
{
  const gchar *format = gst_structure_get_string (wanted, "format");
  g_autoptr (GstCaps) caps = NULL;
  GstCudaOpsLayout layout;

  if (gst_cuda_ops_structure_is_tensor (wanted))
    return g_strdup (gst_structure_get_string (
        wanted, gst_structure_has_field (wanted, "type") ? "type" : "types"));
  if (!format)
    return NULL;
  if (gst_structure_has_name (wanted, "audio/x-raw")) {
    const GstAudioFormatInfo *audio =
        gst_audio_format_get_info (gst_audio_format_from_string (format));

    return g_strdup_printf ("%s%d",
        GST_AUDIO_FORMAT_INFO_IS_FLOAT (audio)        ? "float"
            : GST_AUDIO_FORMAT_INFO_IS_SIGNED (audio) ? "int"
                                                      : "uint",
        audio->width);
  }
  caps = gst_caps_fixate (gst_caps_new_full (gst_structure_copy (wanted), NULL));
  return g_str_has_prefix (gst_structure_get_name (wanted), "video/") &&
          gst_cuda_ops_layout_from_caps (&layout, caps, NULL)
      ? g_strdup (gst_cuda_ops_samples[layout.encoding.type].name)
      : NULL;
}

/* Why bare samples of @type cannot go where @wanted is taken, or NULL. A caps filter gives them its
 * own caps, but only if it leaves no rate or size open. */
static gchar *
object_to_samples (const GstStructure *wanted, GstCudaOpsSampleType type)
{
  const gboolean is_audio = g_str_has_prefix (gst_structure_get_name (wanted), "audio/");
  const GValue *extent = gst_structure_get_value (wanted, is_audio ? "rate" : "width");
  const gchar *own = gst_cuda_ops_samples[type].name;
  g_autofree gchar *named = name_sample_type (wanted);

  if (extent && !gst_value_is_fixed (extent)) {
    return g_strdup_printf ("src has bare samples of %s, but the element after it needs %s. Put %s "
                            "after src, with their %s.",
        own, gst_structure_get_name (wanted), is_audio ? "rawaudioparse" : "rawvideoparse",
        is_audio ? "pcm-format, sample-rate and num-channels" : "format, width and height");
  }
  if (!named || g_str_equal (named, own))
    return NULL;
  if (!gst_cuda_ops_sample_type_parse (named, &type))
    return g_strdup_printf ("src has bare samples of %s, but the caps after it name %s. Name %s "
                            "there, and convert after that.",
        own, named, own);
  return g_strdup_printf (
      "src has bare samples of %s, but the caps after it name %s. Set sample-type=%s if sink_0 has "
      "that type, or else output-type=%s, which converts without scaling.",
      own, named, named, named);
}

static gchar *
find_objection (const GstCaps *downstream, GstCudaOpsSampleType type)
{
  g_autofree gchar *first = NULL;

  for (guint i = 0; i < gst_caps_get_size (downstream); i++) {
    g_autofree gchar *objection = object_to_samples (gst_caps_get_structure (downstream, i), type);

    if (!objection)
      return NULL;
    if (!first)
      first = g_steal_pointer (&objection);
  }
  return g_steal_pointer (&first);
}

/* Whatever follows gives raw samples their meaning. Those of an array have one already. */
static gboolean
choose_for_samples (GstCudaOpsOutputFormat *self, const GstCudaOpsResultInfo *result,
    const GstCaps *downstream, GError **error)
{
  const GstCudaOpsShape *shape = &result->shape;
  g_autoptr (GstCaps) own = gst_cuda_ops_raw_caps_as_sent (result->caps);

  self->is_npy = takes (downstream, GST_CUDA_OPS_MEDIA_TYPE_NPY) &&
      (result->is_npy || !takes (downstream, GST_CUDA_OPS_MEDIA_TYPE_RAW));
  if (self->is_npy)
    gst_cuda_ops_layout_for_npy_result (&self->layout, shape, NULL);
  else
    gst_cuda_ops_layout_init_raw (&self->layout, shape->type, shape->channels, NULL);

  if (self->is_npy)
    self->caps = gst_caps_new_empty_simple (GST_CUDA_OPS_MEDIA_TYPE_NPY);
  else if (result->is_npy && !gst_caps_is_empty (downstream) && !takes_bytes (downstream))
    return refuse_array (downstream, error);
  else if (!gst_cuda_ops_caps_may_be_file (own) && gst_caps_can_intersect (downstream, own))
    self->caps = g_steal_pointer (&own);
  else if (!takes_bytes (downstream))
    self->objection = find_objection (downstream, shape->type);
  return TRUE;
}

static GstCaps *
default_caps (const GstCudaOpsResultInfo *result, GError **error)
{
  GstCaps *caps =
      gst_cuda_ops_caps_for_result (result->caps, result->layout, &result->shape, error);
  GstStructure *structure = caps ? gst_caps_get_structure (caps, 0) : NULL;

  if (structure && gst_structure_has_name (structure, "video/x-raw"))
    gst_cuda_ops_labels_set (structure, result);
  /* S24 is int32 too, but not what output-type means by it. */
  if (structure && result->layout->audio && result->type_is_set) {
    gst_structure_set (structure, "format", G_TYPE_STRING,
        gst_cuda_ops_audio_format_with_type (result->shape.type)->name, NULL);
  }
  return caps;
}

static void
finish_video (
    GstCudaOpsOutputFormat *self, const GstCudaOpsResultInfo *result, const GstCaps *downstream)
{
  self->caps = gst_caps_make_writable (self->caps);
  gst_cuda_ops_labels_drop_implied (self->caps, result, downstream);
  self->layout.orientation = result->layout->orientation;
  self->colorimetry_is_asked = gst_cuda_ops_caps_name_field (downstream, "colorimetry");
  self->matrix_is_free = !self->colorimetry_is_asked && !result->asks_for_yuv;
}

static void
finish_tensor (GstCudaOpsLayout *layout, const GstCudaOpsResultInfo *result)
{
  const guint batch = gst_cuda_ops_shape_batch (&result->shape, result->layout);

  if (batch) {
    layout->height /= batch;
    layout->size /= batch;
    layout->dimensions[3] = 1;
  }
  if (result->shape.planar)
    gst_cuda_ops_layout_make_planar (layout, NULL);
}

static gboolean
choose (GstCudaOpsOutputFormat *self, const GstCudaOpsResultInfo *result, GstCaps *plain,
    GError **error)
{
  g_autoptr (GstCaps) usual = default_caps (result, error);
  Search search = { result, gst_caps_get_structure (result->caps, 0), plain };
  GstCudaOpsResultInfo array = *result;

  array.shape.type = result->shape.array_type;
  if (!usual || !read_default (&search.usual, usual, error))
    return FALSE;

  if (!gst_caps_can_intersect (plain, usual))
    offer_all (&search, usual);
  self->caps = search.best ? search.best : gst_caps_ref (usual);
  self->layout = search.best ? search.layout : search.usual;
  if (self->layout.family == GST_CUDA_OPS_FAMILY_TENSOR && array.shape.type != result->shape.type &&
      !retype_tensor (self, &search, &array, error))
    return FALSE;
  self->refused =
      !gst_caps_can_intersect (plain, self->caps) && !choose_array (self, &search, &array);
  if (self->refused) {
    self->nearest = find_nearest (&search, usual);
    self->advice = gst_cuda_ops_labels_advise (self->nearest, result, plain);
  }
  if (self->layout.video)
    finish_video (self, result, plain);
  else if (self->layout.family == GST_CUDA_OPS_FAMILY_TENSOR)
    finish_tensor (&self->layout, result);
  self->warning = find_warning (self, &search, usual);
  return TRUE;
}

/* Leaves @self empty unless downstream takes @result. */
static gboolean
try_result (GstCudaOpsOutputFormat *self, const GstCudaOpsResultInfo *result, GstCaps *plain)
{
  if (choose (self, result, plain, NULL) && !self->refused)
    return TRUE;
  gst_cuda_ops_output_format_clear (self);
  *self = (GstCudaOpsOutputFormat){ NULL };
  return FALSE;
}

static gboolean
choose_planes (GstCudaOpsOutputFormat *self, GstCudaOpsResultInfo result, GstCaps *plain)
{
  result.shape.planar = TRUE;
  return try_result (self, &result, plain);
}

static gboolean
takes_only_grey (const GstCaps *downstream)
{
  for (const GstVideoFormatInfo *const *format = gst_cuda_ops_video_formats (); *format; format++) {
    g_autoptr (GstCaps) caps =
        gst_caps_new_simple ("video/x-raw", "format", G_TYPE_STRING, (*format)->name, NULL);

    if (!GST_VIDEO_FORMAT_INFO_IS_GRAY (*format) && gst_caps_can_intersect (downstream, caps))
      return FALSE;
  }
  return TRUE;
}

/* It becomes colour only where it cannot stay a mosaic, and never grey. */
static gboolean
choose_for_mosaic (GstCudaOpsOutputFormat *self, const GstCudaOpsResultInfo *result, GstCaps *plain,
    GError **error)
{
  const gboolean wants_video = takes (plain, "video/x-raw");
  GstCudaOpsResultInfo colour = *result;

  colour.shape = gst_cuda_ops_shape_developed (result->shape);
  if (try_result (self, result, plain))
    return TRUE;
  self->develops = !result->asks_for_yuv && try_result (self, &colour, plain);
  if (self->develops)
    return TRUE;
  if (!choose (self, wants_video && !result->asks_for_yuv ? &colour : result, plain, error))
    return FALSE;
  if (wants_video && !self->advice && result->asks_for_yuv) {
    self->advice = g_strdup ("A Bayer mosaic becomes R, G and B, so leave colorspace unset.");
  } else if (wants_video && !self->advice && takes_only_grey (plain)) {
    self->advice =
        g_strdup ("A Bayer mosaic is no grey picture. For its luma, write demosaic(a).y.");
  }
  return TRUE;
}

/* To other than an array, they are as tensors would be. */
static gboolean
choose_for_pictures (
    GstCudaOpsOutputFormat *self, GstCudaOpsResultInfo result, GstCaps *plain, GError **error)
{
  const GstCudaOpsLayout bare = { .rate_n = result.layout->rate_n,
    .rate_d = result.layout->rate_d };
  g_autoptr (GstCaps) tensor =
      gst_caps_new_full (gst_cuda_ops_tensor_result (NULL, &bare, &result.shape), NULL);

  self->is_npy = takes (plain, GST_CUDA_OPS_MEDIA_TYPE_NPY);
  if (self->is_npy || takes_bytes (plain)) {
    self->caps = self->is_npy ? gst_caps_new_empty_simple (GST_CUDA_OPS_MEDIA_TYPE_NPY) : NULL;
    result.shape.planar |= result.keeps_planes;
    return gst_cuda_ops_layout_for_npy_result (&self->layout, &result.shape, error);
  }

  result.caps = tensor;
  if (!(result.keeps_planes && choose_planes (self, result, plain)) &&
      !choose (self, &result, plain, error))
    return FALSE;
  if (!self->layout.video || result.type_is_set || result.shape.white)
    return TRUE;
  g_set_error (error, GST_CORE_ERROR, GST_CORE_ERROR_NEGOTIATION,
      "The element after src takes video, but sink_0 has an array of %s, which does not say what "
      "white is. Set output-type=uint8, and scale the result to 0..255 in the formula, as in "
      "a * 255.",
      result.layout->encoding.is_bool ? "bool"
                                      : gst_cuda_ops_samples[result.layout->encoding.type].name);
  return FALSE;
}

/* The output is labelled as if sink_0 had been BT.709. */
static gboolean
choose_sdr (GstCudaOpsOutputFormat *self, GstCudaOpsResultInfo result, const GstCaps *downstream,
    GError **error)
{
  GstCudaOpsLayout layout = *result.layout;
  const gboolean is_yuv = layout.family == GST_CUDA_OPS_FAMILY_YUV;
  g_autoptr (GstCaps) caps = gst_cuda_ops_caps_as_sdr (result.caps, is_yuv);

  layout.hdr = (GstCudaOpsHdr){ 0 };
  layout.matrix = GST_VIDEO_COLOR_MATRIX_BT709;
  layout.full_range = !is_yuv;
  result.caps = caps;
  result.layout = &layout;
  result.shape.becomes_sdr = FALSE;
  return gst_cuda_ops_output_format_choose (self, &result, downstream, error);
}

gboolean
gst_cuda_ops_output_format_choose (GstCudaOpsOutputFormat *self, const GstCudaOpsResultInfo *result,
    const GstCaps *downstream, GError **error)
{
  g_autoptr (GstCaps) plain = without_features (downstream, result->memories);

  *self = (GstCudaOpsOutputFormat){ NULL };
  if (result->shape.becomes_sdr)
    return choose_sdr (self, *result, downstream, error);
  if (result->layout->family == GST_CUDA_OPS_FAMILY_RAW)
    return choose_for_samples (self, result, plain, error);
  if (result->layout->array)
    return choose_for_pictures (self, *result, plain, error);
  if (result->keeps_planes && choose_planes (self, *result, plain))
    return TRUE;
  if (gst_cuda_ops_shape_is_mosaic (&result->shape, result->layout))
    return choose_for_mosaic (self, result, plain, error);
  return choose (self, result, plain, error);
}

void
gst_cuda_ops_output_format_clear (GstCudaOpsOutputFormat *self)
{
  gst_caps_replace (&self->caps, NULL);
  gst_caps_replace (&self->nearest, NULL);
  g_clear_pointer (&self->advice, g_free);
  g_clear_pointer (&self->warning, g_free);
  g_clear_pointer (&self->objection, g_free);
}
