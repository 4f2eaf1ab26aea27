/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Each lower_*() function asks for the steps that it needs. Any that is not there yet goes on the
 * work list, and the function is then called again, so no formula is too deep for the stack. */

#include "lowering.h"

#include <math.h>
#include <string.h>

#include "mask.h"
#include "broadcast.h"
#include "neighbours.h"
#include "partials.h"
#include "range.h"
#include "schedule.h"

/* Operators times the pixels and channels of a cell. */
#define MAX_LOWERED_OPS 131072

#define NO_STEP GST_CUDA_OPS_NO_STEP
#define ALPHA GST_CUDA_OPS_ALPHA

typedef struct {
  guint id;
  GstCudaOpsPlace place;
  gboolean wide;
  guint step; /* the hash table looks only at what comes before */
} Known;

typedef struct {
  const GstCudaOpsValue *value;
  GstCudaOpsPlace place;
  gboolean wide; /* the working type, or a wide value that it is part of */
} Work;

struct _GstCudaOpsLowering {
  GstCudaOpsLoweringContext context;
  GstCudaOpsEmitter *emitter;
  gboolean wide, is_prologue;
  GstCudaOpsBlockSize cell; /* of the walk, or 0 if that is by sample */
  guint n_planes; /* that the walk goes through, one after another */
  GstCudaOpsLowering *prologue; /* NULL until it is needed */

  GHashTable *known;
  GHashTable *cuts; /* see partials.h; NULL where cells are not tiles */
  GArray *work; /* a stack */
  GArray *missing; /* what the value on top of that has asked for in vain */
  gboolean needs_wide; /* what that asks for */
  guint n_ops;
};

static guint
hash_known (gconstpointer data)
{
  return gst_cuda_ops_hash_words (data, G_STRUCT_OFFSET (Known, step));
}

static gboolean
known_equal (gconstpointer a, gconstpointer b)
{
  return memcmp (a, b, G_STRUCT_OFFSET (Known, step)) == 0;
}

static GstCudaOpsLowering *
new_for_emitter (
    const GstCudaOpsLoweringContext *context, GstCudaOpsEmitter *emitter, gboolean wide)
{
  GstCudaOpsLowering *self = g_new (GstCudaOpsLowering, 1);

  *self = (GstCudaOpsLowering){ *context, emitter, wide,
    .known = g_hash_table_new_full (hash_known, known_equal, g_free, NULL),
    .work = g_array_new (FALSE, FALSE, sizeof (Work)),
    .missing = g_array_new (FALSE, FALSE, sizeof (Work)) };
  return self;
}

GstCudaOpsLowering *
gst_cuda_ops_lowering_new (
    const GstCudaOpsLoweringContext *context, const GstCudaOpsWalk *walk, gboolean wide)
{
  GstCudaOpsLowering *self = new_for_emitter (context,
      gst_cuda_ops_emitter_new (
          walk->columns, walk->rows, !gst_cuda_ops_layout_has_frames (context->output), wide),
      wide);

  if (!gst_cuda_ops_walk_has_channel_axis (walk))
    self->cell = (GstCudaOpsBlockSize){ walk->cell_width, walk->cell_height };
  if (context->any_size)
    gst_cuda_ops_emitter_vary_sizes (self->emitter);
  if (context->has_registers || gst_cuda_ops_schedule () & GST_CUDA_OPS_SCHEDULE_TILES)
    self->cuts = g_hash_table_new (NULL, NULL);
  self->n_planes = walk->rows / MAX (walk->origin.channel.divisor, 1);
  return self;
}

void
gst_cuda_ops_lowering_free (GstCudaOpsLowering *self)
{
  g_clear_pointer (&self->prologue, gst_cuda_ops_lowering_free);
  if (!self->is_prologue)
    gst_cuda_ops_emitter_free (self->emitter);
  g_hash_table_unref (self->known);
  g_clear_pointer (&self->cuts, g_hash_table_unref);
  g_array_unref (self->work);
  g_array_unref (self->missing);
  g_free (self);
}

GstCudaOpsEmitter *
gst_cuda_ops_lowering_emitter (GstCudaOpsLowering *self)
{
  return self->emitter;
}

