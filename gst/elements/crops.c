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
  guint room;
  GstCudaOpsLayout upright, region;
  GstCudaOpsMapping to_upright;
  GstCudaOpsRequest request; /* to resize @region, as if that were sink_0 */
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

  *self = (Cutter){ main, output, request->crop_regions, upright, main->layout,
    gst_cuda_ops_mapping_of (main->source, &main->layout, &whole), *request, .name = "" };
  self->request.inputs[0] = &self->region;
  self->request.crop_regions = 0;
}

/* Of @box, which is upright and within the picture. */
static GstCudaOpsCropItem
fit (Cutter *self, GstCudaOpsBox box, guint frame)
{
  const gboolean swaps = gst_cuda_ops_orientation_swaps_axes (self->region.orientation);
  const gdouble sizes[] = { box.high[0] - box.low[0], box.high[1] - box.low[1] };
  GstCudaOpsCropItem item = { frame };
  GstCudaOpsGeometry geometry;

  self->region.width = (guint64) sizes[swaps];
  self->region.height = (guint) sizes[!swaps];
  geometry = gst_cuda_ops_geometry_of (&self->request, self->output);
  for (guint axis = 0; axis < 2; axis++) {
    const GstCudaOpsExtent extent = axis == 0 ? geometry.x : geometry.y;
    gfloat *numbers = item.numbers + (gsize) axis * GST_CUDA_OPS_CROP_AXIS;

    item.extents[axis] = extent;
    numbers[GST_CUDA_OPS_CROP_START] = (gfloat) (extent.start - 0.5);
    numbers[GST_CUDA_OPS_CROP_RATIO] = (gfloat) (sizes[axis] / extent.length);
    numbers[GST_CUDA_OPS_CROP_FIRST] = (gfloat) box.low[axis];
    numbers[GST_CUDA_OPS_CROP_SIZE] = (gfloat) sizes[axis];
  }
  return item;
}

/* Goes back from the upright picture to the buffer, which only shifts, flips and swaps axes. */
static GstCudaOpsCrop
describe (const Cutter *self, const GstCudaOpsRoi *roi, const GstCudaOpsCropItem *item)
{
  GstCudaOpsCrop crop = { .frame = roi->item,
    .source_id = (guint) gst_cuda_ops_frame_item (self->main, roi->item)->source_id,
    .type = self->type,
    .id = roi->id };

  for (guint axis = 0; axis < 2; axis++) {
    const gfloat *numbers = item->numbers + (gsize) axis * GST_CUDA_OPS_CROP_AXIS;
    const gdouble *row = self->to_upright.matrix[axis];
    const guint stored = row[0] == 0;
    const gdouble size = numbers[GST_CUDA_OPS_CROP_SIZE], sign = row[stored];
    const gdouble edge = (numbers[GST_CUDA_OPS_CROP_FIRST] - row[2]) * sign;
    const gdouble slope = numbers[GST_CUDA_OPS_CROP_RATIO] * sign;

    *(stored ? &crop.y : &crop.x) = (guint) (sign > 0 ? edge : edge - size);
    *(stored ? &crop.height : &crop.width) = (guint) size;
    crop.matrix[stored][axis] = slope;
    crop.matrix[stored][2] = edge - (numbers[GST_CUDA_OPS_CROP_START] + 0.5) * slope;
  }
  return crop;
}

static void
cut (GstCudaOpsCrops *self, Cutter *cutter, const GstCudaOpsRoi *roi)
{
  const GstCudaOpsBox box =
      gst_cuda_ops_box_clip (gst_cuda_ops_mapping_apply (&cutter->to_upright, roi->box),
          (gdouble) cutter->upright.width, cutter->upright.height);

  if (!gst_cuda_ops_box_has_area (&box))
    return;
  if (strcmp (roi->type, cutter->name) != 0) {
    cutter->name = roi->type;
    cutter->type = *roi->type ? g_quark_from_string (roi->type) : 0;
  }
  if (self->items->len < cutter->room) {
    const GstCudaOpsCropItem item = fit (cutter, box, roi->item);
    const GstCudaOpsCrop crop = describe (cutter, roi, &item);

    g_array_append_val (self->items, item);
    g_array_append_val (self->crops, crop);
  } else {
    self->n_dropped++;
  }
}

guint
gst_cuda_ops_crops_bind (GstCudaOpsCrops *self, GstCudaOpsJob *job,
    const GstCudaOpsRequest *request, const GstCudaOpsFrame *main, const GArray *rois)
{
  Cutter cutter;

  g_array_set_size (self->items, 0);
  g_array_set_size (self->crops, 0);
  self->n_dropped = 0;
  if (rois->len > 0)
    cutter_init (&cutter, request, main, &job->frames[GST_CUDA_OPS_RESULT_BUFFER]->layout);
  for (guint i = 0; i < rois->len; i++)
    cut (self, &cutter, &g_array_index (rois, GstCudaOpsRoi, i));

  job->crops = (gconstpointer) self->items->data;
  job->n_crops = self->items->len;
  return self->n_dropped;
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
