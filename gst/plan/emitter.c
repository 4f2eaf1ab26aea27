/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "emitter.h"

#include <math.h>
#include <string.h>

#include "casts.h"
#include "identities.h"
#include "integers.h"
#include "range.h"
#include "schedule.h"

/* float32 holds every number of a line, and its product with a fraction of one. */
#define LINE_GRAIN 16
#define LINE_LIMIT 0x1p16

/* Above the sum of the magnitudes of any pixel's weights. */
#define MAX_FILTER_GAIN 16

/* Of a stage for any size. Further ones are as other constants, and take a kernel of their own. */
#define MAX_SIZES 64

#define KEY_SIZE (G_STRUCT_OFFSET (GstCudaOpsStep, at) + sizeof ((GstCudaOpsStep *) 0)->at)

typedef struct {
  GstCudaOpsStep step;
  guint index;
  gboolean is_line;
  GstCudaOpsLine line;
  GstCudaOpsInteger *integer; /* if it only stands for several words */
} Entry;

struct _GstCudaOpsEmitter {
  GstCudaOpsStage grid;
  GstCudaOpsSampleType type;
  GPtrArray *entries;
  GHashTable *known; /* the entries, by all of their steps but the range */
  GArray *views, *stores, *numbers, *taps, *reductions, *outcomes;
  GstCudaOpsEmitter *prologue; /* NULL until it is asked for */
};

static guint
hash_step (gconstpointer step)
{
  return gst_cuda_ops_hash_words (step, KEY_SIZE);
}

static gboolean
steps_equal (gconstpointer a, gconstpointer b)
{
  return memcmp (a, b, KEY_SIZE) == 0;
}

static void
free_entry (gpointer entry)
{
  g_free (((Entry *) entry)->integer);
  g_free (entry);
}

static GstCudaOpsSampleType
working_type (const GstCudaOpsEmitter *self)
{
  return self->grid.wide ? GST_CUDA_OPS_FLOAT64 : GST_CUDA_OPS_FLOAT32;
}

/* For the steps that cannot be words. */
static GstCudaOpsSampleType
float_type (const GstCudaOpsEmitter *self)
{
  return self->type == GST_CUDA_OPS_FLOAT32 ? self->type : GST_CUDA_OPS_FLOAT64;
}

GstCudaOpsEmitter *
gst_cuda_ops_emitter_new (guint64 columns, guint rows, gboolean streams, gboolean wide)
{
  GstCudaOpsEmitter *self = g_new (GstCudaOpsEmitter, 1);

  *self = (GstCudaOpsEmitter){
    .grid = { columns, rows, streams, wide },
    .entries = g_ptr_array_new_with_free_func (free_entry),
    .known = g_hash_table_new (hash_step, steps_equal),
    .views = g_array_new (FALSE, FALSE, sizeof (GstCudaOpsView)),
    .stores = g_array_new (FALSE, FALSE, sizeof (GstCudaOpsStore)),
    .numbers = g_array_new (FALSE, FALSE, sizeof (gdouble)),
    .taps = g_array_new (FALSE, FALSE, sizeof (GstCudaOpsTaps)),
    .reductions = g_array_new (FALSE, FALSE, sizeof (GstCudaOpsReduction)),
    .outcomes = g_array_new (FALSE, FALSE, sizeof (GstCudaOpsOutcome)),
  };
  self->type = working_type (self);
  return self;
}

void
gst_cuda_ops_emitter_free (GstCudaOpsEmitter *self)
{
  g_hash_table_unref (self->known);
  g_ptr_array_unref (self->entries);
  g_array_unref (self->views);
  g_array_unref (self->stores);
  g_array_unref (self->numbers);
  for (guint i = 0; i < self->taps->len; i++)
    gst_cuda_ops_taps_clear (&g_array_index (self->taps, GstCudaOpsTaps, i));
  g_array_unref (self->taps);
  g_array_unref (self->reductions);
  g_array_unref (self->outcomes);
  g_clear_pointer (&self->prologue, gst_cuda_ops_emitter_free);
  g_free (self);
}

GstCudaOpsSampleType
gst_cuda_ops_emitter_type (const GstCudaOpsEmitter *self)
{
  return self->type;
}

GstCudaOpsSampleType
gst_cuda_ops_emitter_set_type (GstCudaOpsEmitter *self, GstCudaOpsSampleType type)
{
  const GstCudaOpsSampleType before = self->type;

  self->type = type;
  return before;
}

