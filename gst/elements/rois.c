/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "rois.h"

#include <string.h>

#include "analytics.h"
#include "gst/compat.h"
#include "gst/memory/nvmm/batch-meta.h"

#define EVERY_ITEM G_MAXUINT

/* DeepStream's own lists of classes have the last two. */
#define SEPARATORS ",;:"

typedef struct {
  GArray *rois;
  guint n_items;
  const gchar *types; /* NULL for all */
  gboolean lacks_types; /* of some objects, so that none can be chosen */
} Reader;

static gboolean
lists (const gchar *list, const gchar *name)
{
  const gsize length = strlen (name);

  for (const gchar *entry = list; entry && length > 0; entry = strpbrk (entry, SEPARATORS)) {
    entry += strspn (entry, SEPARATORS " ");
    if (g_ascii_strncasecmp (entry, name, length) == 0 &&
        strchr (SEPARATORS, entry[length + strspn (entry + length, " ")]))
      return TRUE;
  }
  return FALSE;
}

static gboolean
lists_all (const gchar *list)
{
  return !list || !list[strspn (list, SEPARATORS " ")] || lists (list, GST_CUDA_OPS_ALL_ROI_TYPES);
}

static gboolean
counts (const Reader *self, const gchar *type)
{
  return !self->types || lists (self->types, type);
}

static void
add (Reader *self, GstCudaOpsRoi roi)
{
  const guint end = roi.item == EVERY_ITEM ? self->n_items : MIN (roi.item + 1, self->n_items);

  if (!gst_cuda_ops_box_has_area (&roi.box))
    return;
  for (roi.item = roi.item == EVERY_ITEM ? 0 : roi.item; roi.item < end; roi.item++)
    g_array_append_val (self->rois, roi);
}

static const gchar *
name_of (GQuark type)
{
  return type ? g_quark_to_string (type) : "";
}

static void
read_video_meta (Reader *self, const GstVideoRegionOfInterestMeta *meta)
{
  const gchar *type = name_of (meta->roi_type);

  if (counts (self, type))
    add (self, (GstCudaOpsRoi){ gst_cuda_ops_box_of_region (meta), EVERY_ITEM, type, meta->id });
}

/* In the order in which they were added, since a detector gives its best first. */
static void
read_video_metas (Reader *self, GstBuffer *buffer)
{
  const GType api = GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE;
  gpointer state = NULL;
  GstMeta *meta;

  while ((meta = gst_buffer_iterate_meta_filtered (buffer, &state, api)))
    read_video_meta (self, (const GstVideoRegionOfInterestMeta *) meta);
  for (guint i = 0; GST_CUDA_OPS_METAS_ARE_REVERSED && i < self->rois->len / 2; i++) {
    GstCudaOpsRoi *rois = (gpointer) self->rois->data, first = rois[i];

    rois[i] = rois[self->rois->len - 1 - i];
    rois[self->rois->len - 1 - i] = first;
  }
}

/* GstAnalytics */

static void
read_detection (const GstCudaOpsDetection *detection, gpointer self)
{
  const gchar *type = name_of (detection->type);

  if (counts (self, type))
    add (self, (GstCudaOpsRoi){ detection->box, EVERY_ITEM, type, detection->id });
}

static gboolean
read_analytics_metas (Reader *self, GstBuffer *buffer, GError **error)
{
  const GType api = gst_cuda_ops_analytics_api ();
  gpointer state = NULL;
  GstMeta *meta;

  while (api && (meta = gst_buffer_iterate_meta_filtered (buffer, &state, api))) {
    if (!gst_cuda_ops_analytics_foreach_detection (buffer, meta, read_detection, self)) {
      g_set_error_literal (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
          "sink_0 has a meta of GstAnalytics, but that library's functions cannot be found. Link "
          "it as a shared library.");
      return FALSE;
    }
  }
  return TRUE;
}

/* DeepStream */

static gboolean
counts_object (Reader *self, const GstCudaOpsBatchObject *object)
{
  gchar number[sizeof "-2147483648"];

  if (counts (self, object->name ? object->name : ""))
    return TRUE;
  g_snprintf (number, sizeof number, "%d", object->class_id);
  self->lacks_types |= !object->name && self->types[strspn (self->types, "0123456789 " SEPARATORS)];
  return lists (self->types, number);
}

/* Behind a tiler, the objects of all slots lie in one frame. */
static void
read_object (const GstCudaOpsBatchObject *object, gpointer data)
{
  Reader *self = data;
  const gfloat *box = object->box;

  if (counts_object (self, object)) {
    add (self,
        (GstCudaOpsRoi){
            gst_cuda_ops_box_enclose (box[0], box[1], box[2], box[3], object->angle * G_PI / 180),
            self->n_items == 1 ? 0 : object->slot, object->name ? object->name : "",
            (gint64) object->id });
  }
}

static gboolean
read_batch_meta (Reader *self, GstCudaOpsBatchMeta *meta, GError **error)
{
  gst_cuda_ops_batch_meta_foreach_object (meta, read_object, self);
  if (self->lacks_types) {
    g_set_error_literal (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
        "sink_0 has objects of a release of DeepStream whose labels cannot be read. Give roi-type "
        "the numbers of their classes, or leave it unset.");
  }
  return !self->lacks_types;
}

static gint
compare_items (gconstpointer first, gconstpointer second)
{
  const GstCudaOpsRoi *a = first, *b = second;

  return (a->item > b->item) - (a->item < b->item);
}

gboolean
gst_cuda_ops_rois_read (
    GArray *rois, const GstCudaOpsFrame *frame, const gchar *types, GError **error)
{
  Reader reader = { rois, frame ? gst_cuda_ops_frame_n_items (frame) : 0,
    lists_all (types) ? NULL : types };
  GstBuffer *buffer = frame ? frame->source : NULL;
  GstCudaOpsBatchMeta *batch;

  g_array_set_size (rois, 0);
  if (!buffer)
    return TRUE;

  read_video_metas (&reader, buffer);
  if (!read_analytics_metas (&reader, buffer, error))
    return FALSE;
  batch = gst_cuda_ops_buffer_get_batch_meta (buffer);
  if (batch && !read_batch_meta (&reader, batch, error))
    return FALSE;

  if (reader.n_items > 1)
    g_array_sort (rois, compare_items);
  return TRUE;
}
