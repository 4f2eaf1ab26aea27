/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "guards.h"

#include <math.h>

#include "mask.h"
#include "schedule.h"

/* How far from a pixel of the result a value is read, along x and along y. It may be infinite. */
typedef struct {
  gdouble along[2];
} Reach;

static gboolean
is_bounded (Reach reach)
{
  return MAX (reach.along[0], reach.along[1]) <= GST_CUDA_OPS_MAX_FRAME_SIDE;
}

static gboolean
is_mask (const GstCudaOpsGraph *graph, const GstCudaOpsValue *value)
{
  const GstCudaOpsBuffer *buffer = value->kind == GST_CUDA_OPS_VALUE_READ
      ? gst_cuda_ops_buffers_at (gst_cuda_ops_graph_buffers (graph), value->index)
      : NULL;

  return buffer && buffer->role == GST_CUDA_OPS_BUFFER_MASK &&
      buffer->pad == GST_CUDA_OPS_MASK_OF_OUTPUT;
}

/* Reach */

/* A range does not rule out NaN, which may come from outside. */
static gdouble
magnitude (const GstCudaOpsValue *value)
{
  return value->range.bounded && !value->parameters && !(value->traits & GST_CUDA_OPS_RELOADS) &&
          !(value->traits & GST_CUDA_OPS_LOADS) && value->passes == 0
      ? MAX (-value->range.low, value->range.high)
      : INFINITY;
}

/* The most pixels by which @coordinate, or a neighbour that it interpolates, is off @axis. */
static gdouble
distance (const GstCudaOpsValue *coordinate, GstCudaOpsValueKind axis)
{
  gdouble sum = 0;

  while (gst_cuda_ops_value_is_op (coordinate, GST_CUDA_OPS_OP_ADD) ||
      gst_cuda_ops_value_is_op (coordinate, GST_CUDA_OPS_OP_SUB)) {
    const guint offset = coordinate->index == GST_CUDA_OPS_OP_SUB ||
        coordinate->args[0]->traits & GST_CUDA_OPS_BY_PIXEL;

    sum += magnitude (coordinate->args[offset]);
    coordinate = coordinate->args[!offset];
  }
  return coordinate->kind == axis ? ceil (sum) : INFINITY;
}

/* How much further than @value itself its argument at @index is read. The pixels that share chroma
 * lie in one cell. */
static Reach
reach_of_argument (const GstCudaOpsValue *value, guint index)
{
  const GstCudaOpsValueGrid *own = &value->grid, *other = &value->args[index]->grid;

  if (other->height > 0 && (own->width != other->width || own->height != other->height))
    return (Reach){ { INFINITY, INFINITY } };

  switch (value->kind) {
    case GST_CUDA_OPS_VALUE_PLACE:
      return index > 0 ? (Reach){ { 0 } }
                       : (Reach){ { distance (value->args[1], GST_CUDA_OPS_VALUE_X),
                             distance (value->args[2], GST_CUDA_OPS_VALUE_Y) } };
    case GST_CUDA_OPS_VALUE_SITE:
    case GST_CUDA_OPS_VALUE_PICK:
    case GST_CUDA_OPS_VALUE_LIST:
    case GST_CUDA_OPS_VALUE_OP:
    case GST_CUDA_OPS_VALUE_CONVERT:
    case GST_CUDA_OPS_VALUE_ROUND:
    case GST_CUDA_OPS_VALUE_CHROMA_MEAN:
    case GST_CUDA_OPS_VALUE_STORED:
    case GST_CUDA_OPS_VALUE_LOOP:
      return (Reach){ { 0 } };
    default:
      return (Reach){ { INFINITY, INFINITY } };
  }
}

/* By id. It gives that of the mask in @of_mask, which is negative if they do not read it. */
static Reach *
find_reaches (const GstCudaOpsGraph *graph, const GPtrArray *roots, Reach *of_mask)
{
  g_autoptr (GPtrArray) values = gst_cuda_ops_graph_needed (graph, roots);
  Reach *reaches = g_new0 (Reach, gst_cuda_ops_graph_size (graph));

  *of_mask = (Reach){ { -1, -1 } };
  for (guint i = values->len; i-- > 0;) {
    const GstCudaOpsValue *value = values->pdata[i];

    if (is_mask (graph, value))
      *of_mask = reaches[value->id];
    for (guint j = 0; j < value->n_args; j++) {
      const Reach more = reach_of_argument (value, j);
      gdouble *along = reaches[value->args[j]->id].along;

      for (guint axis = 0; axis < 2; axis++)
        along[axis] = MAX (along[axis], reaches[value->id].along[axis] + more.along[axis]);
    }
  }
  return reaches;
}

/* Far from regions */

/* What is certain about a value there. */
typedef struct {
  gboolean is_zero; /* of either sign */
  gboolean is_finite; /* so is all that it is made from, which rules out NaN */
} Facts;