void
gst_cuda_ops_emitter_vary_sizes (GstCudaOpsEmitter *self)
{
  self->grid.any_size = !self->grid.streams;
}

gboolean
gst_cuda_ops_emitter_varies_sizes (const GstCudaOpsEmitter *self)
{
  return self->grid.any_size;
}

void
gst_cuda_ops_emitter_repeat (GstCudaOpsEmitter *self, guint turns)
{
  self->grid.turns = turns;
}

const GstCudaOpsStep *
gst_cuda_ops_emitter_step (const GstCudaOpsEmitter *self, guint index)
{
  return self->entries->pdata[index];
}

const GstCudaOpsView *
gst_cuda_ops_emitter_view (const GstCudaOpsEmitter *self, guint index)
{
  return &g_array_index (self->views, GstCudaOpsView, index);
}

const GstCudaOpsLine *
gst_cuda_ops_emitter_line (const GstCudaOpsEmitter *self, guint index)
{
  const Entry *entry = self->entries->pdata[index];

  return entry->is_line ? &entry->line : NULL;
}

/* The sum of the lines @a and @b, by their weights. */
static gboolean
weigh_lines (const GstCudaOpsLine *a, gdouble first, const GstCudaOpsLine *b, gdouble second,
    GstCudaOpsLine *sum)
{
  *sum = (GstCudaOpsLine){ MAX (a->axis, b->axis), a->slope * first + b->slope * second,
    a->offset * first + b->offset * second };
  return !a->axis || !b->axis || a->axis == b->axis;
}

static gboolean
combine_lines (const GstCudaOpsEmitter *self, const GstCudaOpsStep *step, GstCudaOpsLine *line)
{
  const GstCudaOpsLine *args[3] = { NULL };

  for (guint i = 0; i < G_N_ELEMENTS (args) && step->args[i] != GST_CUDA_OPS_NO_STEP; i++) {
    if (!(args[i] = gst_cuda_ops_emitter_line (self, step->args[i])))
      return FALSE;
  }
  if (!args[0] || !args[1])
    return FALSE;
  if (step->op == GST_CUDA_OPS_OP_ADD || step->op == GST_CUDA_OPS_OP_SUB)
    return weigh_lines (args[0], 1, args[1], step->op == GST_CUDA_OPS_OP_ADD ? 1 : -1, line);
  if (step->op == GST_CUDA_OPS_OP_MUL && !args[1]->axis)
    return weigh_lines (args[0], args[1]->offset, args[1], 0, line);
  return step->op == GST_CUDA_OPS_OP_MIX && args[2] && !args[2]->axis &&
      fabs (args[2]->offset - 0.5) <= 0.5 &&
      weigh_lines (args[0], 1 - args[2]->offset, args[1], args[2]->offset, line);
}

static gboolean
find_line (const GstCudaOpsEmitter *self, const GstCudaOpsStep *step, GstCudaOpsLine *line)
{
  const GstCudaOpsCoordinate *at = &step->at[0];
  gdouble end;

  if (gst_cuda_ops_step_is_word (step))
    return FALSE;
  if (gst_cuda_ops_step_is_literal (step))
    *line = (GstCudaOpsLine){ .offset = step->number };
  else if (step->kind == GST_CUDA_OPS_STEP_COORDINATE && !at->divisor && !at->modulus)
    *line = (GstCudaOpsLine){ at->axis, at->scale, at->offset };
  else if (step->kind != GST_CUDA_OPS_STEP_OP || !combine_lines (self, step, line))
    return FALSE;

  end = line->axis == GST_CUDA_OPS_AXIS_X ? (gdouble) self->grid.columns : self->grid.rows;
  end = line->offset + line->slope * (end - 1);
  line->low = MIN (line->offset, end);
  line->high = MAX (line->offset, end);
  return !self->grid.streams && MAX (-line->low, line->high) <= LINE_LIMIT &&
      fmod (line->slope * LINE_GRAIN, 1) == 0 && fmod (line->offset * LINE_GRAIN, 1) == 0;
}

