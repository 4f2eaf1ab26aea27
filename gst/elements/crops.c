/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "crops.h"

#include <string.h>

#include "gst/memory/cudaops.h"

struct _GstCudaOpsCrops {
  GArray *items; /* GstCudaOpsCropItem */
  GArray *crops; /* GstCudaOpsCrop */
  guint n_dropped;
};

/* What the crops of one buffer share. */
typedef struct {
  const GstCudaOpsFrame *main;
  const GstCudaOpsLayout *output;
  GstCudaOpsLayout upright, region;
  GstCudaOpsMapping to_upright;
  GstCudaOpsRequest request; /* to resize @region, as if that were sink_0 */
  GstCudaOpsGeometry geometry; /* of the latest */
  const gchar *name; /* of the latest type, since to look one up takes a lock */
  GQuark type;
} Cutter;

GstCudaOpsCrops *
gst_cuda_ops_crops_new (void)
{
  GstCudaOpsCrops *self = g_new (GstCudaOpsCrops, 1);

  *self = (GstCudaOpsCrops){ g_array_sized_new (FALSE, FALSE, sizeof (GstCudaOpsCropItem), 1),
    g_array_new (FALSE, FALSE, sizeof (GstCudaOpsCrop)) };
  return self;
}

void
gst_cuda_ops_crops_free (GstCudaOpsCrops *self)
{
  g_array_unref (self->items);
  g_array_unref (self->crops);
  g_free (self);
}

static void
cutter_init (Cutter *self, const GstCudaOpsRequest *request, const GstCudaOpsFrame *main,
    const GstCudaOpsLayout *output)
{
  const GstCudaOpsLayout upright = gst_cuda_ops_layout_upright (&main->layout);
  const GstCudaOpsGeometry whole = { { 0, (gdouble) upright.width }, { 0, upright.height } };

  *self = (Cutter){ main, output, upright, main->layout,
    gst_cuda_ops_mapping_of (main->source, &main->layout, &whole), *request, .name = "" };
  self->request.inputs[0] = &self->region;
  self->request.crop_regions = 0;
}

/* The part of @roi that shows, in the upright picture. */
static gboolean
find_box (const Cutter *self, const GstCudaOpsRoi *roi, GstCudaOpsBox *box)
{
  *box = gst_cuda_ops_box_clip (gst_cuda_ops_mapping_apply (&self->to_upright, roi->box),
      (gdouble) self->upright.width, self->upright.height);
  return gst_cuda_ops_box_has_area (box);
}

/* Gives @item its numbers along one @axis of the upright picture, and @crop the way back from there
 * to the buffer, which only shifts, flips and swaps axes. */
static inline void
place (const Cutter *self, const GstCudaOpsBox *box, guint axis, GstCudaOpsCropItem *item,
    GstCudaOpsCrop *crop)
{
  const GstCudaOpsExtent extent = axis == 0 ? self->geometry.x : self->geometry.y;
  const gdouble *row = self->to_upright.matrix[axis];
  const guint stored = row[0] == 0;
  const gdouble size = box->high[axis] - box->low[axis], sign = row[stored];
  const gdouble edge = (box->low[axis] - row[2]) * sign, ratio = size / extent.length;
  gfloat *numbers = item->numbers + (gsize) axis * GST_CUDA_OPS_CROP_AXIS;

  item->extents.parts[axis] = (GstCudaOpsExtent){ box->low[axis], size };
  item->extents.extents[axis] = extent;
  numbers[GST_CUDA_OPS_CROP_START] = (gfloat) (extent.start - 0.5);
  numbers[GST_CUDA_OPS_CROP_RATIO] = (gfloat) ratio;
  numbers[GST_CUDA_OPS_CROP_FIRST] = (gfloat) box->low[axis];
  numbers[GST_CUDA_OPS_CROP_SIZE] = (gfloat) size;

  *(stored ? &crop->y : &crop->x) = (guint) (sign > 0 ? edge : edge - size);
  *(stored ? &crop->height : &crop->width) = (guint) size;
  crop->matrix[stored][axis] = ratio * sign;
  crop->matrix[stored][!axis] = 0;
  crop->matrix[stored][2] = edge - extent.start * ratio * sign;
}

static void
fit (Cutter *self, const GstCudaOpsBox *box)
{
  const gboolean swaps = gst_cuda_ops_orientation_swaps_axes (self->region.orientation);

  self->region.width = (guint64) (box->high[swaps] - box->low[swaps]);
  self->region.height = (guint) (box->high[!swaps] - box->low[!swaps]);
  self->geometry = gst_cuda_ops_geometry_of (&self->request, self->output);
}

