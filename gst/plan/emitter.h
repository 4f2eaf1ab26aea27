/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Builds a stage. A step that stands already is not added again, constants are folded, and what no
 * store needs is dropped. None of that changes a bit of the result. Private to this folder. */

#pragma once

#include "stage.h"

G_BEGIN_DECLS

typedef struct _GstCudaOpsEmitter GstCudaOpsEmitter;

/* For a grid of @columns by @rows; see GstCudaOpsStage. */
GstCudaOpsEmitter *gst_cuda_ops_emitter_new (
    guint64 columns, guint rows, gboolean streams, gboolean wide);
void gst_cuda_ops_emitter_free (GstCudaOpsEmitter *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstCudaOpsEmitter, gst_cuda_ops_emitter_free)

/* The type of the steps that follow, which is at first the working type. Operands are cast to it.
 * With int64, numbers and operators give exact integers of any size, and all else float64. Returns
 * the type so far. */
GstCudaOpsSampleType gst_cuda_ops_emitter_set_type (
    GstCudaOpsEmitter *self, GstCudaOpsSampleType type);
GstCudaOpsSampleType gst_cuda_ops_emitter_type (const GstCudaOpsEmitter *self);

/* Makes the stage one for any size, before its first step. */
void gst_cuda_ops_emitter_vary_sizes (GstCudaOpsEmitter *self);
gboolean gst_cuda_ops_emitter_varies_sizes (const GstCudaOpsEmitter *self);

/* Makes the stage a loop. */
void gst_cuda_ops_emitter_repeat (GstCudaOpsEmitter *self, guint turns);

/* The step that carries the value of the next store from turn to turn. */
guint gst_cuda_ops_emit_carry (GstCudaOpsEmitter *self, gdouble start);

/* Valid while the emitter is. */
const GstCudaOpsStep *gst_cuda_ops_emitter_step (const GstCudaOpsEmitter *self, guint index);

/* Valid until the next load or store. */
const GstCudaOpsView *gst_cuda_ops_emitter_view (const GstCudaOpsEmitter *self, guint index);

/* Adds @step as it is, unless it stands already. */
guint gst_cuda_ops_emit_step (GstCudaOpsEmitter *self, const GstCudaOpsStep *step);

/* A value that is @slope times the cell's column or row, plus @offset, with no rounding. */
typedef struct {
  GstCudaOpsAxis axis; /* NONE for a constant */
  gdouble slope, offset;
  gdouble low, high; /* over the grid */
} GstCudaOpsLine;

/* NULL unless the step at @index is such. */
const GstCudaOpsLine *gst_cuda_ops_emitter_line (const GstCudaOpsEmitter *self, guint index);

/* These return the index of a step. A number is rounded to the emitter's type. */
guint gst_cuda_ops_emit_number (GstCudaOpsEmitter *self, gdouble number);
guint gst_cuda_ops_emit_parameter (GstCudaOpsEmitter *self, guint index);
guint gst_cuda_ops_emit_crop (GstCudaOpsEmitter *self, guint index);
guint gst_cuda_ops_emit_statistic (GstCudaOpsEmitter *self, guint index, GstCudaOpsRange range);
guint gst_cuda_ops_emit_coordinate (GstCudaOpsEmitter *self, GstCudaOpsCoordinate at);
guint gst_cuda_ops_emit_op (GstCudaOpsEmitter *emitter, GstCudaOpsOp op, const guint *args);

/* A number that follows from the size of a frame. In a stage for any size, no step is chosen by its
 * value, and it is never one with a number of another @origin that only happens to be equal. */
guint gst_cuda_ops_emit_size (GstCudaOpsEmitter *self, guint origin, gdouble number);

/* The origin of what this line of the source works out along @axis. */
#define GST_CUDA_OPS_SIZE_ORIGIN(axis) (2 * __LINE__ + ((axis) == GST_CUDA_OPS_AXIS_Y))

/* @value in @type. A float rounds half to even. As an integer it saturates to int64, and NaN is 0.
 */
