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

  /* Of a load. */
  guintptr row; /* its sample in column 0 */
  gsize row_bytes; /* 0 unless the samples are values as they lie */
  gsize slack; /* how far it may read into the rows above and below; see edges.h */
  guintptr low, high; /* and so it needs no copy between these addresses */
} GstCudaOpsCursor;

/* Once opened, the cursor of a load can seek any row. If it @overruns, it may give anything beyond
 * the ends of that. */
GstCudaOpsCursor gst_cuda_ops_cells_open_load (
    const GstCudaOpsCells *self, const GstCudaOpsStep *load, gboolean overruns);
void gst_cuda_ops_cells_seek_load (
    const GstCudaOpsCells *self, const GstCudaOpsStep *load, GstCudaOpsCursor *cursor);
GstCudaOpsCursor gst_cuda_ops_cells_seek_store (
    const GstCudaOpsCells *self, const GstCudaOpsStore *store);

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
  const guintptr start = self->start + first * self->cell_bytes;

  return start >= self->low && start < self->high &&
          n_chunks * GST_CUDA_OPS_CHUNK * self->cell_bytes <= self->high - start
      ? (gconstpointer) start /* NOLINT(performance-no-int-to-ptr) */
      : NULL;
}

/* Fills @count places of @size bytes with one @column after another, which has @n_places. The first
 * gets the one at @phase. */
void gst_cuda_ops_repeat_column (
    guint8 *to, const guint8 *column, guint size, guint n_places, guint phase, gsize count);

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
