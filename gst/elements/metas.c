/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "metas.h"

#include <math.h>

#include "analytics.h"
#include "gst/compat.h"
#include "gst/memory/nvmm/batch-meta.h"
#include "mapping.h"

/* How the picture of sink_0 has become that of the output. */
typedef struct {
  GstBuffer *buffer;
  GstCudaOpsMapping places;
  gboolean is_cut_up; /* into regions, so that no place in it means anything */
  gboolean moves; /* otherwise nothing below is set */
  gboolean only_scales;
  GstVideoInfo in, out;
} Move;

/* Metas ask only for the size. */
static GstVideoInfo
info_of (const GstCudaOpsLayout *layout)
{
  GstVideoInfo info;

  gst_video_info_init (&info);
  info.finfo = layout->video ? layout->video : info.finfo;
  info.width = (gint) layout->width;
  info.height = (gint) layout->height;
  return info;
}

static void
find_move (
    Move *self, GstBuffer *source, const GstCudaOpsRequest *request, const GstCudaOpsLayout *output)
{
  const GstCudaOpsLayout *main = request->inputs[0];
  const GstCudaOpsGeometry geometry = gst_cuda_ops_geometry_of (request, output);
  const GstCudaOpsMapping places = gst_cuda_ops_mapping_of (source, main, &geometry);

  self->places = places;
  self->moves = (places.crop && (places.crop->x > 0 || places.crop->y > 0)) ||
      !gst_cuda_ops_geometry_is_identity (&geometry, main, output);
  self->is_cut_up = geometry.by_region;
  if (!self->moves)
    return;

  self->in = info_of (main);
  self->out = info_of (output);
  self->only_scales = places.matrix[0][1] == 0 && places.matrix[0][2] == 0 &&
      places.matrix[1][2] == 0 && geometry.x.length == self->out.width &&
      geometry.y.length == self->out.height;
}

static GstCudaOpsBox
map_box (const Move *self, gdouble x, gdouble y, gdouble width, gdouble height)
{
  return gst_cuda_ops_mapping_apply (
      &self->places, (GstCudaOpsBox){ { x, y }, { x + width, y + height } });
}

/* FALSE if nothing of @box is in the output. */
static gboolean
clip_box (const Move *self, GstCudaOpsBox *box)
{
  const gdouble sides[] = { self->out.width, self->out.height };
  gboolean shows = TRUE;

  for (guint i = 0; i < 2; i++) {
    shows = shows && box->low[i] < sides[i] && (box->high[i] > 0 || box->low[i] == 0);
    box->low[i] = fmin (fmax (box->low[i], 0), sides[i]);
    box->high[i] = fmin (fmax (box->high[i], 0), sides[i]);
  }
  return shows;
}

/* DeepStream's objects */

static void
store_box (gfloat *place, GstCudaOpsBox box)
{
  for (guint i = 0; i < 2; i++) {
    place[i] = (gfloat) box.low[i];
    place[2 + i] = (gfloat) (box.high[i] - box.low[i]);
  }
}

static void
move_unclipped (const Move *self, gfloat *place)
{
  if (place[2] > 0 || place[3] > 0)
    store_box (place, map_box (self, place[0], place[1], place[2], place[3]));
}

/* Text is neither scaled nor turned, so a label keeps its distance from the corner of its box. */
static void
move_object (const GstCudaOpsBatchObject *object, gpointer data)
{
  const Move *self = data;
  const gdouble sides[] = { self->out.width, self->out.height };
  GstCudaOpsBox box =
      map_box (self, object->box[0], object->box[1], object->box[2], object->box[3]);

  clip_box (self, &box);
  for (guint i = 0; object->label && i < 2; i++) {
    const gdouble place = object->label[i] + box.low[i] - object->box[i];

    object->label[i] = (guint) fmin (fmax (round (place), 0), sides[i] - 1);
  }
  store_box (object->box, box);
  move_unclipped (self, object->detected);
  move_unclipped (self, object->tracked);
}

/* DeepStream copies a batch meta deeply. Were it ever shared, other branches would see the change.
 */
static void
move_objects (Move *self, GstBuffer *source)
{
  GstCudaOpsBatchMeta *batch = gst_cuda_ops_buffer_get_batch_meta (self->buffer);

  if (batch && batch != gst_cuda_ops_buffer_get_batch_meta (source))
    gst_cuda_ops_batch_meta_foreach_object (batch, move_object, self);
}

/* GStreamer's metas */

