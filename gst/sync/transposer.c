/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "transposer.h"

#include <string.h>

#include "file-filter.h"

/* So many columns of the result are filled row by row, each from a run of its own. */
#define STRIP 32
#define PIECE_BYTES (1 << 20)
/* Marks the buffers that are already in order. */
#define TRANSPOSED g_quark_from_static_string ("gst-cuda-ops-transposed")

struct _GstCudaOpsTransposer {
  gsize lengths[GST_CUDA_OPS_MAX_RANK]; /* of the axes above 1, innermost first as they come */
  guint rank;
  gsize sample_size, size;
  guint8 *array; /* NULL between two */
  gsize filled;
};

GstCudaOpsTransposer *
gst_cuda_ops_transposer_new (const GstCudaOpsNpyHeader *header)
{
  GstCudaOpsTransposer *self = g_new0 (GstCudaOpsTransposer, 1);

  for (guint i = 0; i < header->rank; i++) {
    const guint64 length = header->shape[header->fortran ? i : header->rank - 1 - i];

    if (length > 1)
      self->lengths[self->rank++] = length;
  }
  self->sample_size = gst_cuda_ops_encoding_size (&header->encoding);
  self->size = gst_cuda_ops_npy_header_bytes (header);
  return self;
}

void
gst_cuda_ops_transposer_free (GstCudaOpsTransposer *self)
{
  g_free (self->array);
  g_free (self);
}

/* Where the run starts that becomes @column of the result, whose rows are the innermost axis. */
static gsize
find_run (const GstCudaOpsTransposer *self, gsize column)
{
  gsize place = 0;

  for (guint i = self->rank - 1; i > 1; i--) {
    place = (place + column % self->lengths[i]) * self->lengths[i - 1];
    column /= self->lengths[i];
  }
  return (place + column) * self->lengths[0] * self->sample_size;
}

static inline __attribute__ ((always_inline)) void
copy_strip (
    gsize size, guint8 *to, gsize row_bytes, const guint8 *const *runs, gsize n_runs, gsize rows)
{
  for (gsize row = 0; row < rows; row++) {
    for (gsize i = 0; i < n_runs; i++)
      memcpy (to + row * row_bytes + i * size, runs[i] + row * size, size);
  }
}

static void
transpose (const GstCudaOpsTransposer *self, guint8 *to)
{
  const gsize rows = self->lengths[0], row_bytes = self->size / rows;
  const gsize size = self->sample_size, columns = row_bytes / size;

  for (gsize first = 0; first < columns; first += STRIP, to += STRIP * size) {
    const gsize count = MIN (columns - first, STRIP);
    const guint8 *runs[STRIP];

    for (gsize i = 0; i < count; i++)
      runs[i] = self->array + find_run (self, first + i);
    if (size == 1)
      copy_strip (1, to, row_bytes, runs, count, rows);
    else if (size == 2)
      copy_strip (2, to, row_bytes, runs, count, rows);
    else if (size == 4)
      copy_strip (4, to, row_bytes, runs, count, rows);
    else if (size == 8)
      copy_strip (8, to, row_bytes, runs, count, rows);
    else
      copy_strip (size, to, row_bytes, runs, count, rows);
  }
}

static gboolean
refuse (GQueue *results)
{
  g_queue_push_tail (results,
      gst_cuda_ops_event_new_refusal (
          g_error_new_literal (GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_NO_SPACE_LEFT,
              "has an array that there is no memory to reorder. Save np.ascontiguousarray(x).")));
  return FALSE;
}

/* In pieces, so that the jobs stay small. */
static gboolean
finish_array (GstCudaOpsTransposer *self, GQueue *results)
{
  guint8 *data = g_try_malloc (self->size);
  g_autoptr (GstBuffer) whole = NULL;

  if (!data)
    return refuse (results);
  transpose (self, data);
  g_clear_pointer (&self->array, g_free);
  self->filled = 0;

  whole = gst_buffer_new_wrapped (data, self->size);
  for (gsize at = 0; at < self->size; at += PIECE_BYTES) {
    GstBuffer *piece = gst_buffer_copy_region (
        whole, GST_BUFFER_COPY_MEMORY, at, MIN (self->size - at, PIECE_BYTES));

    gst_mini_object_set_qdata (GST_MINI_OBJECT (piece), TRANSPOSED, self, NULL);
    g_queue_push_tail (results, piece);
  }
  return TRUE;
}

/* A buffer may go on into the next array. */
static gboolean
take_buffer (GstCudaOpsTransposer *self, GstBuffer *buffer, GQueue *results)
{
  for (gsize at = 0, taken; at < gst_buffer_get_size (buffer); at += taken) {
    if (!self->array && !(self->array = g_try_malloc (self->size)))
      return refuse (results);
    taken = MIN (gst_buffer_get_size (buffer) - at, self->size - self->filled);
    gst_buffer_extract (buffer, at, self->array + self->filled, taken);
    self->filled += taken;
    if (self->filled == self->size && !finish_array (self, results))
      return FALSE;
  }
  return TRUE;
}

static gboolean
is_new_buffer (GstMiniObject *item)
{
  return GST_IS_BUFFER (item) && !gst_mini_object_get_qdata (item, TRANSPOSED);
}

void
gst_cuda_ops_transposer_run (GstCudaOpsTransposer *self, GstQueueArray *items)
{
  GQueue results = G_QUEUE_INIT;

  while (results.length == 0 && is_new_buffer (gst_queue_array_peek_head (items))) {
    g_autoptr (GstBuffer) buffer = gst_queue_array_pop_head (items);

    take_buffer (self, buffer, &results);
  }
  while (results.length > 0 && !gst_queue_array_is_empty (items))
    g_queue_push_tail (&results, gst_queue_array_pop_head (items));
  while (results.length > 0)
    gst_queue_array_push_tail (items, g_queue_pop_head (&results));
}
