/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A load only notes its channel. The stores follow later, since a value may read its own past. */

#include "temporaries.h"

#include "colour-tables.h"
#include "exactness.h"
#include "range.h"

/* The rest of the buffers are for inputs, their past, `last` and the results. */
#define MAX_TEMPORARIES 28
/* With more channels than this a cell is one sample, and all are stored. */
#define MAX_CELL_CHANNELS 8
#define PADDING G_MAXUINT
#define ROW_ALIGNMENT 16
#define MAX_SMALL_STATE_BYTES 4096

typedef struct {
  const GstCudaOpsValue *value; /* whose first argument it gets; or for the host, that itself */
  GstCudaOpsBuffer buffer; /* with one plane after another, unless those are interleaved */
  guint index;
  gboolean wide;
  guint channels[MAX_CELL_CHANNELS + 1]; /* by plane; PADDING for that of a format like RGBx */
  guint n_planes, n_stored;
} Temporary;

struct _GstCudaOpsTemporaries {
  GstCudaOpsLoweringContext *context;
  GPtrArray *passes;
  gboolean wide, of_report;
  GPtrArray *all;
  guint most_channels; /* of any value, and so of one that has channels only by way of `ch` */
  gboolean too_many;
};

static gboolean
is_posted (const Temporary *self)
{
  return self->buffer.role == GST_CUDA_OPS_BUFFER_READOUT;
}

static gboolean
walks_samples (const Temporary *self)
{
  return self->buffer.layout.channels > MAX_CELL_CHANNELS &&
      self->buffer.layout.encoding.type != GST_CUDA_OPS_UINT32;
}

/* That are stored together. */
static guint
count_lanes (const Temporary *self)
{
  return self->buffer.layout.planar ? 1 : self->n_planes;
}

/* Buffers */

/* Whether it is a choice among samples or a sum of such, and so neither NaN nor -0. */
static gboolean
only_adds (const GstCudaOpsValue *value)
{
  for (; value->traits & GST_CUDA_OPS_COMPUTES; value = value->args[0]) {
    if (!gst_cuda_ops_value_is_op (value, GST_CUDA_OPS_OP_ADD) ||
        value->args[1]->traits & GST_CUDA_OPS_COMPUTES)
      return FALSE;
  }
  return TRUE;
}

/* An own past is read before its range is known, and another formula may take it over. */
static GstCudaOpsSampleType
choose_type (const GstCudaOpsValue *value, gboolean wide, const GstCudaOpsLoweringContext *context)
{
  static const GstCudaOpsSampleType integers[] = { GST_CUDA_OPS_UINT8, GST_CUDA_OPS_UINT16 };
  const gboolean is_exact = !(value->traits & GST_CUDA_OPS_COMPUTES) ||
      (!context->has_registers && value->kind == GST_CUDA_OPS_VALUE_STORED &&
          only_adds (value->args[0]) && gst_cuda_ops_ranges_hold (context->buffers));

  if (value->kind == GST_CUDA_OPS_VALUE_TALLY)
    return GST_CUDA_OPS_UINT32;
  if (value->kind == GST_CUDA_OPS_VALUE_STORED && value->index)
    return GST_CUDA_OPS_UINT8;
  for (guint i = 0; is_exact && i < G_N_ELEMENTS (integers); i++) {
    if (gst_cuda_ops_range_fits (&value->range, &(GstCudaOpsEncoding){ integers[i] }))
      return integers[i];
  }
  return gst_cuda_ops_value_stored_type (value, wide);
}

static GstCudaOpsLayout
lay_out (GstCudaOpsValueGrid grid, GstCudaOpsSampleType type, guint channels)
{
  const guint64 width = MAX (grid.width, 1);
  const guint64 row = GST_ROUND_UP_N (
      width * gst_cuda_ops_samples[type].size, (guint64) (grid.is_table ? 1 : ROW_ALIGNMENT));

  return (GstCudaOpsLayout){ GST_CUDA_OPS_FAMILY_TENSOR, { type }, channels, .planar = TRUE,
    .width = width, .height = MAX (grid.height, 1), .strides[0] = (gint) MIN (row, G_MAXINT) };
}