static gboolean
gives_zero (const GstCudaOpsValue *op, const Facts *facts)
{
  const Facts first = facts[op->args[0]->id], last = facts[op->args[op->n_args - 1]->id];

  switch (op->index) {
    case GST_CUDA_OPS_OP_ADD:
    case GST_CUDA_OPS_OP_MIN:
    case GST_CUDA_OPS_OP_MAX:
      return first.is_zero && last.is_zero;
    case GST_CUDA_OPS_OP_SELECT:
      return facts[op->args[1]->id].is_zero && last.is_zero;
    case GST_CUDA_OPS_OP_MUL:
      return (first.is_zero && last.is_finite) || (first.is_finite && last.is_zero);
    case GST_CUDA_OPS_OP_DIV:
      return first.is_zero && last.is_finite && op->args[1]->range.low >= G_MINFLOAT;
    default:
      return FALSE;
  }
}

static Facts
find_facts (const GstCudaOpsGraph *graph, const GstCudaOpsValue *value, const Facts *facts)
{
  Facts own = { is_mask (graph, value),
    value->range.bounded && MAX (-value->range.low, value->range.high) < G_MAXFLOAT / 2 };

  /* A loop's carry has no range, so its term counts. */
  if (value->kind == GST_CUDA_OPS_VALUE_LOOP) {
    const Facts term = facts[value->args[0]->args[1]->id];

    return (Facts){ term.is_zero, own.is_finite && term.is_finite };
  }
  for (guint i = 0; i < value->n_args; i++)
    own.is_finite &= facts[value->args[i]->id].is_finite;
  if (value->kind == GST_CUDA_OPS_VALUE_OP)
    own.is_zero = gives_zero (value, facts);
  if (value->kind == GST_CUDA_OPS_VALUE_PLACE || value->kind == GST_CUDA_OPS_VALUE_STORED)
    own.is_zero = facts[value->args[0]->id].is_zero;
  return own;
}

/* Whether @value mixes nothing into samples, which are never -0. */
static gboolean
mixes_nothing (const GstCudaOpsValue *value, const Facts *facts)
{
  return gst_cuda_ops_value_is_op (value, GST_CUDA_OPS_OP_MIX) &&
      facts[value->args[2]->id].is_zero && facts[value->args[1]->id].is_finite &&
      facts[value->args[0]->id].is_finite && !(value->args[0]->traits & GST_CUDA_OPS_COMPUTES);
}

/* @far has that of each argument of @value, by id. What lies in memory stays as it is, unless it
 * comes to a constant. The emitter folds the rest. */
static const GstCudaOpsValue *
far_value (GstCudaOpsGraph *graph, const GstCudaOpsValue *value, const GstCudaOpsValue *const *far)
{
  const GstCudaOpsValue *first = value->n_args > 0 ? far[value->args[0]->id] : NULL;

  if (!first)
    return is_mask (graph, value) ? CONSTANT (0) : value;
  if (first != value->args[0] && gst_cuda_ops_value_is_constant (first) &&
      (value->kind == GST_CUDA_OPS_VALUE_STORED ||
          (value->kind == GST_CUDA_OPS_VALUE_PLACE && first->number_now == 0)))
    return first;
  if (value->kind == GST_CUDA_OPS_VALUE_LOOP && first->index != GST_CUDA_OPS_OP_ADD &&
      first->args[1] == CONSTANT (0))
    return first->args[1];
  return gst_cuda_ops_value_starts_stage (value) ? value
                                                 : gst_cuda_ops_graph_rebuild (graph, value, far);
}

GPtrArray *
gst_cuda_ops_roots_far_from_regions (GstCudaOpsGraph *graph, const GPtrArray *roots)
{
  g_autoptr (GPtrArray) values = gst_cuda_ops_graph_needed (graph, roots);
  g_autofree const GstCudaOpsValue **far =
      g_new0 (const GstCudaOpsValue *, gst_cuda_ops_graph_size (graph));
  g_autofree Facts *facts = g_new0 (Facts, gst_cuda_ops_graph_size (graph));
  GstCudaOpsTraits traits = 0;
  GPtrArray *far_roots;
  Reach reach;

  g_free (find_reaches (graph, roots, &reach));
  for (guint i = 0; i < roots->len; i++)
    traits |= ((const GstCudaOpsValue *) roots->pdata[i])->traits;
  if (!(traits & GST_CUDA_OPS_FILTERS) || reach.along[0] < 0 || !is_bounded (reach) ||
      gst_cuda_ops_schedule () & GST_CUDA_OPS_SCHEDULE_EVERYWHERE)
    return NULL;

  for (guint i = 0; i < values->len; i++) {
    const GstCudaOpsValue *value = values->pdata[i];

    facts[value->id] = find_facts (graph, value, facts);
    far[value->id] =
        mixes_nothing (value, facts) ? far[value->args[0]->id] : far_value (graph, value, far);
  }
  far_roots = g_ptr_array_new ();
  for (guint i = 0; i < roots->len; i++)
    g_ptr_array_add (far_roots, (gpointer) far[((const GstCudaOpsValue *) roots->pdata[i])->id]);
  return far_roots;
}

/* Stages */

static guint64
buffers_loaded (const GstCudaOpsStage *stage)
{
  guint64 buffers = 0;

  for (const GstCudaOpsStep *step = stage->steps; step < stage->steps + stage->n_steps; step++) {
    if (step->kind == GST_CUDA_OPS_STEP_LOAD)
      buffers |= GST_CUDA_OPS_BIT (stage->views[step->index].buffer);
  }
  return buffers;
}