static gboolean
is_too_large (const GstCudaOpsLowering *self)
{
  return self->n_ops > MAX_LOWERED_OPS || (self->prologue && is_too_large (self->prologue));
}

GstCudaOpsStage *
gst_cuda_ops_lowering_finish (GstCudaOpsLowering *self, GError **error)
{
  g_autoptr (GstCudaOpsStage) stage =
      is_too_large (self) ? NULL : gst_cuda_ops_emitter_finish (self->emitter);

  if (stage)
    stage->decimates = stage->streams && self->context.decimation > 1;
  if (stage) {
    stage->cell_width = self->cell.width;
    stage->cell_height = self->cell.height;
  }
  if (stage && stage->n_views > GST_CUDA_OPS_MAX_STAGE_VIEWS) {
    gst_cuda_ops_formula_fail (error, GST_CUDA_OPS_FORMULA_ERROR_LIMIT, 1,
        "with those of the past, it reads more than %u planes at once; split it over two elements",
        GST_CUDA_OPS_MAX_STAGE_VIEWS);
    return NULL;
  }
  if (stage && gst_cuda_ops_stage_n_parameters (stage) <= GST_CUDA_OPS_MAX_STAGE_PARAMETERS &&
      gst_cuda_ops_stage_fits_argument (stage))
    return g_steal_pointer (&stage);

  gst_cuda_ops_formula_fail (error, GST_CUDA_OPS_FORMULA_ERROR_LIMIT, 1,
      "written out for each channel, the formula has more than %u values%s; split it over two "
      "elements",
      stage ? GST_CUDA_OPS_MAX_PROLOGUE_RESULTS : MAX_LOWERED_OPS,
      stage ? " that follow from t, n or a window's counter and a parameter" : "");
  return NULL;
}

/* The work list */

/* All places that @value does not tell apart are one. */
static Known
key_of (const GstCudaOpsValue *value, GstCudaOpsPlace place, gboolean wide)
{
  Known key = { value->id, .wide = wide };

  if (value->traits & GST_CUDA_OPS_BY_X)
    key.place.x = place.x;
  if (value->traits & GST_CUDA_OPS_BY_Y)
    key.place.y = place.y;
  if (value->traits & GST_CUDA_OPS_BY_CHANNEL) {
    key.place.channel = place.channel;
    key.place.is_padding = place.is_padding;
  }
  return key;
}

/* NO_STEP if it has to be lowered first. */
static guint
need (GstCudaOpsLowering *self, const GstCudaOpsValue *value, GstCudaOpsPlace place)
{
  const Known key = key_of (value, place, self->needs_wide),
              *known = g_hash_table_lookup (self->known, &key);

  if (known)
    return known->step;
  g_array_append_vals (self->missing, &(Work){ value, key.place, key.wide }, 1);
  return NO_STEP;
}

static gboolean
must_wait (const GstCudaOpsLowering *self)
{
  return self->missing->len > 0;
}

/* Has the emitter's steps be words from here on, if those of @value are. */
static void
allow_words (GstCudaOpsLowering *self, const GstCudaOpsValue *value)
{
  if (value->arithmetic == GST_CUDA_OPS_IN_WORDS)
    gst_cuda_ops_emitter_set_type (self->emitter, GST_CUDA_OPS_INT64);
}

static GstCudaOpsPlace
in_channel (GstCudaOpsPlace place, guint channel)
{
  return (GstCudaOpsPlace){ place.x, place.y, gst_cuda_ops_coordinate_fixed ((gint) channel) };
}

/* Reads */

/* From a cell's column to its sample's. */
static GstCudaOpsCoordinate
sample_at (GstCudaOpsLowering *self, GstCudaOpsCoordinate column)
{
  return gst_cuda_ops_coordinate_times (self->emitter, column, self->context.decimation);
}

/* Most video formats have a place of its own for each channel, which no coordinate can count to. */
static gboolean
has_address (const GstCudaOpsLowering *self, const GstCudaOpsValue *read, GstCudaOpsPlace place)
{
  const GstCudaOpsLayout *layout =
      &gst_cuda_ops_buffers_at (self->context.buffers, read->index)->layout;

  return gst_cuda_ops_coordinate_is_fixed (&place.channel) || !layout->video ||
      gst_cuda_ops_layout_is_dense (layout);
}