/* NULL if there are too many. */
static Temporary *
add (GstCudaOpsTemporaries *self, const GstCudaOpsValue *value, GstCudaOpsBuffer buffer,
    gboolean wide)
{
  const GstCudaOpsBuffers *buffers = self->context->buffers;
  const guint inputs =
      __builtin_popcountll (gst_cuda_ops_buffers_with_role (buffers, GST_CUDA_OPS_BUFFER_INPUT));
  Temporary *temporary;

  self->too_many |= buffers->len - inputs > MAX_TEMPORARIES || buffer.layout.strides[0] == G_MAXINT;
  if (self->too_many)
    return NULL;
  temporary = g_new (Temporary, 1);
  *temporary = (Temporary){ value, buffer,
    gst_cuda_ops_buffers_put (self->context->buffers, &buffer), wide };
  g_ptr_array_add (self->all, temporary);
  return temporary;
}

/* G_MAXUINT if there is no room for another. */
static guint
find_plane (Temporary *self, guint channel)
{
  for (guint i = 0; i < self->n_planes; i++) {
    if (self->channels[i] == channel)
      return i;
  }
  if (self->n_planes == G_N_ELEMENTS (self->channels) || !self->buffer.layout.planar)
    return G_MAXUINT;
  self->channels[self->n_planes] = channel;
  return self->n_planes++;
}

/* Another formula may take over an own past, and read other channels of it. Only alpha waits until
 * it is read. */
static void
add_own_planes (Temporary *self)
{
  const guint channels = self->value->channels;
  const guint count = channels == GST_CUDA_OPS_ALPHA + 1 ? GST_CUDA_OPS_ALPHA : channels;

  for (guint i = 0; !walks_samples (self) && i < count; i++)
    find_plane (self, i);
}

/* Gives @temporary all the channels of the output, in its order, if that has them side by side. */
static void
interleave (Temporary *temporary, const GstCudaOpsLayout *output)
{
  const GstCudaOpsValue *value = temporary->value;
  const guint count = gst_cuda_ops_layout_n_components (output);
  const guint size = gst_cuda_ops_encoding_size (&output->encoding);
  GstCudaOpsLayout *layout = &temporary->buffer.layout;

  if (value->kind != GST_CUDA_OPS_VALUE_STORED || value->channels != output->channels ||
      value->tile_width > 1 || value->grid.is_table || count < 2 ||
      count > GST_CUDA_OPS_ALPHA + 1 || output->planar || output->group ||
      layout->strides[0] > G_MAXINT / (gint) count)
    return;
  for (guint i = 0; i < count; i++) {
    if (gst_cuda_ops_layout_component (output, i).step != count * size)
      return;
  }
  for (guint i = 0; i < count; i++) {
    temporary->channels[gst_cuda_ops_layout_component (output, i).offset / size % count] =
        i < output->channels ? i : PADDING;
  }
  temporary->n_planes = layout->channels = count;
  layout->planar = FALSE;
  layout->strides[0] *= (gint) count;
}

/* See colour-tables.h. */
static void
pad (Temporary *temporary)
{
  GstCudaOpsLayout *layout = &temporary->buffer.layout;

  for (guint i = 0; i <= GST_CUDA_OPS_ALPHA; i++)
    temporary->channels[i] = i < GST_CUDA_OPS_ALPHA ? i : PADDING;
  temporary->n_planes = layout->channels = GST_CUDA_OPS_ALPHA + 1;
  layout->planar = FALSE;
  layout->strides[0] *= (gint) layout->channels;
}