static guint
add (GstCudaOpsEmitter *self, GstCudaOpsStep step)
{
  Entry *entry;

  for (guint i = 0; i < G_N_ELEMENTS (step.args); i++) {
    if (step.at[i].axis == GST_CUDA_OPS_AXIS_VALUE &&
        gst_cuda_ops_step_is_word (gst_cuda_ops_emitter_step (self, step.at[i].value)))
      step.at[i].value = gst_cuda_ops_emit_cast (self, step.at[i].value, GST_CUDA_OPS_FLOAT64);
    if (step.at[i].axis == GST_CUDA_OPS_AXIS_VALUE)
      step.args[i] = step.at[i].value;
    else if (step.kind != GST_CUDA_OPS_STEP_OP || i >= gst_cuda_ops_operators[step.op].arity)
      step.args[i] = GST_CUDA_OPS_NO_STEP;
  }

  entry = g_hash_table_lookup (self->known, &step);
  if (!entry) {
    entry = g_new (Entry, 1);
    *entry = (Entry){ step, self->entries->len };
    entry->is_line = find_line (self, &step, &entry->line);
    g_ptr_array_add (self->entries, entry);
    g_hash_table_add (self->known, entry);
  }
  return entry->index;
}

guint
gst_cuda_ops_emit_step (GstCudaOpsEmitter *self, const GstCudaOpsStep *step)
{
  return add (self, *step);
}

/* Unless it is 0, @origin tells how the number follows from sizes. */
static guint
emit_constant (GstCudaOpsEmitter *self, gdouble number, guint origin)
{
  if (self->type == GST_CUDA_OPS_INT64 && isfinite (number) && number == floor (number))
    return gst_cuda_ops_emit_integer_number (self, number);
  number = self->type == GST_CUDA_OPS_FLOAT32 ? (gfloat) number : number;
  return add (self,
      (GstCudaOpsStep){ number, GST_CUDA_OPS_STEP_CONSTANT, .index = origin,
          .type = float_type (self),
          .range = gst_cuda_ops_range_between (number, number, number == floor (number)) });
}

guint
gst_cuda_ops_emit_number (GstCudaOpsEmitter *self, gdouble number)
{
  return emit_constant (self, number, 0);
}

guint
gst_cuda_ops_emit_size (GstCudaOpsEmitter *self, guint origin, gdouble number)
{
  return emit_constant (self, number, self->grid.any_size ? origin : 0);
}

guint
gst_cuda_ops_emit_parameter (GstCudaOpsEmitter *self, guint index)
{
  return add (self,
      (GstCudaOpsStep){ .kind = GST_CUDA_OPS_STEP_PARAMETER,
          .index = index,
          .type = float_type (self),
          .range.whole =
              index == GST_CUDA_OPS_PARAMETER_FRAME || index == GST_CUDA_OPS_PARAMETER_INDEX });
}

guint
gst_cuda_ops_emit_crop (GstCudaOpsEmitter *self, guint index)
{
  return add (self,
      (GstCudaOpsStep){
          .kind = GST_CUDA_OPS_STEP_CROP, .index = index, .type = float_type (self) });
}

guint
gst_cuda_ops_emit_carry (GstCudaOpsEmitter *self, gdouble start)
{
  return add (self,
      (GstCudaOpsStep){ start, GST_CUDA_OPS_STEP_CARRY, .index = self->stores->len,
          .type = working_type (self), .at[0] = { GST_CUDA_OPS_AXIS_X, 1 } });
}

GstCudaOpsEmitter *
gst_cuda_ops_emitter_prologue (GstCudaOpsEmitter *self)
{
  if (!self->prologue)
    self->prologue = gst_cuda_ops_emitter_new (1, 1, FALSE, TRUE);
  return self->prologue;
}

guint
gst_cuda_ops_emit_prologue_result (GstCudaOpsEmitter *self, guint index)
{
  const GstCudaOpsStep *result;

  index = gst_cuda_ops_emit_cast (self->prologue, index, GST_CUDA_OPS_FLOAT64);
  result = gst_cuda_ops_emitter_step (self->prologue, index);
  if (result->kind == GST_CUDA_OPS_STEP_CONSTANT)
    return gst_cuda_ops_emit_number (self, result->number);
  if (result->kind == GST_CUDA_OPS_STEP_PARAMETER)
    return gst_cuda_ops_emit_parameter (self, result->index);

  /* It gets its own number once it is known to be needed. */
  return add (self,
      (GstCudaOpsStep){ .kind = GST_CUDA_OPS_STEP_PARAMETER,
          .index = GST_CUDA_OPS_N_JOB_PARAMETERS + index,
          .type = float_type (self),
          .range = gst_cuda_ops_range_rounded (result->range, self->type) });
}

guint
gst_cuda_ops_emit_statistic (GstCudaOpsEmitter *self, guint index, GstCudaOpsRange range)
{
  return add (self,
      (GstCudaOpsStep){ .kind = GST_CUDA_OPS_STEP_STATISTIC,
          .index = index,
          .type = float_type (self),
          .range = gst_cuda_ops_range_rounded (range, self->type) });
}