static guint
lower_read (GstCudaOpsLowering *self, const GstCudaOpsValue *read, GstCudaOpsPlace place)
{
  const GstCudaOpsBuffer *buffer = gst_cuda_ops_buffers_at (self->context.buffers, read->index);
  const GstCudaOpsLayout *layout = &buffer->layout, *output = self->context.output;
  const gboolean streams = !buffer->is_table && !gst_cuda_ops_layout_has_frames (layout);
  const GstCudaOpsSurface surface = { read->index, layout, streams,
    streams ||
        (!buffer->is_table && layout->width == output->width && layout->height == output->height),
    read->grid.chroma_columns, read->grid.chroma_rows, buffer->role == GST_CUDA_OPS_BUFFER_STATE,
    .is_imaginary = read->is_imaginary, .decimation = streams ? self->context.decimation : 0 };
  const guint stored =
      place.is_padding ? gst_cuda_ops_layout_n_components (layout) : layout->channels;

  if (streams)
    place.x = sample_at (self, place.x);
  if (buffer->role == GST_CUDA_OPS_BUFFER_MASK)
    return gst_cuda_ops_mask_load (self->emitter, read->index, layout, place);
  if ((guint) place.channel.offset < stored && !buffer->is_table &&
      gst_cuda_ops_layout_is_held (layout))
    return gst_cuda_ops_broadcast_load (&surface, output, self->emitter, place);
  if ((guint) place.channel.offset < stored)
    return gst_cuda_ops_surface_load (&surface, self->emitter, place);
  /* Only alpha and a result's padding are asked of a channel that does not exist. */
  return gst_cuda_ops_emit_number (
      self->emitter, read->colour.family ? gst_cuda_ops_colour_most (read->colour) : 0);
}

static guint
lower_line (GstCudaOpsLowering *self, const GstCudaOpsValue *value, GstCudaOpsPlace place)
{
  const gboolean delays = value->kind == GST_CUDA_OPS_VALUE_DELAY;
  const guint age = delays ? need (self, value->args[1], place) : NO_STEP;

  return must_wait (self)
      ? NO_STEP
      : self->context.load_line (self->context.lines, self->emitter,
            delays ? value->args[0] : value, place, age, self->context.decimation);
}

static gboolean
is_regular (GstCudaOpsEmitter *emitter, guint coordinate, GstCudaOpsAxis axis)
{
  const GstCudaOpsStep *step = gst_cuda_ops_emitter_step (emitter, coordinate);
  const GstCudaOpsLine *line = gst_cuda_ops_emitter_line (emitter, coordinate);

  return step->kind == GST_CUDA_OPS_STEP_COORDINATE && line && line->high > line->low &&
      gst_cuda_ops_coordinate_is_linear (&step->at[0], axis);
}

/* To the CPU a choice at an edge is a pass over the whole row, so its loads mirror by themselves.
 */
static gboolean
loads_mirrored (const GstCudaOpsLowering *self, const GstCudaOpsValue *value, guint u, guint v)
{
  const GstCudaOpsValue *pixels = value->args[0];

  return !self->context.has_registers && value->index == GST_CUDA_OPS_EDGES_MIRRORED &&
      pixels->kind == GST_CUDA_OPS_VALUE_READ && pixels->channels == 1 &&
      MIN (pixels->grid.width, pixels->grid.height) > 2 &&
      !gst_cuda_ops_buffers_at (self->context.buffers, pixels->index)->layout.group &&
      is_regular (self->emitter, u, GST_CUDA_OPS_AXIS_X) &&
      is_regular (self->emitter, v, GST_CUDA_OPS_AXIS_Y);
}