/* What is the same over the frame is kept in float64. */
static Temporary *
add_for_value (GstCudaOpsTemporaries *self, const GstCudaOpsValue *value)
{
  const gboolean is_kept = value->kind == GST_CUDA_OPS_VALUE_KEPT;
  const gboolean wide = self->wide || !(value->traits & GST_CUDA_OPS_BY_PIXEL);
  const guint channels = value->traits & GST_CUDA_OPS_BY_CHANNEL && value->channels == 1
      ? self->most_channels
      : value->channels;
  Temporary *temporary = add (self, value,
      (GstCudaOpsBuffer){ is_kept ? GST_CUDA_OPS_BUFFER_STATE : GST_CUDA_OPS_BUFFER_TEMPORARY,
          self->context->buffers->len,
          .layout = lay_out (value->grid, choose_type (value, wide, self->context), channels),
          .ring = { 1, .starts_at_zero = is_kept && value->index } },
      wide);

  if (temporary && temporary->buffer.ring.starts_at_zero)
    add_own_planes (temporary);
  if (temporary && self->context->interleaves)
    interleave (temporary, self->context->output);
  if (temporary && self->context->has_registers && value->kind == GST_CUDA_OPS_VALUE_STORED &&
      gst_cuda_ops_is_table_of_colours (self->context->buffers, value->args[0]))
    pad (temporary);
  return temporary;
}

/* The temporary that @value reads. */
static Temporary *
find (GstCudaOpsTemporaries *self, const GstCudaOpsValue *value)
{
  if (value->kind == GST_CUDA_OPS_VALUE_PAST)
    value = value->args[0];
  for (guint i = 0; i < self->all->len; i++) {
    Temporary *known = self->all->pdata[i];

    if (!is_posted (known) &&
        (known->value == value ||
            (value->kind == GST_CUDA_OPS_VALUE_OWN_PAST &&
                known->value->kind == GST_CUDA_OPS_VALUE_KEPT &&
                known->value->index == value->index)))
      return known;
  }
  return value->kind == GST_CUDA_OPS_VALUE_OWN_PAST ? NULL : add_for_value (self, value);
}

static guint
load (gpointer user_data, GstCudaOpsEmitter *emitter, const GstCudaOpsValue *value,
    GstCudaOpsPlace place)
{
  GstCudaOpsTemporaries *self = user_data;
  Temporary *temporary = find (self, value);
  guint plane;

  if (!temporary)
    return NUMBER (0);
  if (!walks_samples (temporary) && !gst_cuda_ops_coordinate_is_fixed (&place.channel))
    return GST_CUDA_OPS_NO_STEP;

  plane = find_plane (temporary,
      walks_samples (temporary) ? 0
          : place.is_padding    ? PADDING
                                : (guint) place.channel.offset);
  self->too_many |= plane == G_MAXUINT;
  if (!walks_samples (temporary))
    place.channel.offset = (gint) plane;
  temporary->buffer.ring.depth = MAX (temporary->buffer.ring.depth, value->age + 1);
  return gst_cuda_ops_surface_load (
      &(GstCudaOpsSurface){ temporary->index, &temporary->buffer.layout, .age = value->age },
      emitter, place);
}

void
gst_cuda_ops_temporaries_post (
    GstCudaOpsTemporaries *self, const GstCudaOpsValue *table, guint channels, guint index)
{
  Temporary *temporary = add (self, table,
      (GstCudaOpsBuffer){ GST_CUDA_OPS_BUFFER_READOUT, 1 + index,
          .layout = lay_out (table->grid, GST_CUDA_OPS_FLOAT64, channels), .ring = { 1 } },
      TRUE);

  for (guint i = 0; temporary && i < (walks_samples (temporary) ? 1 : channels); i++)
    find_plane (temporary, i);
}

GstCudaOpsView
gst_cuda_ops_temporaries_table (
    GstCudaOpsTemporaries *self, const GstCudaOpsValue *table, guint channels)
{
  Temporary *temporary = find (self, table);

  if (!temporary)
    return (GstCudaOpsView){ 0 };
  for (guint i = 0;
       i < (walks_samples (temporary) ? 1 : MIN (channels, temporary->buffer.layout.channels)); i++)
    find_plane (temporary, i);
  return gst_cuda_ops_surface_view (
      &(GstCudaOpsSurface){ temporary->index, &temporary->buffer.layout }, 0);
}