guint
gst_cuda_ops_emit_coordinate (GstCudaOpsEmitter *self, GstCudaOpsCoordinate at)
{
  gdouble cells = at.axis == GST_CUDA_OPS_AXIS_Y ? self->grid.rows
      : self->grid.streams                       ? INFINITY
                                                 : (gdouble) self->grid.columns;
  gdouble high = at.modulus ? at.modulus - 1 : floor ((cells - 1) * at.scale / MAX (at.divisor, 1));

  if (at.axis == GST_CUDA_OPS_AXIS_NONE)
    return gst_cuda_ops_emit_number (self, at.offset);
  if (at.axis == GST_CUDA_OPS_AXIS_VALUE) {
    return at.offset ? gst_cuda_ops_emit_op (self, GST_CUDA_OPS_OP_ADD,
                           (guint[3]){ at.value, gst_cuda_ops_emit_number (self, at.offset) })
                     : at.value;
  }
  return add (self,
      (GstCudaOpsStep){ .kind = GST_CUDA_OPS_STEP_COORDINATE,
          .type = float_type (self),
          .at[0] = at,
          .range = gst_cuda_ops_range_between (at.offset, high + at.offset, TRUE) });
}

/* Whether the cells all have the same @bit in @at. */
static gboolean
has_fixed_bit (const GstCudaOpsCoordinate *at, guint bit)
{
  return at->axis != GST_CUDA_OPS_AXIS_VALUE && !at->divisor && !at->modulus &&
      at->scale % (2 * bit) == 0;
}

guint
gst_cuda_ops_emit_coordinate_bit (GstCudaOpsEmitter *self, GstCudaOpsCoordinate at, guint bit)
{
  GstCudaOpsEmitter *emitter = self;
  guint upper;

  if (has_fixed_bit (&at, bit))
    return NUMBER ((guint) at.offset & bit);
  upper = EMIT (FLOOR, EMIT (MUL, gst_cuda_ops_emit_coordinate (self, at), NUMBER (1.0 / bit)));
  upper = EMIT (SUB, upper, EMIT (MUL, EMIT (FLOOR, EMIT (MUL, upper, NUMBER (0.5))), NUMBER (2)));
  return EMIT (MUL, upper, NUMBER (bit));
}

GstCudaOpsCoordinate
gst_cuda_ops_coordinate_without_bit (GstCudaOpsEmitter *self, GstCudaOpsCoordinate at, guint bit)
{
  GstCudaOpsEmitter *emitter = self;
  guint rest;

  if (has_fixed_bit (&at, bit)) {
    at.offset -= (gint) ((guint) at.offset & bit);
    return at;
  }
  rest = gst_cuda_ops_emit_coordinate_bit (self, at, bit);
  rest = EMIT (SUB, gst_cuda_ops_emit_coordinate (self, at), rest);
  return gst_cuda_ops_coordinate_of_step (EMIT (MAX, rest, NUMBER (0)));
}

/* v - floor(v), whose range does not follow from those of its two sides. */
static gboolean
is_fraction (const GstCudaOpsEmitter *self, const GstCudaOpsStep *step)
{
  const GstCudaOpsStep *right = gst_cuda_ops_emitter_step (self, step->args[1]);

  return step->op == GST_CUDA_OPS_OP_SUB && right->kind == GST_CUDA_OPS_STEP_OP &&
      right->op == GST_CUDA_OPS_OP_FLOOR && right->args[0] == step->args[0] && right->range.bounded;
}

/* Or the opposite difference, if that came first. Two pixels of a tile then share all that follows
 * from their distance. */
static guint
either_way (const GstCudaOpsEmitter *self, guint index)
{
  const GstCudaOpsStep *step = gst_cuda_ops_emitter_step (self, index);
  GstCudaOpsStep opposite = *step;
  const Entry *entry;

  opposite.args[0] = step->args[1];
  opposite.args[1] = step->args[0];
  entry = step->op == GST_CUDA_OPS_OP_SUB ? g_hash_table_lookup (self->known, &opposite) : NULL;
  return entry ? MIN (entry->index, index) : index;
}