static guint
lower_place (GstCudaOpsLowering *self, const GstCudaOpsValue *value, GstCudaOpsPlace place)
{
  const GstCudaOpsValue *pixels = value->args[0];
  const guint u = need (self, value->args[1], place), v = need (self, value->args[2], place);
  const guint at[] = { u, v };
  const gboolean on_gpu = self->context.has_registers;
  guint taps[GST_CUDA_OPS_MAX_NEIGHBOURS][GST_CUDA_OPS_MAX_NEIGHBOURS] = { { 0 } };
  GstCudaOpsNeighbours x, y;

  if (must_wait (self))
    return NO_STEP;
  if (loads_mirrored (self, value, u, v)) {
    place.x = gst_cuda_ops_emitter_step (self->emitter, u)->at[0];
    place.y = gst_cuda_ops_emitter_step (self->emitter, v)->at[0];
    place.x.mirrors = place.y.mirrors = TRUE;
    return need (self, pixels, place);
  }

  x = gst_cuda_ops_find_neighbours (self->emitter, value, at, GST_CUDA_OPS_AXIS_X, on_gpu);
  y = gst_cuda_ops_find_neighbours (self->emitter, value, at, GST_CUDA_OPS_AXIS_Y, on_gpu);
  for (guint row = 0; row < y.n_pixels; row++) {
    for (guint column = 0; column < x.n_pixels; column++) {
      place.x = x.pixels[column];
      place.y = y.pixels[row];
      taps[row][column] = need (self, pixels, place);
    }
  }
  if (must_wait (self))
    return NO_STEP;
  allow_words (self, value);
  return gst_cuda_ops_blend_neighbours (self->emitter, &x, &y, taps);
}

/* In a cell of even sides each pixel's site is known, and the steps of the others are dropped. */
static guint
lower_site (GstCudaOpsLowering *self, const GstCudaOpsValue *value, GstCudaOpsPlace place)
{
  GstCudaOpsEmitter *emitter = self->emitter;
  const guint column = gst_cuda_ops_emit_coordinate_bit (emitter, place.x, 1);
  const guint row = gst_cuda_ops_emit_coordinate_bit (emitter, place.y, 1);
  guint sites[GST_CUDA_OPS_N_SITES], upper;

  for (guint i = 0; i < GST_CUDA_OPS_N_SITES; i++) {
    const gboolean is_other = column == NUMBER (1 - i % 2) || row == NUMBER (i < 2);

    sites[i] = is_other ? NUMBER (0) : need (self, value->args[i], place);
  }
  if (must_wait (self))
    return NO_STEP;
  upper = EMIT (SELECT, column, sites[1], sites[0]);
  return EMIT (SELECT, row, EMIT (SELECT, column, sites[3], sites[2]), upper);
}

/* The output's chroma */

/* The two pixels along one axis that share a sample of chroma. They are the same if none do. */
static void
find_pair (
    GstCudaOpsEmitter *emitter, GstCudaOpsCoordinate at, guint side, GstCudaOpsCoordinate *pair)
{
  pair[0] = pair[1] = side > 1 ? gst_cuda_ops_coordinate_without_bit (emitter, at, side / 2) : at;
  pair[1].offset += (gint) side / 2;
}

/* The sum of a @pair along an axis of @size, whose @second may lie beyond the picture. */
static guint
add_pair (GstCudaOpsEmitter *emitter, const guint *pair, GstCudaOpsCoordinate second,
    GstCudaOpsAxis axis, guint64 size, guint side)
{
  const guint inside = size % side || (side > 1 && gst_cuda_ops_emitter_varies_sizes (emitter))
      ? EMIT (LT, gst_cuda_ops_emit_coordinate (emitter, second), SIZE (axis, (gdouble) size))
      : NUMBER (1);

  return EMIT (ADD, pair[0], EMIT (SELECT, inside, pair[1], pair[0]));
}

/* The pixels that share one sample of chroma. */
typedef struct {
  GstCudaOpsBlockSize size;
  GstCudaOpsCoordinate x[2], y[2];
  guint steps[2][2]; /* by row */
} Block;

static Block
need_block (GstCudaOpsLowering *self, const GstCudaOpsValue *value, GstCudaOpsPlace place)
{
  Block block = { gst_cuda_ops_chroma_block (self->context.output) };

  find_pair (self->emitter, place.x, block.size.width, block.x);
  find_pair (self->emitter, place.y, block.size.height, block.y);
  for (guint i = 0; i < 4; i++) {
    block.steps[i / 2][i % 2] =
        need (self, value, (GstCudaOpsPlace){ block.x[i % 2], block.y[i / 2], place.channel });
  }
  return block;
}

