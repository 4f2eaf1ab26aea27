/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "sources.h"

#include "detach.h"

typedef struct {
  guint64 id;
  GPtrArray *frames; /* those in the last batch that had any */
  GstCudaOpsFrame *before; /* the one before those, or NULL */
  guint64 seen; /* the number of that batch */
  guint taken; /* of @frames, while aligning */
} Source;

struct _GstCudaOpsSources {
  GstCudaOpsKeepFunc keep;
  gpointer user_data;
  GHashTable *sources; /* by id */
  GstCudaOpsFrame *batch; /* the last */
  guint64 n_batches;
};

static void
source_free (gpointer data)
{
  Source *source = data;

  g_ptr_array_unref (source->frames);
  g_clear_pointer (&source->before, gst_cuda_ops_frame_unref);
  g_free (source);
}

GstCudaOpsSources *
gst_cuda_ops_sources_new (GstCudaOpsKeepFunc keep, gpointer user_data)
{
  GstCudaOpsSources *self = g_new (GstCudaOpsSources, 1);

  *self = (GstCudaOpsSources){ keep, user_data,
    g_hash_table_new_full (g_int64_hash, g_int64_equal, NULL, source_free) };
  return self;
}

void
gst_cuda_ops_sources_free (GstCudaOpsSources *self)
{
  g_hash_table_unref (self->sources);
  g_clear_pointer (&self->batch, gst_cuda_ops_frame_unref);
  g_free (self);
}

#define FOR_EACH_SOURCE(self, source) \
  GHashTableIter iter; \
  Source *source; \
  for (g_hash_table_iter_init (&iter, (self)->sources); \
       g_hash_table_iter_next (&iter, NULL, (gpointer *) &(source));)

/* Cameras come and go, and nothing says that one has gone for good. */
static void
forget_oldest (GstCudaOpsSources *self)
{
  const Source *oldest = NULL;

  FOR_EACH_SOURCE (self, source)
  {
    if (!oldest || source->seen < oldest->seen)
      oldest = source;
  }
  g_hash_table_remove (self->sources, &oldest->id);
}

static void
add_item (GstCudaOpsSources *self, GstCudaOpsFrame *item, gboolean remember)
{
  Source *source = g_hash_table_lookup (self->sources, &item->source_id);

  if (!source) {
    source = g_new (Source, 1);
    *source = (Source){ item->source_id,
      g_ptr_array_new_with_free_func ((GDestroyNotify) gst_cuda_ops_frame_unref) };
    g_hash_table_insert (self->sources, &source->id, source);
  } else if (source->seen < self->n_batches) {
    g_clear_pointer (&source->before, gst_cuda_ops_frame_unref);
    if (remember)
      source->before = gst_cuda_ops_frame_ref (source->frames->pdata[source->frames->len - 1]);
    g_ptr_array_set_size (source->frames, 0);
  }
  source->seen = self->n_batches;
  g_ptr_array_add (source->frames, gst_cuda_ops_frame_ref (item));
}

static gboolean
keep_source (GstCudaOpsSources *self, Source *source, GError **error)
{
  for (guint i = 0; i < source->frames->len; i++) {
    if (!self->keep (self->user_data, source->frames->pdata[i], error))
      return FALSE;
  }
  return !source->before || self->keep (self->user_data, source->before, error);
}

static gboolean
add_batch (GstCudaOpsSources *self, GstCudaOpsFrame *batch, gboolean remember, GError **error)
{
  if (self->batch && !gst_cuda_ops_layout_same_shape (&self->batch->layout, &batch->layout))
    g_hash_table_remove_all (self->sources);
  g_clear_pointer (&self->batch, gst_cuda_ops_frame_unref);
  self->batch = gst_cuda_ops_frame_ref (batch);
  self->n_batches++;

  for (guint i = 0; i < batch->items->len; i++)
    add_item (self, batch->items->pdata[i], remember);
  while (g_hash_table_size (self->sources) > GST_CUDA_OPS_MAX_BATCH)
    forget_oldest (self);

  /* A source that has fallen silent must not hold a buffer of the muxer's small pool. */
  FOR_EACH_SOURCE (self, source)
  {
    if (source->seen + 1 == self->n_batches && !keep_source (self, source, error))
      return FALSE;
  }
  return TRUE;
}

gboolean
gst_cuda_ops_sources_follow (GstCudaOpsSources *self, GstCudaOpsFrame *batch,
    GstCudaOpsFrame *before, gboolean remember, GError **error)
{
  if (batch == self->batch)
    return TRUE;
  if (before && before->items && before != self->batch && before != batch &&
      !add_batch (self, before, remember, error))
    return FALSE;
  return add_batch (self, batch, remember, error);
}

gboolean
gst_cuda_ops_sources_keep_history (GstCudaOpsSources *self, GError **error)
{
  FOR_EACH_SOURCE (self, source)
  {
    if (source->before && !self->keep (self->user_data, source->before, error))
      return FALSE;
  }
  return TRUE;
}

static GstCudaOpsFrame *
take_frame (Source *source, gboolean previous)
{
  guint index = MIN (source->taken, source->frames->len - 1);

  source->taken++;
  if (previous && index == 0 && source->before)
    return source->before;
  return source->frames->pdata[previous && index > 0 ? index - 1 : index];
}

GstCudaOpsFrame *
gst_cuda_ops_sources_align (GstCudaOpsSources *self, const GstCudaOpsFrame *main,
    const GstCudaOpsLayout *layout, gboolean previous)
{
  GstCudaOpsFrame *batch = gst_cuda_ops_frame_new (layout);
  gboolean fits = self->batch && gst_cuda_ops_layout_same_shape (&self->batch->layout, layout);

  FOR_EACH_SOURCE (self, known)
  known->taken = 0;

  gst_cuda_ops_frame_make_batch (batch, main->batch_size);
  for (guint i = 0; i < main->items->len; i++) {
    guint64 id = gst_cuda_ops_frame_item (main, i)->source_id;
    Source *source = fits ? g_hash_table_lookup (self->sources, &id) : NULL;

    if (source) {
      g_ptr_array_add (batch->items, gst_cuda_ops_frame_ref (take_frame (source, previous)));
    } else {
      gst_cuda_ops_region_append (
          &gst_cuda_ops_frame_add_item (batch, id)->region, NULL, 0, batch->layout.size);
    }
  }
  return batch;
}

void
gst_cuda_ops_sources_detach (GstCudaOpsSources *self)
{
  gst_cuda_ops_frame_detach (self->batch);
  FOR_EACH_SOURCE (self, source)
  gst_cuda_ops_frame_detach (source->before);
}