guint
gst_cuda_ops_emit_float_op (GstCudaOpsEmitter *self, GstCudaOpsOp op, const guint *args)
{
  const gboolean wide = self->type == GST_CUDA_OPS_FLOAT64;
  const GstCudaOpsOpInfo *info = &gst_cuda_ops_operators[op];
  GstCudaOpsStep step = { .kind = GST_CUDA_OPS_STEP_OP, .op = op, .type = self->type };
  GstCudaOpsRange ranges[3] = { { FALSE } };
  gdouble numbers[3] = { 0 };
  /* Each back end has inexact functions of its own. */
  gboolean folds = info->ulp == 0;
  guint simpler, origin = 0;

  for (guint i = 0; i < MIN (info->arity, G_N_ELEMENTS (step.args)); i++) {
    const GstCudaOpsStep *arg = gst_cuda_ops_emitter_step (self, args[i]);

    step.args[i] = op == GST_CUDA_OPS_OP_ABS ? either_way (self, args[i]) : args[i];
    ranges[i] = arg->range;
    numbers[i] = arg->number;
    folds &= arg->kind == GST_CUDA_OPS_STEP_CONSTANT;
    origin = origin * 31 + arg->index;
  }
  if (folds) {
    return emit_constant (self, gst_cuda_ops_apply (op, wide, numbers[0], numbers[1], numbers[2]),
        origin ? origin * GST_CUDA_OPS_N_OPS + op : 0);
  }

  simpler = gst_cuda_ops_simplify (self, op, step.args);
  step.range = is_fraction (self, &step) ? gst_cuda_ops_range_between (0, 1, FALSE)
                                         : gst_cuda_ops_range_of_op (op, wide, ranges);
  return simpler != GST_CUDA_OPS_NO_STEP ? simpler : add (self, step);
}

guint
gst_cuda_ops_emit_integer (GstCudaOpsEmitter *self, const GstCudaOpsInteger *integer)
{
  Entry *entry = self->entries->pdata[integer->words[0]];

  if (integer->n_words == 1) {
    entry->step.range.low = MAX (entry->step.range.low, integer->range.low);
    entry->step.range.high = MIN (entry->step.range.high, integer->range.high);
    return entry->index;
  }

  entry = g_new (Entry, 1);
  *entry = (Entry){
    { .kind = GST_CUDA_OPS_STEP_OP, .type = GST_CUDA_OPS_INT64, .range = integer->range },
    self->entries->len, .integer = g_new (GstCudaOpsInteger, 1)
  };
  *entry->integer = *integer;
  g_ptr_array_add (self->entries, entry);
  return entry->index;
}

GstCudaOpsInteger
gst_cuda_ops_emitter_integer (const GstCudaOpsEmitter *self, guint index)
{
  const Entry *entry = self->entries->pdata[index];

  return entry->integer
      ? *entry->integer
      : (GstCudaOpsInteger){ { index }, 1, entry->step.range, GST_CUDA_OPS_NO_STEP };
}

void
gst_cuda_ops_emitter_promise (GstCudaOpsEmitter *self, guint index, GstCudaOpsRange range)
{
  ((Entry *) self->entries->pdata[index])->step.range = range;
}

guint
gst_cuda_ops_emit_choice (
    GstCudaOpsEmitter *self, GstCudaOpsCoordinate at, const guint *choices, guint n_choices)
{
  GstCudaOpsEmitter *emitter = self;
  const guint first = self->numbers->len;
  guint result = gst_cuda_ops_emit_cast (self, choices[n_choices - 1], self->type);
  GstCudaOpsRange range = gst_cuda_ops_emitter_step (self, result)->range;

  for (guint i = 0; i < n_choices; i++) {
    const GstCudaOpsStep *choice =
        gst_cuda_ops_emitter_step (self, gst_cuda_ops_emit_cast (self, choices[i], self->type));

    if (gst_cuda_ops_step_is_literal (choice) && !gst_cuda_ops_step_is_word (choice))
      g_array_append_val (self->numbers, choice->number);
    range = gst_cuda_ops_range_of_either (range, choice->range);
  }
  if (self->numbers->len == first + n_choices) {
    /* So that cells beyond the grid, whose values nobody stores, stay inside the numbers too. */
    if (!at.modulus && at.axis != GST_CUDA_OPS_AXIS_TURN)
      at.modulus = n_choices;
    return add (self,
        (GstCudaOpsStep){ .kind = GST_CUDA_OPS_STEP_LOOKUP,
            .index = first,
            .type = self->type,
            .at[0] = at,
            .range = range });
  }

  g_array_set_size (self->numbers, first);
  for (guint i = n_choices - 1; i-- > 0;) {
    result = EMIT (
        SELECT, EMIT (EQ, gst_cuda_ops_emit_coordinate (self, at), NUMBER (i)), choices[i], result);
  }
  return result;
}