static guint
lower_chroma_mean (GstCudaOpsLowering *self, const GstCudaOpsValue *value, GstCudaOpsPlace place)
{
  GstCudaOpsEmitter *emitter = self->emitter;
  const GstCudaOpsLayout *output = self->context.output;
  const Block block = need_block (self, value->args[0], place);
  const guint *upper = block.steps[0], *lower = block.steps[1];
  const gboolean across = upper[0] != upper[1] || lower[0] != lower[1];
  const gboolean down = upper[0] != lower[0] || upper[1] != lower[1];
  guint rows[] = { upper[0], lower[0] }, sum;

  if (must_wait (self))
    return NO_STEP;
  for (guint i = 0; across && i < G_N_ELEMENTS (rows); i++)
    rows[i] = add_pair (
        emitter, block.steps[i], block.x[1], GST_CUDA_OPS_AXIS_X, output->width, block.size.width);
  sum = down
      ? add_pair (emitter, rows, block.y[1], GST_CUDA_OPS_AXIS_Y, output->height, block.size.height)
      : rows[0];
  return EMIT (MUL, sum, NUMBER (1.0 / (1 << (across + down))));
}

static guint
between (GstCudaOpsEmitter *emitter, const guint *pair, guint fraction)
{
  if (pair[0] == pair[1] || fraction == NUMBER (0))
    return pair[0];
  return EMIT (MIX, pair[0], pair[1], fraction);
}

static guint
lower_chroma_site (GstCudaOpsLowering *self, const GstCudaOpsValue *value, GstCudaOpsPlace place)
{
  GstCudaOpsEmitter *emitter = self->emitter;
  const GstCudaOpsLayout *output = self->context.output;
  const Block block = need_block (self, value->args[0], place);
  guint rows[2], down = NUMBER (output->cosited_y ? 0 : 0.5);

  if (must_wait (self))
    return NO_STEP;

  /* The chroma of a field lies where it would in a whole frame. */
  if (block.size.height > 2) {
    down = EMIT (ADD, down, gst_cuda_ops_emit_coordinate_bit (emitter, place.y, 1));
    down = EMIT (MUL, down, NUMBER (0.5));
  }
  for (guint i = 0; i < 2; i++)
    rows[i] = between (emitter, block.steps[i], NUMBER (output->cosited_x ? 0 : 0.5));
  return between (emitter, rows, down);
}

/* Values that are worked out channel by channel */

static guint
lower_conversion (GstCudaOpsLowering *self, const GstCudaOpsValue *value, GstCudaOpsPlace place)
{
  const guint channel = place.channel.offset;
  guint steps[ALPHA + 1] = { 0 };

  if (gst_cuda_ops_conversion_mixes (value->from, value->colour, channel)) {
    for (guint i = 0; i < ALPHA; i++)
      steps[i] = need (self, value->args[0], in_channel (place, i));
  } else {
    steps[MIN (channel, ALPHA)] = need (self, value->args[0], place);
  }
  return must_wait (self) ? NO_STEP
                          : gst_cuda_ops_emit_conversion (self->emitter, value->from, value->colour,
                                steps, MIN (channel, ALPHA));
}

static guint
end_pass (GstCudaOpsEmitter *emitter, const GstCudaOpsValue *value, guint sum)
{
  const GstCudaOpsRange *range = &value->range;

  if (!range->bounded || value->index == GST_CUDA_OPS_ENDING_OPEN ||
      gst_cuda_ops_emitter_step (emitter, sum)->range.whole)
    return sum;
  sum = range->low == 0 ? EMIT (LIMIT, sum, NUMBER (range->high))
                        : EMIT (CLAMP, sum, NUMBER (range->low), NUMBER (range->high));
  return value->index == GST_CUDA_OPS_ENDING_ROUNDED ? EMIT (FLOOR, EMIT (ADD, sum, NUMBER (0.5)))
                                                     : sum;
}