static gdouble
steps_per_pixel (const GstCudaOpsStage *stage)
{
  return (gdouble) stage->n_steps / stage->cell_width / stage->cell_height;
}

static gboolean
saves_work (
    const GstCudaOpsStage *far, const GstCudaOpsStage *near, const GstCudaOpsBuffers *buffers)
{
  return 2 * steps_per_pixel (far) < steps_per_pixel (near) ||
      buffers_loaded (near) & ~buffers_loaded (far) &
      gst_cuda_ops_buffers_with_role (buffers, GST_CUDA_OPS_BUFFER_TEMPORARY);
}

static gboolean
can_have_guard (const GstCudaOpsStage *stage, const GstCudaOpsBuffers *buffers)
{
  GstCudaOpsStage guarded = *stage;

  return stage->cell_width > 0 && stage->runs == GST_CUDA_OPS_RUNS_ALWAYS &&
      buffers->len < GST_CUDA_OPS_MAX_BUFFERS &&
      ++guarded.n_views <= GST_CUDA_OPS_MAX_STAGE_VIEWS &&
      gst_cuda_ops_stage_fits_argument (&guarded);
}

static guint
unit_of (const GstCudaOpsStage *stage, guint axis)
{
  return axis == 0 ? stage->cell_width * GST_CUDA_OPS_GUARD_COLUMNS
                   : stage->cell_height * GST_CUDA_OPS_GUARD_ROWS;
}

/* @stage is needed as far as @reach from the cells in which @near is, and that as far as @of_mask
 * from a region. */
static void
add_guard (GstCudaOpsStage *stage, Reach reach, const GstCudaOpsStage *near, Reach of_mask,
    GstCudaOpsBuffers *buffers)
{
  const guint columns = (stage->columns - 1) / GST_CUDA_OPS_GUARD_COLUMNS + 1;
  const guint rows = (stage->rows - 1) / GST_CUDA_OPS_GUARD_ROWS + 1;
  GstCudaOpsBuffer guard = { GST_CUDA_OPS_BUFFER_GUARD, GST_CUDA_OPS_N_MASKS + buffers->len,
    .layout = { GST_CUDA_OPS_FAMILY_TENSOR, { GST_CUDA_OPS_UINT8 }, 1, .width = columns,
        .height = rows, .size = (gsize) columns * rows, .strides[0] = (gint) columns } };

  for (guint axis = 0; axis < 2; axis++) {
    guard.cover[axis] = (GstCudaOpsCover){ (guint) of_mask.along[axis], unit_of (near, axis),
      (guint) reach.along[axis], unit_of (stage, axis) };
  }
  stage->views = g_renew (GstCudaOpsView, stage->views, stage->n_views + 1);
  stage->views[stage->n_views++] = gst_cuda_ops_surface_view (
      &(GstCudaOpsSurface){ gst_cuda_ops_buffers_put (buffers, &guard), &guard.layout }, 0);
  stage->has_guard = TRUE;
  stage->seamless = FALSE;
}

void
gst_cuda_ops_guard_stages (GPtrArray *stages, GstCudaOpsStage *far, GstCudaOpsGraph *graph,
    const GPtrArray *roots, const GstCudaOpsTemporaries *temporaries)
{
  GstCudaOpsBuffers *buffers = gst_cuda_ops_graph_buffers (graph);
  GstCudaOpsStage *near = stages->pdata[stages->len - 1];
  g_autofree Reach *reaches = NULL;
  guint64 needed_everywhere = 0;
  Reach of_mask;

  if (!can_have_guard (near, buffers) || !saves_work (far, near, buffers)) {
    gst_cuda_ops_stage_free (far);
    return;
  }
  reaches = find_reaches (graph, roots, &of_mask);
  add_guard (near, (Reach){ { 0 } }, near, of_mask, buffers);
  g_ptr_array_insert (stages, (gint) stages->len - 1, far);

  for (guint i = stages->len - 1; i-- > 0;) {
    GstCudaOpsStage *stage = stages->pdata[i];
    const guint buffer = stage->n_stores > 0 ? stage->views[stage->stores[0].view].buffer : 0;
    const GstCudaOpsValue *value = gst_cuda_ops_temporaries_value (temporaries, buffer);

    if (value && (value->kind == GST_CUDA_OPS_VALUE_STORED || value->turns > 0) &&
        !(needed_everywhere >> buffer & 1) && is_bounded (reaches[value->id]) &&
        can_have_guard (stage, buffers))
      add_guard (stage, reaches[value->id], near, of_mask, buffers);
    else
      needed_everywhere |= buffers_loaded (stage);
  }

  /* Guarded stages that follow each other can be one kernel. */
  for (guint i = stages->len - 2; i > 0 && ((GstCudaOpsStage *) stages->pdata[i - 1])->has_guard;
       i--) {
    stages->pdata[i] = stages->pdata[i - 1];
    stages->pdata[i - 1] = far;
  }
}
