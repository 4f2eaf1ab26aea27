/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "luts.h"

#include "gst/plan/schedule.h"

#include <string.h>

#include "cost.h"

/* A function of fewer instructions keeps up with memory as it is. */
#define MIN_FUNCTION_COST 12
/* To turn a number into a sample, which a table does too. */
#define ENCODING_COST 2
/* A thread needs a value of the whole frame only once, so it must be dearer to pay for a barrier.
 */
#define MIN_SINGLE_COST GST_CUDA_OPS_CALL_COST
#define MAX_BYTES 8192
/* Of 48 KiB. The bins of percentiles, or the exchange of wide stores, take up to 32. */
#define FREE_BYTES 16000
/* Two folds, each with a double for each of eight warps. */
#define REDUCTION_BYTES 128

/* What a value depends on, if it is not the one load of that index. */
#define FRAME (G_MAXUINT - 1)
#define CELL G_MAXUINT

typedef struct {
  guint op, type, args[3];
  guint view, offset; /* of a load; the first counts from 1 */
  GstCudaOpsCoordinate at[3]; /* likewise, without the steps that they name */
} Function;

typedef struct {
  guint source;
  guint function; /* equal for steps that do the same to their sources */
  Function definition;
  gboolean is_used;
  const GstCudaOpsView *stored; /* if all its uses are stores in the encoding of this view */
} Value;

typedef struct {
  const GstCudaOpsStage *stage;
  GstCudaOpsLuts *luts;
  Value *values;
  gsize bytes;
} Search;

static guint
hash_function (gconstpointer data)
{
  const Function *function = data;

  return ((function->op * 1000003 + function->args[0]) * 1000003 + function->args[1]) * 1000003 +
      function->args[2];
}

static gboolean
functions_equal (gconstpointer a, gconstpointer b)
{
  return memcmp (a, b, sizeof (Function)) == 0;
}

/* Whether it is a load whose place is fixed, or follows from other steps alone. */
static gboolean
is_look_up (const GstCudaOpsStep *step)
{
  gboolean looks_up = step->kind == GST_CUDA_OPS_STEP_LOAD && !gst_cuda_ops_step_resamples (step);

  for (guint i = 0; i < G_N_ELEMENTS (step->at); i++) {
    looks_up &= step->at[i].axis == GST_CUDA_OPS_AXIS_VALUE ||
        gst_cuda_ops_coordinate_is_fixed (&step->at[i]);
  }
  return looks_up;
}

/* Whether the step at @index is worked out from its source, and is not that itself. */
static gboolean
is_derived (const Search *self, guint index)
{
  const GstCudaOpsStep *step = &self->stage->steps[index];

  return step->kind == GST_CUDA_OPS_STEP_OP ||
      (is_look_up (step) && self->values[index].source != index);
}

static void
trace_function (Search *self, guint index)
{
  const GstCudaOpsStep *step = &self->stage->steps[index];
  Value *value = &self->values[index];

  value->definition = (Function){ step->op, step->type };
  if (step->kind == GST_CUDA_OPS_STEP_LOAD) {
    value->definition.view = 1 + step->index;
    value->definition.offset = step->offset;
  }
  for (guint i = 0; i < G_N_ELEMENTS (step->args); i++) {
    const Value *arg;

    value->definition.at[i] = step->at[i];
    value->definition.at[i].value = 0;
    if (step->args[i] == GST_CUDA_OPS_NO_STEP)
      continue;
    arg = &self->values[step->args[i]];
    value->definition.args[i] = arg->function;
    if (arg->source != FRAME && arg->source != value->source)
      value->source = value->source == FRAME ? arg->source : CELL;
  }
}

static void
trace_sources (Search *self)
{
  const GstCudaOpsStage *stage = self->stage;
  g_autoptr (GHashTable) functions = g_hash_table_new (hash_function, functions_equal);

  for (guint i = 0; i < stage->n_steps; i++) {
    const GstCudaOpsStep *step = &stage->steps[i];
    Value *value = &self->values[i];

    *value = (Value){ FRAME, i };
    if (step->kind == GST_CUDA_OPS_STEP_OP || is_look_up (step))
      trace_function (self, i);
    if (step->kind == GST_CUDA_OPS_STEP_OP || (is_look_up (step) && value->source != CELL)) {
      const Value *known = g_hash_table_lookup (functions, &value->definition);

      if (known)
        value->function = known->function;
      else
        g_hash_table_insert (functions, &value->definition, value);
    } else if (step->kind == GST_CUDA_OPS_STEP_LOAD) {
      const GstCudaOpsEncoding *encoding = &stage->views[step->index].encoding;

      value->source =
          gst_cuda_ops_encoding_size (encoding) == 1 && !gst_cuda_ops_step_resamples (step) ? i
                                                                                            : CELL;
      value->function = stage->n_steps + encoding->type;
    } else if (!gst_cuda_ops_coordinate_is_fixed (&step->at[0])) {
      value->source = CELL;
    }
  }
}