/* The load of its first pixel tells where the samples lie. NO_STEP if there is no one such load. */
static guint
lower_resampled (GstCudaOpsLowering *self, const GstCudaOpsValue *value, GstCudaOpsPlace place)
{
  GstCudaOpsEmitter *emitter = self->emitter;
  GstCudaOpsCoordinate at[] = { place.x, place.y };
  const guint first = need (self, value->args[0],
      (GstCudaOpsPlace){ .channel = place.channel, .is_padding = place.is_padding });

  if (must_wait (self))
    return NO_STEP;
  if (gst_cuda_ops_emitter_step (emitter, gst_cuda_ops_emitter_integer (emitter, first).words[0])
          ->kind != GST_CUDA_OPS_STEP_LOAD)
    return gst_cuda_ops_coordinate_is_fixed (&place.channel) ? first : NO_STEP;

  /* Pixels that share their chroma then share its step. */
  for (guint i = 0; i < G_N_ELEMENTS (at); i++) {
    if (value->axes[i] && value->axes[i]->shared_bit)
      at[i] = gst_cuda_ops_coordinate_without_bit (emitter, at[i], value->axes[i]->shared_bit);
  }
  return end_pass (
      emitter, value, gst_cuda_ops_emit_resampled (emitter, first, value->axes, at[0], at[1]));
}

static guint
lower_precise (GstCudaOpsLowering *self, const GstCudaOpsValue *value, GstCudaOpsPlace place)
{
  /* The host works out all of a report on samples, and so that is precise already. */
  if (self->is_prologue || (self->context.load_line && value->passes > 0 && self->wide))
    return need (self, value->args[0], place);
  if (value->passes > 0 || value->traits & GST_CUDA_OPS_LOADS)
    return self->context.outcome (
        self->context.statistics, self->emitter, value, place.channel.offset);

  if (!self->prologue) {
    self->prologue =
        new_for_emitter (&self->context, gst_cuda_ops_emitter_prologue (self->emitter), TRUE);
    self->prologue->is_prologue = TRUE;
  }
  return gst_cuda_ops_emit_prologue_result (
      self->emitter, gst_cuda_ops_lower (self->prologue, value->args[0], place));
}

/* Where the cells walk through the channels, each chooses its own. */
static guint
lower_by_channel (GstCudaOpsLowering *self, const GstCudaOpsValue *value, GstCudaOpsPlace place)
{
  const guint count = place.channel.modulus ? place.channel.modulus : self->n_planes;
  const guint channel = place.channel.offset;
  const guint stored = value->kind >= GST_CUDA_OPS_VALUE_STORED
      ? self->context.load (self->context.temporaries, self->emitter, value, place)
      : value->kind == GST_CUDA_OPS_VALUE_RESAMPLED ? lower_resampled (self, value, place)
                                                    : NO_STEP;
  g_autofree guint *steps = NULL;

  if (stored != NO_STEP || must_wait (self))
    return stored;
  if (gst_cuda_ops_coordinate_is_fixed (&place.channel)) {
    if (value->kind == GST_CUDA_OPS_VALUE_CONVERT)
      return lower_conversion (self, value, place);
    if (value->kind == GST_CUDA_OPS_VALUE_PRECISE)
      return lower_precise (self, value, place);
    if (value->kind == GST_CUDA_OPS_VALUE_STATISTIC)
      return self->context.outcome (self->context.statistics, self->emitter, value, channel);
    /* Only a result's padding is asked of a list that is too short. */
    return channel < value->n_args ? need (self, value->args[channel], place)
                                   : gst_cuda_ops_emit_number (self->emitter, 0);
  }

  steps = g_new (guint, count);
  for (guint i = 0; i < count; i++)
    steps[i] = need (self, value, in_channel (place, i));
  allow_words (self, value);
  return must_wait (self) ? NO_STEP
                          : gst_cuda_ops_emit_choice (self->emitter, place.channel, steps, count);
}

/* All values */