static guint
add_view (GstCudaOpsEmitter *self, const GstCudaOpsView *view)
{
  for (guint i = 0; i < self->views->len; i++) {
    const GstCudaOpsView *known = &g_array_index (self->views, GstCudaOpsView, i);

    if (known->buffer == view->buffer && known->plane == view->plane && known->step == view->step &&
        known->columns == view->columns && known->age == view->age)
      return i;
  }
  g_array_append_vals (self->views, view, 1);
  return self->views->len - 1;
}

guint
gst_cuda_ops_emit_load (GstCudaOpsEmitter *self, const GstCudaOpsView *view, guint offset,
    const GstCudaOpsCoordinate *at)
{
  const gboolean is_long = gst_cuda_ops_sample_type_is_long (view->encoding.type);
  const guint load = add (self,
      (GstCudaOpsStep){ .kind = GST_CUDA_OPS_STEP_LOAD,
          .index = add_view (self, view),
          .offset = offset,
          .type = is_long ? GST_CUDA_OPS_INT64 : float_type (self),
          .at = { at[0], at[1], at[2] },
          .range = is_long ? gst_cuda_ops_range_of_words ()
                           : gst_cuda_ops_range_of_load (&view->encoding) });

  return view->encoding.type == GST_CUDA_OPS_UINT64 ? gst_cuda_ops_emit_unsigned (self, load)
                                                    : load;
}

/* 1 more than the index of the table for @axis, or 0 for NULL. */
static guint
add_taps (GstCudaOpsEmitter *self, const GstCudaOpsResizeAxis *axis, GstCudaOpsSampleType type)
{
  GstCudaOpsTaps taps;

  if (!axis)
    return 0;
  for (guint i = 0; i < self->taps->len; i++) {
    const GstCudaOpsTaps *known = &g_array_index (self->taps, GstCudaOpsTaps, i);

    if (known->type == type && gst_cuda_ops_resize_axis_equal (&known->axis, axis))
      return i + 1;
  }
  gst_cuda_ops_taps_init (&taps, axis, type);
  return g_array_append_val (self->taps, taps)->len;
}

guint
gst_cuda_ops_emit_resampled (GstCudaOpsEmitter *self, guint load,
    const GstCudaOpsResizeAxis *const *axes, GstCudaOpsCoordinate x, GstCudaOpsCoordinate y)
{
  const GstCudaOpsRange range = gst_cuda_ops_emitter_step (self, load)->range;
  const gdouble most = MAX_FILTER_GAIN * gst_cuda_ops_range_magnitude (&range);
  GstCudaOpsStep step =
      *gst_cuda_ops_emitter_step (self, gst_cuda_ops_emitter_integer (self, load).words[0]);

  step.type = float_type (self);
  step.range = range;
  step.at[0] = x;
  step.at[1] = y;
  for (guint i = 0; i < G_N_ELEMENTS (step.taps); i++)
    step.taps[i] = add_taps (self, axes[i], step.type);
  if (gst_cuda_ops_resize_filter (axes).interpolation != GST_CUDA_OPS_INTERPOLATION_NEAREST)
    step.range = (GstCudaOpsRange){ step.range.bounded, FALSE, -most, most };
  return add (self, step);
}

void
gst_cuda_ops_emit_store (
    GstCudaOpsEmitter *self, const GstCudaOpsView *view, const GstCudaOpsStore *store)
{
  const GstCudaOpsSampleType type = store->tallies || self->grid.turns > 0
      ? working_type (self)
      : gst_cuda_ops_choose_stored_type (self, store, &view->encoding);
  GstCudaOpsStore own = *store;

  own.view = add_view (self, view);
  for (guint i = 0; i < own.n_values; i++) {
    own.values[i] = gst_cuda_ops_emit_cast (self, own.values[i], type);
    if (type == GST_CUDA_OPS_INT64)
      own.values[i] = gst_cuda_ops_emit_saturated (self, own.values[i], view->encoding.type);
  }
  g_array_append_val (self->stores, own);
}

