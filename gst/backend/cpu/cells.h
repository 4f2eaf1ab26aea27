/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A block of cells from one row of a grid, and its way between memory and registers. Samples that
 * are already values are used where they lie. */

#pragma once

#include "gst/backend/job.h"
#include "routines.h"

G_BEGIN_DECLS

typedef struct {
  const GstCudaOpsRoutines *const *routines; /* by the type of a step */
  const GstCudaOpsStep *steps;
  const GstCudaOpsView *views;
  const GstCudaOpsWindow *windows;
  guint8 *staging; /* see gst_cuda_ops_cells_staging_size() */
  guint n_rows; /* of the grid */
  guint64 origin; /* see gst_cuda_ops_job_origin() */
  gboolean by_sample; /* each sample of a view counts as a column, and as a cell; see families.h */
  const guint *rings; /* NULL, or as in strips.h */

  /* @count cells of @row from @first on. Registers are filled up to @n_chunks. */
  guint row, turn;
  guint64 first;
  gsize count, n_chunks;
} GstCudaOpsCells;

gsize gst_cuda_ops_cells_staging_size (const GstCudaOpsStage *stage);

/* Where the cells of a row have their samples. It holds for all blocks of that row. */
typedef struct {
  guintptr start; /* of cell 0, even if that is outside */
  gsize cell_bytes;
  guint64 first, end; /* the cells that are inside the view; none for a load that gathers */

  /* The rows of cells before @until follow each other by a @step, which goes round in a ring. */
  guint until;
  gssize step;
  guintptr ring_end;
  gsize ring_bytes;

  /* Of a load. */
  gint64 low, high; /* the cells that need no copy */
  gssize offset; /* of cell 0 in its row */
  gboolean has_values; /* its samples are values as they lie */
  gsize slack; /* the cells that it may read of the rows above and below; see edges.h */
} GstCudaOpsCursor;

/* Once opened, the cursor of a load can seek any row. If it @overruns, it may give anything beyond
 * the ends of that. */
GstCudaOpsCursor gst_cuda_ops_cells_open_load (
    const GstCudaOpsCells *self, const GstCudaOpsStep *load, gboolean overruns);
void gst_cuda_ops_cells_seek_load (
    const GstCudaOpsCells *self, const GstCudaOpsStep *load, GstCudaOpsCursor *cursor);
GstCudaOpsCursor gst_cuda_ops_cells_seek_store (
    const GstCudaOpsCells *self, const GstCudaOpsStore *store);

/* Moves it from the row before to @row. FALSE if it has to seek that. */
static inline gboolean
gst_cuda_ops_cursor_advance (GstCudaOpsCursor *self, guint row)
{
  const guintptr next = self->start + self->step;

  self->start = next < self->ring_end ? next : next - self->ring_bytes;
  return row < self->until;
}

/* The block's first sample, or NULL unless all of the block is inside. */
static inline guint8 *
gst_cuda_ops_cells_locate (const GstCudaOpsCells *self, const GstCudaOpsCursor *cursor)
{
  if (self->first < cursor->first || self->first + self->count > cursor->end)
    return NULL;
  return (guint8 *) (cursor->start +
      self->first * cursor->cell_bytes); /* NOLINT(performance-no-int-to-ptr) */
}

/* Whether the samples are values of @type as they lie. */
static inline gboolean
gst_cuda_ops_cursor_has_values (
    const GstCudaOpsCursor *self, const GstCudaOpsEncoding *encoding, GstCudaOpsSampleType type)
{
  const gsize size = gst_cuda_ops_samples[type].size;
  const gboolean are_words = type == GST_CUDA_OPS_INT64 && encoding->type == GST_CUDA_OPS_UINT64;

  return (encoding->type == type || are_words) && !encoding->swapped && self->cell_bytes == size &&
      (self->start & (size - 1)) == 0;
}

/* The values of so many chunks of a load from the cell @first on, or NULL if they must be copied.
 */
static inline gconstpointer
gst_cuda_ops_cursor_values (const GstCudaOpsCursor *self, guint64 first, gsize n_chunks)
{
  return (gint64) first >= self->low &&
          (gint64) (first + n_chunks * GST_CUDA_OPS_CHUNK) <= self->high
      /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
      ? (gconstpointer) (self->start + first * self->cell_bytes)
      : NULL;
}

/* Gives @count places of @size bytes the values of the column beside them, which has @n_places.
 * They lie from @edge on, or if @count is negative before it. */
void gst_cuda_ops_repeat_column (guint8 *edge, guint size, guint n_places, gssize count);

/* The routines swap uint16 themselves, since video needs that to be fast. */
static inline gboolean
gst_cuda_ops_is_swapped_apart (const GstCudaOpsEncoding *encoding)
{
  return encoding->swapped && encoding->type != GST_CUDA_OPS_UINT16;
}

/* Gives the @places of @at in each cell, clamped to @size. @values has those of its step, if it has
 * one, or only the first if that @is_level. */
void gst_cuda_ops_cells_find (const GstCudaOpsCells *self, const GstCudaOpsCoordinate *at,
    gconstpointer values, guint64 size, gboolean is_level, gint64 *places);

/* These fill @target with the values of @step. @args has those of its arguments, and bit i of
 * @level says that argument i is the same all along the row. */
void gst_cuda_ops_cells_load (const GstCudaOpsCells *self, const GstCudaOpsStep *step,
    const GstCudaOpsCursor *cursor, const gconstpointer *args, guint level, gpointer target);
void gst_cuda_ops_cells_count (const GstCudaOpsCells *self, const GstCudaOpsStep *step,
    const gdouble *numbers, gpointer target);

/* @values has those of each of the store's steps. */
void gst_cuda_ops_cells_store (const GstCudaOpsCells *self, const GstCudaOpsStore *store,
    const GstCudaOpsCursor *cursor, const gconstpointer *values);

G_END_DECLS