const GstCudaOpsValue *
gst_cuda_ops_temporaries_value (const GstCudaOpsTemporaries *self, guint index)
{
  for (guint i = 0; i < self->all->len; i++) {
    const Temporary *temporary = self->all->pdata[i];

    if (temporary->index == index && !is_posted (temporary))
      return temporary->value;
  }
  return NULL;
}

/* Stages */

/* One of no depth clears a tally. Only float64 is stored as integers of 32 bits. */
static GstCudaOpsPass *
find_pass (const GstCudaOpsTemporaries *self, const Temporary *temporary, GstCudaOpsPass wanted,
    GstCudaOpsValueGrid grid, GstCudaOpsBlockSize cell)
{
  GstCudaOpsPass *pass = gst_cuda_ops_passes_find (self->passes, wanted);
  GstCudaOpsLoweringContext context = *self->context;

  if (pass->lowering)
    return pass;
  pass->grid = lay_out (grid, GST_CUDA_OPS_UINT8, temporary->buffer.layout.channels);
  if (pass->grid.width != context.output->width || pass->grid.height != context.output->height)
    context.output = &pass->grid;
  pass->walk = walks_samples (temporary)
      ? gst_cuda_ops_walk_samples (&pass->grid)
      : gst_cuda_ops_walk_pixels (&pass->grid, cell.width, cell.height);
  pass->lowering =
      gst_cuda_ops_lowering_new (&context, &pass->walk, temporary->wide || wanted.depth == 0);
  return pass;
}

/* Stores @value, or zeros for NULL. If it @tallies, that is the entry in which each place counts.
 */
static void
store_plane (const Temporary *self, const GstCudaOpsPass *pass, const GstCudaOpsValue *value,
    guint plane, gboolean tallies)
{
  const GstCudaOpsWalk *walk = &pass->walk;
  const guint lanes = count_lanes (self);
  const GstCudaOpsView view =
      gst_cuda_ops_surface_view (&(GstCudaOpsSurface){ self->index, &self->buffer.layout }, 0);
  GstCudaOpsEmitter *emitter = gst_cuda_ops_lowering_emitter (pass->lowering);

  for (guint y = 0; y < walk->cell_height; y++) {
    const GstCudaOpsPlace first = gst_cuda_ops_walk_place (walk, 0, y, plane);
    GstCudaOpsStore store = { .row = tallies ? gst_cuda_ops_coordinate_fixed (0) : first.y,
      .channel = first.channel,
      .tallies = tallies };

    for (; store.n_values < walk->cell_width * lanes; store.n_values++) {
      const guint channel = self->channels[plane + store.n_values % lanes];
      GstCudaOpsPlace place = gst_cuda_ops_walk_place (
          walk, store.n_values / lanes, y, channel == PADDING ? GST_CUDA_OPS_ALPHA : channel);

      place.is_padding = channel == PADDING;
      store.values[store.n_values] =
          value ? gst_cuda_ops_lower (pass->lowering, value, place) : NUMBER (0);
    }
    gst_cuda_ops_emit_store (emitter, &view, &store);
  }
}