guint
gst_cuda_ops_emit_reduction (GstCudaOpsEmitter *self, const GstCudaOpsReduction *reduction)
{
  GstCudaOpsReduction own = *reduction;

  for (guint i = 0; i < own.n_values; i++)
    own.values[i] = gst_cuda_ops_emit_cast (self, own.values[i], working_type (self));
  if (own.origin != GST_CUDA_OPS_NO_STEP)
    own.origin = gst_cuda_ops_emit_cast (self, own.origin, working_type (self));

  for (guint i = 0; i < self->reductions->len; i++) {
    if (memcmp (&own, &g_array_index (self->reductions, GstCudaOpsReduction, i), sizeof own) == 0)
      return i;
  }
  g_array_append_val (self->reductions, own);
  return self->reductions->len - 1;
}

void
gst_cuda_ops_emit_outcome (GstCudaOpsEmitter *self, const GstCudaOpsOutcome *outcome)
{
  g_array_append_vals (self->outcomes, outcome, 1);
}

/* Finishing */

static gboolean *
find_needed (const GstCudaOpsEmitter *self)
{
  gboolean *needed = g_new0 (gboolean, self->entries->len);

  for (guint i = 0; i < self->stores->len; i++) {
    const GstCudaOpsStore *store = &g_array_index (self->stores, GstCudaOpsStore, i);

    for (guint j = 0; j < store->n_values; j++)
      needed[store->values[j]] = TRUE;
  }
  for (guint i = 0; i < self->reductions->len; i++) {
    const GstCudaOpsReduction *reduction =
        &g_array_index (self->reductions, GstCudaOpsReduction, i);

    for (guint j = 0; j < reduction->n_values; j++)
      needed[reduction->values[j]] = TRUE;
    if (reduction->origin != GST_CUDA_OPS_NO_STEP)
      needed[reduction->origin] = TRUE;
  }
  for (guint i = self->entries->len; i-- > 0;) {
    const GstCudaOpsStep *step = gst_cuda_ops_emitter_step (self, i);

    for (guint j = 0; needed[i] && j < G_N_ELEMENTS (step->args); j++) {
      if (step->args[j] != GST_CUDA_OPS_NO_STEP)
        needed[step->args[j]] = TRUE;
    }
  }
  return needed;
}

/* @places has, for each of the emitter's views, its index in @stage plus one. */
static guint
move_view (const GstCudaOpsEmitter *self, guint index, GstCudaOpsStage *stage, guint *places)
{
  if (!places[index]) {
    stage->views[stage->n_views++] = g_array_index (self->views, GstCudaOpsView, index);
    places[index] = stage->n_views;
  }
  return places[index] - 1;
}

static gboolean
walks_whole_view (const GstCudaOpsStage *stage, const GstCudaOpsView *view, guint64 cell_bytes,
    const GstCudaOpsCoordinate *row)
{
  return gst_cuda_ops_coordinate_is_linear (row, GST_CUDA_OPS_AXIS_Y) && row->scale == 1 &&
      row->offset == 0 && view->pitch && view->rows == stage->rows &&
      view->columns * view->step == stage->columns * cell_bytes;
}

static gboolean
loads_whole_view (const GstCudaOpsStage *stage, const GstCudaOpsStep *load)
{
  const GstCudaOpsView *view = &stage->views[load->index];

  return gst_cuda_ops_load_is_in_cell (load) && load->at[2].axis == GST_CUDA_OPS_AXIS_NONE &&
      walks_whole_view (stage, view, (guint64) load->at[0].scale * view->step, &load->at[1]);
}

static gboolean
is_seamless (const GstCudaOpsStage *stage)
{
  for (guint i = 0; i < stage->n_steps; i++) {
    const GstCudaOpsStep *step = &stage->steps[i];

    if (step->kind == GST_CUDA_OPS_STEP_LOAD ? !loads_whole_view (stage, step)
                                             : step->at[0].axis != GST_CUDA_OPS_AXIS_NONE)
      return FALSE;
  }
  for (guint i = 0; i < stage->n_stores; i++) {
    const GstCudaOpsStore *store = &stage->stores[i];
    const GstCudaOpsView *view = &stage->views[store->view];

    if (store->tallies ||
        !walks_whole_view (stage, view,
            store->n_values * gst_cuda_ops_encoding_size (&view->encoding), &store->row))
      return FALSE;
  }
  return TRUE;
}