/* Whether the steps between that at @root and its source cost @least or more, as a gather does. */
static gboolean
is_costly (const Search *self, guint root, guint least)
{
  guint found[3 * MAX (MIN_FUNCTION_COST, MIN_SINGLE_COST) + 1] = { root }, n_found = 1, cost = 0;

  for (guint i = 0; i < n_found && cost < least; i++) {
    const GstCudaOpsStep *step = &self->stage->steps[found[i]];

    if (step->kind == GST_CUDA_OPS_STEP_OP)
      cost += gst_cuda_ops_op_cost (self->stage, step);
    else if (self->values[root].source != FRAME)
      return TRUE;
    for (guint j = 0;
         step->kind == GST_CUDA_OPS_STEP_OP && j < gst_cuda_ops_operators[step->op].arity; j++) {
      const guint arg = step->args[j];
      gboolean counts =
          is_derived (self, arg) && self->values[arg].source == self->values[root].source;

      for (guint k = 0; k < n_found; k++)
        counts &= found[k] != arg;
      if (counts)
        found[n_found++] = arg;
    }
  }
  return cost >= least;
}

/* Whether the views, of which either may be NULL, turn a number into the same sample. */
static gboolean
encode_alike (const GstCudaOpsView *a, const GstCudaOpsView *b)
{
  if (!a || !b)
    return a == b;
  return a->encoding.type == b->encoding.type && a->encoding.scaled == b->encoding.scaled &&
      gst_cuda_ops_encoding_highest (&a->encoding) == gst_cuda_ops_encoding_highest (&b->encoding);
}

/* Notes a store of the step at @index to @view, or with NULL any other use. */
static void
use (Search *self, guint index, const GstCudaOpsView *view)
{
  Value *value;

  if (index == GST_CUDA_OPS_NO_STEP)
    return;
  value = &self->values[index];
  value->stored = !value->is_used || encode_alike (value->stored, view) ? view : NULL;
  value->is_used = TRUE;
}

static void
use_results (Search *self)
{
  const GstCudaOpsStage *stage = self->stage;

  for (guint i = 0; i < stage->n_stores; i++) {
    for (guint j = 0; j < stage->stores[i].n_values; j++)
      use (self, stage->stores[i].values[j],
          stage->stores[i].tallies || stage->turns ? NULL : &stage->views[stage->stores[i].view]);
  }
  for (guint i = 0; i < stage->n_reductions; i++) {
    for (guint j = 0; j < stage->reductions[i].n_values; j++)
      use (self, stage->reductions[i].values[j], NULL);
    use (self, stage->reductions[i].origin, NULL);
  }
}

/* The table for the step at @index, if it is worth one and there is room. */
static const GstCudaOpsLut *
find_table (Search *self, guint index)
{
  const Value *value = &self->values[index];
  const gboolean single = value->source == FRAME;
  const GstCudaOpsLut wanted = { index, single ? 1 : GST_CUDA_OPS_LUT_ENTRIES, value->stored };
  const gsize number_size = gst_cuda_ops_samples[self->stage->steps[index].type].size;
  const gsize bytes = wanted.entries *
      (wanted.samples ? gst_cuda_ops_encoding_size (&wanted.samples->encoding) : number_size);
  GstCudaOpsLuts *luts = self->luts;

  if (value->source == CELL || !is_derived (self, index) ||
      !is_costly (self, index,
          single ? MIN_SINGLE_COST : MIN_FUNCTION_COST - (wanted.samples ? ENCODING_COST : 0)))
    return NULL;

  for (guint i = 0; i < luts->n_tables; i++) {
    if (self->values[luts->tables[i].step].function == value->function &&
        encode_alike (luts->tables[i].samples, wanted.samples))
      return &luts->tables[i];
  }
  if (luts->n_tables == GST_CUDA_OPS_MAX_LUTS || self->bytes + bytes > MAX_BYTES ||
      self->bytes + bytes + (gsize) REDUCTION_BYTES * self->stage->n_reductions > FREE_BYTES)
    return NULL;

  self->bytes += bytes;
  luts->fates[index].fills |= !single;
  luts->fates[index].fills_single |= single;
  luts->tables[luts->n_tables] = wanted;
  return &luts->tables[luts->n_tables++];
}

/* All that uses the step is decided, so a table takes in as much as it can. */
static void
decide (Search *self, guint index)
{
  const GstCudaOpsStep *step = &self->stage->steps[index];
  const Value *value = &self->values[index];
  GstCudaOpsFate *fates = self->luts->fates, *fate = &fates[index];

  fate->lut = value->is_used ? find_table (self, index) : NULL;
  fate->computed = value->is_used && !fate->lut;
  if (fate->lut && value->source != FRAME) {
    fate->key = value->source;
    fates[fate->key].is_key = TRUE;
  }

  for (guint i = 0; i < G_N_ELEMENTS (step->args); i++) {
    const guint arg = step->args[i];

    if (fate->computed || fate->is_key)
      use (self, arg, NULL);
    if (arg != GST_CUDA_OPS_NO_STEP && is_derived (self, index)) {
      fates[arg].fills |= fate->fills;
      fates[arg].fills_single |= fate->fills_single;
    }
  }
}

GstCudaOpsLuts *
gst_cuda_ops_luts_new (const GstCudaOpsStage *stage, gboolean wanted)
{
  g_autofree Value *values = g_new0 (Value, stage->n_steps);
  Search search = { stage,
    g_malloc0 (sizeof (GstCudaOpsLuts) + stage->n_steps * sizeof (GstCudaOpsFate)), values };

  wanted &= (stage->streams || stage->columns > 1 || stage->rows > 1) &&
      !(gst_cuda_ops_schedule () & GST_CUDA_OPS_SCHEDULE_COMPUTED);
  if (wanted) {
    trace_sources (&search);
    use_results (&search);
  }
  for (guint i = stage->n_steps; i-- > 0;) {
    if (wanted)
      decide (&search, i);
    else
      search.luts->fates[i].computed = TRUE;
  }
  return search.luts;
}