guint gst_cuda_ops_emit_cast (GstCudaOpsEmitter *emitter, guint value, GstCudaOpsSampleType type);

/* Enough for any finite range. */
#define GST_CUDA_OPS_MAX_WORDS 17

/* An exact integer, in two's complement. See integers.h. */
typedef struct {
  guint words[GST_CUDA_OPS_MAX_WORDS]; /* steps, from the lowest on */
  guint n_words;
  GstCudaOpsRange range;
  guint saturated; /* a word that has the nearest int64, or GST_CUDA_OPS_NO_STEP */
} GstCudaOpsInteger;

/* One word is itself. Several get an index that stands for them, and that no stage has. */
guint gst_cuda_ops_emit_integer (GstCudaOpsEmitter *self, const GstCudaOpsInteger *integer);
GstCudaOpsInteger gst_cuda_ops_emitter_integer (const GstCudaOpsEmitter *self, guint index);

/* Tells the @range of the step at @index, where that does not follow from its operands. */
void gst_cuda_ops_emitter_promise (GstCudaOpsEmitter *self, guint index, GstCudaOpsRange range);

/* The step that is @bit where @at has that bit and else 0, and @at less that. */
guint gst_cuda_ops_emit_coordinate_bit (
    GstCudaOpsEmitter *self, GstCudaOpsCoordinate at, guint bit);
GstCudaOpsCoordinate gst_cuda_ops_coordinate_without_bit (
    GstCudaOpsEmitter *self, GstCudaOpsCoordinate at, guint bit);

/* @value rounded to the float @type, half to even, as a store and a load would. */
guint gst_cuda_ops_emit_rounded (
    GstCudaOpsEmitter *emitter, guint value, GstCudaOpsSampleType type);

/* The emitter of the stage's prologue, and the step that reads the value of one of its steps. */
GstCudaOpsEmitter *gst_cuda_ops_emitter_prologue (GstCudaOpsEmitter *self);
guint gst_cuda_ops_emit_prologue_result (GstCudaOpsEmitter *self, guint index);

/* The value of the step in @choices that @at counts to, which must be below @n_choices. */
guint gst_cuda_ops_emit_choice (
    GstCudaOpsEmitter *self, GstCudaOpsCoordinate at, const guint *choices, guint n_choices);

/* @at holds the column, the row and the channel. Integers of 64 bits stay exact. */
guint gst_cuda_ops_emit_load (GstCudaOpsEmitter *self, const GstCudaOpsView *view, guint offset,
    const GstCudaOpsCoordinate *at);

/* The weighted sum of what the step @load reads, for the pixel (@x, @y) of a resize along @axes. */
guint gst_cuda_ops_emit_resampled (GstCudaOpsEmitter *self, guint load,
    const GstCudaOpsResizeAxis *const *axes, GstCudaOpsCoordinate x, GstCudaOpsCoordinate y);

/* The store's own view is not read. */
void gst_cuda_ops_emit_store (
    GstCudaOpsEmitter *self, const GstCudaOpsView *view, const GstCudaOpsStore *store);

/* Returns the index of the reduction, which may have stood already. */
guint gst_cuda_ops_emit_reduction (GstCudaOpsEmitter *self, const GstCudaOpsReduction *reduction);
void gst_cuda_ops_emit_outcome (GstCudaOpsEmitter *self, const GstCudaOpsOutcome *outcome);

/* The stage of all that has been stored or reduced. Call it once. */
GstCudaOpsStage *gst_cuda_ops_emitter_finish (GstCudaOpsEmitter *self);

/* Shorthands where the emitter is named so. */
#define EMIT(op, ...) \
  gst_cuda_ops_emit_op (emitter, GST_CUDA_OPS_OP_##op, (const guint[3]){ __VA_ARGS__ })
#define SIZE(axis, number) gst_cuda_ops_emit_size (emitter, GST_CUDA_OPS_SIZE_ORIGIN (axis), number)
#define NUMBER(number) gst_cuda_ops_emit_number (emitter, number)

G_END_DECLS