/* @steps has, for each of the emitter's steps, its index in @stage. */
static void
move_reductions (const GstCudaOpsEmitter *self, GstCudaOpsStage *stage, const guint *steps)
{
  stage->reductions = g_new (GstCudaOpsReduction, self->reductions->len);
  stage->outcomes = g_new (GstCudaOpsOutcome, self->outcomes->len);
  for (; stage->n_reductions < self->reductions->len; stage->n_reductions++) {
    GstCudaOpsReduction *reduction = &stage->reductions[stage->n_reductions];

    *reduction = g_array_index (self->reductions, GstCudaOpsReduction, stage->n_reductions);
    for (guint j = 0; j < reduction->n_values; j++)
      reduction->values[j] = steps[reduction->values[j]];
    if (reduction->origin != GST_CUDA_OPS_NO_STEP)
      reduction->origin = steps[reduction->origin];
  }
  for (; stage->n_outcomes < self->outcomes->len; stage->n_outcomes++)
    stage->outcomes[stage->n_outcomes] =
        g_array_index (self->outcomes, GstCudaOpsOutcome, stage->n_outcomes);
}

/* Has the prologue store what @stage reads of it, and numbers those parameters in that order. */
static void
finish_prologue (GstCudaOpsEmitter *prologue, GstCudaOpsStage *stage)
{
  for (guint i = 0; i < stage->n_steps; i++) {
    GstCudaOpsStep *step = &stage->steps[i];

    if (step->kind == GST_CUDA_OPS_STEP_PARAMETER && step->index >= GST_CUDA_OPS_N_JOB_PARAMETERS) {
      const GstCudaOpsStore store = { .n_values = 1,
        .values = { step->index - GST_CUDA_OPS_N_JOB_PARAMETERS } };

      step->index = GST_CUDA_OPS_N_JOB_PARAMETERS + prologue->stores->len;
      gst_cuda_ops_emit_store (prologue, &(GstCudaOpsView){ 0 }, &store);
    }
  }
  if (prologue->stores->len > 0)
    stage->prologue = gst_cuda_ops_emitter_finish (prologue);
}

GstCudaOpsStage *
gst_cuda_ops_emitter_finish (GstCudaOpsEmitter *self)
{
  g_autofree gboolean *needed = find_needed (self);
  g_autofree guint *steps = g_new0 (guint, self->entries->len);
  g_autofree guint *views = g_new0 (guint, self->views->len);
  GstCudaOpsStage *stage = g_new (GstCudaOpsStage, 1);

  *stage = self->grid;
  stage->steps = g_new0 (GstCudaOpsStep, self->entries->len);
  stage->stores = g_new (GstCudaOpsStore, self->stores->len);
  stage->views = g_new0 (GstCudaOpsView, MAX (self->views->len, 1));
  stage->numbers = g_new (gdouble, self->numbers->len);
  for (; stage->n_numbers < self->numbers->len; stage->n_numbers++)
    stage->numbers[stage->n_numbers] = g_array_index (self->numbers, gdouble, stage->n_numbers);
  stage->taps = g_new (GstCudaOpsTaps, self->taps->len);
  for (; stage->n_taps < self->taps->len; stage->n_taps++)
    stage->taps[stage->n_taps] = g_array_index (self->taps, GstCudaOpsTaps, stage->n_taps);
  g_array_set_size (self->taps, 0);

  for (guint i = 0; i < self->entries->len; i++) {
    GstCudaOpsStep step = *gst_cuda_ops_emitter_step (self, i);

    if (!needed[i])
      continue;
    for (guint j = 0; j < G_N_ELEMENTS (step.args); j++) {
      if (step.args[j] != GST_CUDA_OPS_NO_STEP)
        step.args[j] = step.at[j].value = steps[step.args[j]];
    }
    if (step.kind == GST_CUDA_OPS_STEP_LOAD)
      step.index = move_view (self, step.index, stage, views);
    if (gst_cuda_ops_step_is_size (&step))
      step.index = stage->n_sizes < MAX_SIZES ? ++stage->n_sizes : 0;
    steps[i] = stage->n_steps;
    stage->steps[stage->n_steps++] = step;
  }

  for (; stage->n_stores < self->stores->len; stage->n_stores++) {
    GstCudaOpsStore *store = &stage->stores[stage->n_stores];

    *store = g_array_index (self->stores, GstCudaOpsStore, stage->n_stores);
    store->view = move_view (self, store->view, stage, views);
    for (guint j = 0; j < store->n_values; j++)
      store->values[j] = steps[store->values[j]];
  }
  move_reductions (self, stage, steps);
  if (self->prologue)
    finish_prologue (self->prologue, stage);
  /* The order of a sum must not depend on the strides. */
  stage->seamless = stage->n_reductions == 0 && is_seamless (stage) &&
      !(gst_cuda_ops_schedule () & GST_CUDA_OPS_SCHEDULE_ROWS);
  return stage;
}