/* Marks the output where the input's @own box has come to lie. NULL if that does not show. */
static GstVideoRegionOfInterestMeta *
add_region (const Move *self, GstCudaOpsBox own, GQuark type, gint id)
{
  GstCudaOpsBox box = gst_cuda_ops_mapping_apply (&self->places, own);
  GstVideoRegionOfInterestMeta *region;
  guint x, y;

  if (!clip_box (self, &box))
    return NULL;

  x = (guint) MIN (round (box.low[0]), self->out.width - 1);
  y = (guint) MIN (round (box.low[1]), self->out.height - 1);
  region = gst_buffer_add_video_region_of_interest_meta_id (self->buffer, type, x, y,
      (guint) MAX (round (box.high[0]) - x, own.high[0] > own.low[0]),
      (guint) MAX (round (box.high[1]) - y, own.high[1] > own.low[1]));
  region->id = id;
  return region;
}

/* Its own transform cannot shift or turn before GStreamer 1.28, and then drops what it should clip.
 */
static void
move_region (const Move *self, const GstVideoRegionOfInterestMeta *region)
{
  GstVideoRegionOfInterestMeta *moved =
      add_region (self, gst_cuda_ops_box_of_region (region), region->roi_type, region->id);

  if (!moved)
    return;
  moved->parent_id = region->parent_id;
  for (const GList *link = region->params; link; link = link->next)
    gst_video_region_of_interest_meta_add_param (moved, gst_structure_copy (link->data));
}

static void
move_detection (const GstCudaOpsDetection *detection, gpointer self)
{
  if (gst_cuda_ops_box_has_area (&detection->box))
    add_region (self, detection->box, detection->type, (gint) detection->id);
}

/* Scaling comes first, since many a meta claims success for a transform that it does not know. */
static gboolean
transform (Move *self, GstMeta *meta, GstBuffer *source)
{
  GstVideoMetaTransform scale = { &self->in, &self->out };

  if (self->only_scales &&
      meta->info->transform_func (
          self->buffer, meta, source, gst_video_meta_transform_scale_get_quark (), &scale))
    return TRUE;
  return gst_cuda_ops_compat_transform_meta (self->buffer, meta, source, &scale,
      self->places.matrix[0], self->places.crop ? (gint) self->places.crop->x : 0,
      self->places.crop ? (gint) self->places.crop->y : 0);
}

/* A meta that cannot follow is left behind, rather than mark the wrong place. But detections go on
 * as regions, or a later element would not hide them. */
static void
move_other (Move *self, GstMeta *meta, GstBuffer *source)
{
  if (!transform (self, meta, source) && meta->info->api == gst_cuda_ops_analytics_api ())
    gst_cuda_ops_analytics_foreach_detection (source, meta, move_detection, self);
}

static gboolean
has_tag (GType api, const gchar *tag)
{
  return gst_meta_api_type_has_tag (api, g_quark_from_static_string (tag));
}

/* Such a meta says where the input's samples are, or keeps them alive. */
static gboolean
is_of_memory (GType api)
{
  return api == GST_PARENT_BUFFER_META_API_TYPE || api == gst_cuda_ops_compat_audio_meta_api () ||
      has_tag (api, GST_META_TAG_MEMORY_STR);
}

static gboolean
is_of_place (const Move *self, GType api)
{
  return has_tag (api, GST_META_TAG_VIDEO_SIZE_STR) ||
      (has_tag (api, GST_META_TAG_VIDEO_ORIENTATION_STR) &&
          (self->places.matrix[0][0] <= 0 || self->places.matrix[1][1] <= 0));
}

static gboolean
pass_on (GstBuffer *source, GstMeta **meta, gpointer data)
{
  const GstMetaInfo *info = (*meta)->info;
  GstMetaTransformCopy copy = { FALSE, 0, -1 };
  Move *self = data;

  /* They come by the dozen, and to ask for a tag takes a lock. */
  if (self->moves && info->api == GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE) {
    if (!self->is_cut_up)
      move_region (self, (const GstVideoRegionOfInterestMeta *) *meta);
    return TRUE;
  }
  if (!info->transform_func || is_of_memory (info->api) ||
      (self->places.crop && info->api == GST_VIDEO_CROP_META_API_TYPE))
    return TRUE;

  if (!self->moves || !is_of_place (self, info->api))
    info->transform_func (self->buffer, *meta, source, _gst_meta_transform_copy, &copy);
  else if (!self->is_cut_up)
    move_other (self, *meta, source);
  return TRUE;
}

void
gst_cuda_ops_metas_pass_on (GstBuffer *buffer, GstBuffer *source, const GstCudaOpsRequest *request,
    const GstCudaOpsLayout *output)
{
  gpointer state = NULL;

  /* Small buffers come by the million, and most have none. */
  if (gst_buffer_iterate_meta (source, &state)) {
    Move move = { buffer };

    if (gst_cuda_ops_layout_has_frames (output))
      find_move (&move, source, request, output);
    gst_buffer_foreach_meta (source, pass_on, &move);
    if (move.moves && !move.is_cut_up)
      move_objects (&move, source);
  }
}