static guint
lower_op (GstCudaOpsLowering *self, const GstCudaOpsValue *value, GstCudaOpsPlace place)
{
  guint args[3] = { 0 };
  const GstCudaOpsValue *product =
      value->n_args == 2 && value->args[1]->fuses ? value->args[1] : NULL;
  const GstCudaOpsRange *range;

  if (product)
    args[2] = need (self, value->args[0], place);
  for (guint i = 0; i < value->n_args; i++)
    args[i] = need (self, (product ? product : value)->args[i], place);
  if (must_wait (self))
    return NO_STEP;
  if (value->kind == GST_CUDA_OPS_VALUE_ROUND)
    return gst_cuda_ops_emit_rounded (self->emitter, args[0], value->index);

  allow_words (self, value);
  self->n_ops++;
  range = &gst_cuda_ops_emitter_step (self->emitter, args[0])->range;
  if (value->index == GST_CUDA_OPS_OP_LIMIT && range->bounded && range->low >= 0 &&
      range->high <= value->args[1]->range.low)
    return args[0];
  return gst_cuda_ops_emit_op (self->emitter, product ? GST_CUDA_OPS_OP_FMA : value->index, args);
}

static guint
lower_op_or_window (GstCudaOpsLowering *self, const GstCudaOpsValue *value, GstCudaOpsPlace place)
{
  g_autoptr (GPtrArray) terms =
      self->cuts ? gst_cuda_ops_unordered_terms (value, self->context.buffers) : NULL;
  g_autofree guint *steps = NULL;

  if (!terms)
    return lower_op (self, value, place);
  steps = g_new (guint, terms->len);
  for (guint i = 0; i < terms->len; i++)
    steps[i] = need (self, terms->pdata[i], place);
  if (must_wait (self))
    return NO_STEP;
  self->n_ops += terms->len - 1;
  return gst_cuda_ops_emit_window (self->emitter, self->cuts, value->index, steps, terms->len);
}

static guint
lower_sequence (GstCudaOpsLowering *self, const GstCudaOpsValue *value, GstCudaOpsPlace place)
{
  g_autofree guint *steps = g_new (guint, value->n_args);

  for (guint i = 0; i < value->n_args; i++)
    steps[i] = need (self, value->args[i], place);
  return must_wait (self)
      ? NO_STEP
      : gst_cuda_ops_emit_choice (self->emitter,
            (GstCudaOpsCoordinate){ GST_CUDA_OPS_AXIS_TURN, 1 }, steps, value->n_args);
}

static guint
lower_value (GstCudaOpsLowering *self, const GstCudaOpsValue *value, GstCudaOpsPlace place)
{
  GstCudaOpsEmitter *emitter = self->emitter;

  switch (value->kind) {
    case GST_CUDA_OPS_VALUE_NUMBER:
      if (value->index)
        return gst_cuda_ops_emit_size (emitter, value->index, value->number.f64);
      allow_words (self, value);
      return NUMBER (self->needs_wide || value->arithmetic ? value->number.f64 : value->number.f32);
    case GST_CUDA_OPS_VALUE_PARAMETER:
      return gst_cuda_ops_emit_parameter (emitter, value->index);
    case GST_CUDA_OPS_VALUE_CROP:
      return gst_cuda_ops_emit_crop (emitter, value->index);
    case GST_CUDA_OPS_VALUE_X:
      return gst_cuda_ops_emit_coordinate (
          emitter, value->grid.height ? place.x : sample_at (self, place.x));
    case GST_CUDA_OPS_VALUE_Y:
      return gst_cuda_ops_emit_coordinate (emitter, place.y);
    case GST_CUDA_OPS_VALUE_CHANNEL:
      return gst_cuda_ops_emit_coordinate (emitter, place.channel);
    case GST_CUDA_OPS_VALUE_READ:
      return (has_address (self, value, place) ? lower_read : lower_by_channel) (
          self, value, place);
    case GST_CUDA_OPS_VALUE_PLACE:
      return lower_place (self, value, place);
    case GST_CUDA_OPS_VALUE_SITE:
      return lower_site (self, value, place);
    case GST_CUDA_OPS_VALUE_DELAY:
    case GST_CUDA_OPS_VALUE_CONVOLUTION:
      return lower_line (self, value, place);
    case GST_CUDA_OPS_VALUE_LOOP:
      return (self->context.load_line && !value->grid.height ? lower_line : lower_by_channel) (
          self, value, place);
    case GST_CUDA_OPS_VALUE_SEQUENCE:
      return lower_sequence (self, value, place);
    case GST_CUDA_OPS_VALUE_CARRY:
      return gst_cuda_ops_emit_carry (emitter, value->number.f64);
    case GST_CUDA_OPS_VALUE_WIDE:
    case GST_CUDA_OPS_VALUE_SPREAD:
      return need (self, value->args[0], place);
    case GST_CUDA_OPS_VALUE_PICK:
      return need (self, value->args[0], in_channel (place, value->index));
    case GST_CUDA_OPS_VALUE_OP:
      return lower_op_or_window (self, value, place);
    case GST_CUDA_OPS_VALUE_ROUND:
      return lower_op (self, value, place);
    case GST_CUDA_OPS_VALUE_CHROMA_MEAN:
      return lower_chroma_mean (self, value, place);
    case GST_CUDA_OPS_VALUE_CHROMA_SITE:
      return lower_chroma_site (self, value, place);
    default:
      return lower_by_channel (self, value, place);
  }
}