static void
fill_plane (const GstCudaOpsTemporaries *self, const Temporary *temporary, guint plane)
{
  const GstCudaOpsValue *value = temporary->value;
  const gboolean posts = is_posted (temporary);
  const GstCudaOpsBlockSize one = { 1, 1 }, chroma = { 2, 2 };
  const GstCudaOpsPass wanted = { posts || gst_cuda_ops_value_moves (value), value->passes,
    value->depth + posts, .buffer = temporary->index + 1 };
  GstCudaOpsPass *pass;

  if (!posts && value->kind == GST_CUDA_OPS_VALUE_TALLY) {
    const GstCudaOpsPass clearing = { wanted.moves, .buffer = wanted.buffer };

    store_plane (
        temporary, find_pass (self, temporary, clearing, value->grid, one), NULL, plane, FALSE);
    store_plane (temporary, find_pass (self, temporary, wanted, value->args[0]->grid, chroma),
        value->args[0], plane, TRUE);
    return;
  }
  pass = find_pass (self, temporary, wanted, value->grid,
      value->tile_width ? (GstCudaOpsBlockSize){ value->tile_width, value->tile_height }
          : value->grid.height && !value->grid.is_table && !value->turns ? self->context->cell
                                                                         : one);
  if (!posts && value->turns > 0)
    gst_cuda_ops_emitter_repeat (gst_cuda_ops_lowering_emitter (pass->lowering), value->turns);
  store_plane (temporary, pass, posts ? value : value->args[0], plane, FALSE);
}

/* All that a later plan must have in common with this one, to go on with its state. */
static guint64
identify (const GstCudaOpsTemporaries *self, const Temporary *temporary)
{
  guint64 key = gst_cuda_ops_hash_in (temporary->value->key, self->of_report);

  for (guint i = 0; i < temporary->n_planes; i++)
    key = gst_cuda_ops_hash_in (key, temporary->channels[i]);
  return key;
}

static void
settle (const GstCudaOpsTemporaries *self, Temporary *temporary)
{
  GstCudaOpsBuffer *buffer = &temporary->buffer;

  buffer->layout.size = (gsize) buffer->layout.strides[0] * buffer->layout.height *
      (walks_samples (temporary) ? buffer->layout.channels
                                 : temporary->n_planes / count_lanes (temporary));
  /* With room for all jobs of a launch, a GPU can write it for them before any reads it. */
  if (buffer->role == GST_CUDA_OPS_BUFFER_STATE && self->context->has_registers &&
      buffer->layout.size <= MAX_SMALL_STATE_BYTES)
    buffer->ring.depth += GST_CUDA_OPS_MAX_SHARED_JOBS - 1;
  buffer->key = identify (self, temporary);
  gst_cuda_ops_buffers_put (self->context->buffers, buffer);
}

gboolean
gst_cuda_ops_temporaries_finish (GstCudaOpsTemporaries *self, GError **error)
{
  for (gboolean busy = TRUE; busy && !self->too_many;) {
    busy = FALSE;
    for (guint i = 0; i < self->all->len; i++) {
      Temporary *temporary = self->all->pdata[i];

      for (; temporary->n_stored < temporary->n_planes; busy = TRUE) {
        fill_plane (self, temporary, temporary->n_stored);
        temporary->n_stored += count_lanes (temporary);
      }
    }
  }
  for (guint i = 0; i < self->all->len; i++)
    settle (self, self->all->pdata[i]);
  return !self->too_many ||
      gst_cuda_ops_formula_fail (error, GST_CUDA_OPS_FORMULA_ERROR_LIMIT, 1,
          "its filters, tables and history need more than %u frames in between, rows of 2 GiB, or "
          "a tally of more than %u channels; split it over two elements",
          MAX_TEMPORARIES, MAX_CELL_CHANNELS);
}

GstCudaOpsTemporaries *
gst_cuda_ops_temporaries_new (
    const GstCudaOpsScope *scope, GstCudaOpsLoweringContext *context, GPtrArray *passes)
{
  const GstCudaOpsFormula *formula = scope->request->formula;
  GstCudaOpsTemporaries *self = g_new (GstCudaOpsTemporaries, 1);

  *self = (GstCudaOpsTemporaries){ context, passes, scope->wide, formula->names != NULL,
    g_ptr_array_new_with_free_func (g_free), context->output->channels };
  for (guint i = 0; i < formula->n_nodes; i++)
    self->most_channels = MAX (self->most_channels, scope->channels[i].most);
  context->load = load;
  context->temporaries = self;
  return self;
}

void
gst_cuda_ops_temporaries_free (GstCudaOpsTemporaries *self)
{
  g_ptr_array_unref (self->all);
  g_free (self);
}