static void
name (Cutter *self, const GstCudaOpsRoi *roi, GstCudaOpsCrop *crop)
{
  if (roi->type != self->name && strcmp (roi->type, self->name) != 0) {
    self->name = roi->type;
    self->type = *roi->type ? g_quark_from_string (roi->type) : 0;
  }
  crop->frame = roi->item;
  crop->source_id = (guint) gst_cuda_ops_frame_item (self->main, roi->item)->source_id;
  crop->type = self->type;
  crop->id = roi->id;
}

/* Each is filled in where it stays, since a frame's crops must take the host about a microsecond.
 */
guint
gst_cuda_ops_crops_bind (GstCudaOpsCrops *self, GstCudaOpsJob *job,
    const GstCudaOpsRequest *request, const GstCudaOpsFrame *main, const GArray *rois)
{
  const guint room = MIN (rois->len, request->crop_regions);
  GstCudaOpsCropItem *items = (gpointer) g_array_set_size (self->items, room)->data;
  GstCudaOpsCrop *crops = (gpointer) g_array_set_size (self->crops, room)->data;
  guint count = 0;
  Cutter cutter;

  if (rois->len > 0)
    cutter_init (&cutter, request, main, &job->frames[GST_CUDA_OPS_RESULT_BUFFER]->layout);
  for (guint i = 0; i < rois->len; i++) {
    const GstCudaOpsRoi *roi = &g_array_index (rois, GstCudaOpsRoi, i);
    GstCudaOpsBox box;

    if (!find_box (&cutter, roi, &box))
      continue;
    if (count < room) {
      items[count].frame = roi->item;
      items[count].slot = count;
      /* A stretch fills the output whatever the box. */
      if (count == 0 || request->fit != GST_CUDA_OPS_FIT_STRETCH)
        fit (&cutter, &box);
      place (&cutter, &box, 0, &items[count], &crops[count]);
      place (&cutter, &box, 1, &items[count], &crops[count]);
      name (&cutter, roi, &crops[count]);
    }
    count++;
  }

  job->crops = items;
  job->n_crops = MIN (count, room);
  g_array_set_size (self->crops, job->n_crops);
  return self->n_dropped = count - job->n_crops;
}

/* The meta */

static const GstMetaInfo *meta_info (void);

static void
add_meta (GstBuffer *buffer, const GstCudaOpsCrop *crops, guint n_crops, guint n_dropped)
{
  GstCudaOpsCropsMeta *meta = (gpointer) gst_buffer_add_meta (buffer, meta_info (), NULL);

  meta->n_crops = n_crops;
  meta->n_dropped = n_dropped;
  if (n_crops > 0)
    meta->crops = memcpy (g_new (GstCudaOpsCrop, n_crops), crops, n_crops * sizeof *crops);
}

static gboolean
init_meta (GstMeta *meta, gpointer params, GstBuffer *buffer)
{
  *(GstCudaOpsCropsMeta *) meta = (GstCudaOpsCropsMeta){ *meta };
  return TRUE;
}

static void
free_meta (GstMeta *meta, GstBuffer *buffer)
{
  g_free (((GstCudaOpsCropsMeta *) meta)->crops);
}

static gboolean
transform_meta (GstBuffer *to, GstMeta *meta, GstBuffer *from, GQuark type, gpointer data)
{
  const GstCudaOpsCropsMeta *own = (gpointer) meta;

  if (GST_META_TRANSFORM_IS_COPY (type))
    add_meta (to, own->crops, own->n_crops, own->n_dropped);
  return GST_META_TRANSFORM_IS_COPY (type);
}

/* It has no tags, so that elements hand it on to the results of a model. */
static gpointer
register_meta (gpointer unused)
{
  static const gchar *tags[] = { NULL };

  return (gpointer) gst_meta_register (
      gst_meta_api_type_register (GST_CUDA_OPS_CROPS_META_API_NAME, tags), "GstCudaOpsCropsMeta",
      sizeof (GstCudaOpsCropsMeta), init_meta, free_meta, transform_meta);
}

static const GstMetaInfo *
meta_info (void)
{
  static GOnce once = G_ONCE_INIT;

  return g_once (&once, register_meta, NULL);
}

void
gst_cuda_ops_crops_add_meta (const GstCudaOpsCrops *self, GstBuffer *buffer)
{
  add_meta (buffer, (gconstpointer) self->crops->data, self->crops->len, self->n_dropped);
}