static GstCudaOpsSampleType
type_of (GstCudaOpsArithmetic arithmetic, gboolean wide)
{
  if (arithmetic == GST_CUDA_OPS_IN_WORKING_TYPE)
    return wide ? GST_CUDA_OPS_FLOAT64 : GST_CUDA_OPS_FLOAT32;
  return arithmetic == GST_CUDA_OPS_IN_FLOAT32 ? GST_CUDA_OPS_FLOAT32
      : arithmetic == GST_CUDA_OPS_IN_FLOAT64  ? GST_CUDA_OPS_FLOAT64
                                               : GST_CUDA_OPS_INT64;
}

/* Coordinates are worked out in floats, also for a value that is in words. */
static guint
lower_in_type (GstCudaOpsLowering *self, const Work *wanted)
{
  GstCudaOpsEmitter *emitter = self->emitter;
  const GstCudaOpsValue *value = wanted->value;
  const GstCudaOpsSampleType outer = gst_cuda_ops_emitter_set_type (
      emitter, type_of (MIN (value->arithmetic, GST_CUDA_OPS_IN_FLOAT64), wanted->wide));
  guint step;

  self->needs_wide = wanted->wide || value->kind == GST_CUDA_OPS_VALUE_WIDE;
  step = lower_value (self, value, wanted->place);
  gst_cuda_ops_emitter_set_type (emitter, outer);
  if (must_wait (self))
    return NO_STEP;

  /* A parameter, or a float from memory, would otherwise take more words than it needs. */
  if (value->is_integer && !gst_cuda_ops_emitter_step (emitter, step)->range.bounded)
    gst_cuda_ops_emitter_promise (emitter, step, value->range);
  return gst_cuda_ops_emit_cast (emitter, step, type_of (value->arithmetic, wanted->wide));
}

/* Lowers the value on top of the work list, or puts what it lacks above it, first thing first. */
static void
work (GstCudaOpsLowering *self)
{
  const Work top = g_array_index (self->work, Work, self->work->len - 1);
  Known key = key_of (top.value, top.place, top.wide), *known;

  if (!g_hash_table_contains (self->known, &key)) {
    key.step = lower_in_type (self, &top);
    if (must_wait (self))
      return;
    known = g_new (Known, 1);
    *known = key;
    g_hash_table_add (self->known, known);
  }
  g_array_set_size (self->work, self->work->len - 1);
}

guint
gst_cuda_ops_lower (GstCudaOpsLowering *self, const GstCudaOpsValue *value, GstCudaOpsPlace place)
{
  self->needs_wide = self->wide;
  if (!is_too_large (self))
    need (self, value, place);
  while (!is_too_large (self) && self->missing->len + self->work->len > 0) {
    for (guint i = self->missing->len; i-- > 0;)
      g_array_append_vals (self->work, &g_array_index (self->missing, Work, i), 1);
    g_array_set_size (self->missing, 0);
    work (self);
  }
  self->needs_wide = self->wide;
  return is_too_large (self) ? gst_cuda_ops_emit_number (self->emitter, 0)
                             : need (self, value, place);
}
