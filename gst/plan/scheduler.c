/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Costs count the operators for one channel of one pixel. */

#include "scheduler.h"

#include <math.h>

#include "bundles.h"
#include "exactness.h"
#include "loops.h"
#include "partials.h"
#include "schedule.h"

/* To store a float and load it again. A GPU does so much arithmetic in that time. */
#define GPU_TEMPORARY_COST 48
/* The same in shared memory, where the stages on either side of it are one kernel. */
#define FUSED_TEMPORARY_COST 8
#define CPU_TEMPORARY_COST 6
/* The CPU shares a value along a row, though it is written out for each of its places. */
#define CPU_ROW ((GstCudaOpsBlockSize){ G_MAXUINT16, 1 })
#define MAX_ROW_SHARED_COST 16000
/* So that a forced schedule does not run out of buffers. */
#define MAX_FORCED_TEMPORARIES 12
#define CONVERSION_COST 5
#define CALL_COST 16
#define GATHER_COST 8
#define BLEND_COST 3
#define RESAMPLING_COST 64
/* See partials.h. */
#define UNSHARED_TERMS 4

/* Of a window that is written out, which is the faster way. Past this, a GPU's compiler would take
 * seconds, and a CPU's program would outgrow its cache. */
#define GPU_WINDOW_COST 1500
#define CPU_WINDOW_COST 14000
/* A window of samples is written out for as many as 8 channels. */
#define GPU_SAMPLE_WINDOW_COST 600
#define CPU_SAMPLE_WINDOW_COST 12000

/* Of one tile. More would outgrow the registers, and keep the compiler for seconds.
 */
#define MAX_TILE_COST 2500
/* But for the shared operators. Their loads need few registers, and are quick to compile. */
#define MAX_SHARING_TILE_COST 3330
#define MAX_TILE_SAMPLES 64
#define MAX_TILE_LOADED_BYTES 768

/* A later one must be so much cheaper, since it takes more registers and longer to compile. */
#define TILE_GAIN 0.973
/* One with the most samples leaves room for few threads, and the widest stores in short runs. */
#define LARGEST_TILE_GAIN 0.88
#define WIDEST_TILE_GAIN 0.7
/* For the tile that decides what is stored. Sums of bytes cost less to repeat than is counted. */
#define DECIDING_TILE_GAIN 0.97

static const GstCudaOpsBlockSize tiles[] = { { 2, 1 }, { 2, 2 }, { 8, 1 }, { 4, 2 }, { 2, 4 },
  { 8, 2 }, { 4, 4 }, { 2, 8 }, { 8, 4 }, { 16, 2 }, { 4, 8 }, { 32, 1 }, { 16, 4 } };

/* Where one pixel of a stage needs a value. */
typedef struct {
  gdouble left, right, top, bottom; /* the box around its places at fixed distances */
  gdouble taps; /* how many of those there are, at most */
  gdouble gathers; /* and how many at computed places */
  gboolean is_placed; /* some are not the pixel of its reader */
  gboolean by_site; /* only some sites of a mosaic need it, roughly half */
} Footprint;

typedef struct {
  GPtrArray *values; /* all that are needed */
  gdouble *costs; /* by id: of a value and of all that it needs at its own place */
  Footprint *footprints; /* by id */
  gboolean *stored; /* by id */
  gboolean *shared; /* by id: an operator of a window that the pixels of a tile have in common */
  gdouble temporary_cost;
  GstCudaOpsBlockSize cell;
  gboolean has_tiles;
  gboolean knows_ratios; /* it has tiles, and the plan is for one size */
  gdouble row_shared_cost; /* of what the last survey has left for the CPU to share */
  gdouble shared_cost; /* the part of the last survey's cost that is for such operators */
  gdouble loaded_bytes; /* for one pixel of the last survey, roughly */
} Scheduler;

static void
scheduler_clear (Scheduler *self)
{
  g_clear_pointer (&self->values, g_ptr_array_unref);
  g_free (self->costs);
  g_free (self->footprints);
  g_free (self->stored);
  g_free (self->shared);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Scheduler, scheduler_clear)

static gboolean
is_place (const GstCudaOpsValue *value)
{
  return value->kind == GST_CUDA_OPS_VALUE_PLACE;
}

/* How far @coordinate is from @axis, or NaN if that is no fixed whole number. */
static gdouble
distance (const GstCudaOpsValue *coordinate, GstCudaOpsValueKind axis)
{
  gdouble sum = 0;

  while (gst_cuda_ops_value_is_op (coordinate, GST_CUDA_OPS_OP_ADD) ||
      gst_cuda_ops_value_is_op (coordinate, GST_CUDA_OPS_OP_SUB)) {
    const gboolean adds = coordinate->index == GST_CUDA_OPS_OP_ADD;
    const guint fixed = !adds || !gst_cuda_ops_value_is_constant (coordinate->args[0]);

    if (!gst_cuda_ops_value_is_constant (coordinate->args[fixed]))
      return NAN;
    sum += adds ? coordinate->args[fixed]->number_now : -coordinate->args[fixed]->number_now;
    coordinate = coordinate->args[!fixed];
  }
  return coordinate->kind == axis && sum == floor (sum) ? sum : NAN;
}

static gboolean
is_shift (const GstCudaOpsValue *place)
{
  return !isnan (distance (place->args[1], GST_CUDA_OPS_VALUE_X)) &&
      !isnan (distance (place->args[2], GST_CUDA_OPS_VALUE_Y));
}

/* How fast @coordinate grows along @axis, or NaN if it is no line with constants. */
static gdouble
slope (const GstCudaOpsValue *coordinate, GstCudaOpsValueKind axis)
{
  gdouble product = 1;

  for (; coordinate->kind != axis; coordinate = coordinate->args[0]) {
    if (coordinate->kind == GST_CUDA_OPS_VALUE_CHROMA_SITE)
      continue;
    if (coordinate->n_args != 2 || coordinate->args[1]->kind != GST_CUDA_OPS_VALUE_NUMBER)
      return NAN;
    if (gst_cuda_ops_value_is_op (coordinate, GST_CUDA_OPS_OP_MUL))
      product *= coordinate->args[1]->number_now;
    else if (!gst_cuda_ops_value_is_op (coordinate, GST_CUDA_OPS_OP_ADD) &&
        !gst_cuda_ops_value_is_op (coordinate, GST_CUDA_OPS_OP_SUB))
      return NAN;
  }
  return product;
}

/* Whether @value makes an input 2, 4 or 8 times as large. Lowering then knows which pixels of a
 * tile lie between the same samples. */
static gboolean
enlarges (const GstCudaOpsValue *value)
{
  gboolean found = is_place (value) && value->args[0]->kind == GST_CUDA_OPS_VALUE_READ;

  for (guint i = 1; found && i <= 2; i++) {
    const gdouble ratio =
        1 / slope (value->args[i], i == 1 ? GST_CUDA_OPS_VALUE_X : GST_CUDA_OPS_VALUE_Y);

    found = ratio == 2 || ratio == 4 || ratio == 8;
  }
  return found;
}

/* For all channels of one pixel: its share of the loads and of the blends along rows, and its own
 * blend down the column. */
static gdouble
cost_of_enlarging (const GstCudaOpsValue *place, GstCudaOpsBlockSize tile)
{
  const gdouble columns = floor (tile.width * slope (place->args[1], GST_CUDA_OPS_VALUE_X)) + 2;
  const gdouble rows = floor (tile.height * slope (place->args[2], GST_CUDA_OPS_VALUE_Y)) + 2;

  return place->channels *
      ((2 * columns + BLEND_COST * tile.width) * rows / tile.width / tile.height + BLEND_COST);
}

static gdouble
own_cost (const GstCudaOpsValue *value)
{
  if (!(value->traits & GST_CUDA_OPS_BY_PIXEL) || !(value->traits & GST_CUDA_OPS_LOADS) ||
      value->grid.is_table)
    return 0;

  switch (value->kind) {
    case GST_CUDA_OPS_VALUE_READ:
      return 2;
    case GST_CUDA_OPS_VALUE_OP:
      if (value->fuses ||
          (value->index == GST_CUDA_OPS_OP_SELECT &&
              gst_cuda_ops_value_is_constant (value->args[0])))
        return 0;
      return gst_cuda_ops_op_is_slow (value->index) ? CALL_COST : 1;
    case GST_CUDA_OPS_VALUE_CONVERT:
      return CONVERSION_COST;
    case GST_CUDA_OPS_VALUE_PLACE:
      return is_shift (value) ? 0 : 4 * GATHER_COST;
    case GST_CUDA_OPS_VALUE_RESAMPLED:
      return RESAMPLING_COST;
    case GST_CUDA_OPS_VALUE_SITE:
    case GST_CUDA_OPS_VALUE_PICK:
    case GST_CUDA_OPS_VALUE_LIST:
      return 0;
    default:
      return 1;
  }
}

/* What is shared counts more than once, which only ever speaks for a temporary. */
static void
find_costs (Scheduler *self)
{
  for (guint i = 0; i < self->values->len; i++) {
    const GstCudaOpsValue *value = self->values->pdata[i];
    gdouble cost = own_cost (value) + is_place (value);

    for (guint j = is_place (value); !gst_cuda_ops_value_starts_stage (value) && j < value->n_args;
         j++)
      cost += self->costs[value->args[j]->id];
    if (value->kind == GST_CUDA_OPS_VALUE_SITE)
      cost /= GST_CUDA_OPS_N_SITES;
    self->costs[value->id] = MIN (cost, G_MAXINT);
  }
}

static void
find_shared (Scheduler *self, const GstCudaOpsBuffers *buffers)
{
  for (guint i = self->values->len; self->has_tiles && i-- > 0;) {
    const GstCudaOpsValue *value = self->values->pdata[i];
    g_autoptr (GPtrArray) terms =
        self->shared[value->id] ? NULL : gst_cuda_ops_unordered_terms (value, buffers);

    for (; terms && value->n_terms > UNSHARED_TERMS; value = value->args[0])
      self->shared[value->id] = TRUE;
  }
}

/* The places for each pixel, in a @tile that shares them. */
static gdouble
count_places (const Footprint *need, GstCudaOpsBlockSize tile)
{
  const gdouble box = (need->right - need->left + tile.width) / tile.width *
      (need->bottom - need->top + tile.height) / tile.height;

  return MIN (box, need->taps) + need->gathers;
}

/* Places that come by way of other places add up, and the rest are the same ones. */
static void
add_need (Footprint *total, Footprint need, gboolean adds)
{
  total->by_site = need.by_site && (total->by_site || total->taps + total->gathers == 0);
  if (need.taps > 0) {
    const gboolean is_first = total->taps == 0;

    total->left = is_first ? need.left : MIN (need.left, total->left);
    total->right = is_first ? need.right : MAX (need.right, total->right);
    total->top = is_first ? need.top : MIN (need.top, total->top);
    total->bottom = is_first ? need.bottom : MAX (need.bottom, total->bottom);
  }
  total->taps = adds ? total->taps + need.taps : MAX (total->taps, need.taps);
  total->gathers = adds ? total->gathers + need.gathers : MAX (total->gathers, need.gathers);
  total->is_placed |= adds;
}

static Footprint
move (Footprint need, const GstCudaOpsValue *place)
{
  const gdouble across = distance (place->args[1], GST_CUDA_OPS_VALUE_X);
  const gdouble down = distance (place->args[2], GST_CUDA_OPS_VALUE_Y);
  const guint corners =
      (place->args[1]->range.whole ? 1 : 2) * (place->args[2]->range.whole ? 1 : 2);

  if (!is_shift (place))
    return (Footprint){ .gathers = (need.taps + need.gathers) * corners };
  return (Footprint){ need.left + across, need.right + across, need.top + down, need.bottom + down,
    need.taps, need.gathers };
}

static gboolean
costs_more_again (const Scheduler *self, const GstCudaOpsValue *value, GstCudaOpsBlockSize tile)
{
  const Footprint *need = &self->footprints[value->id];
  /* At a computed place, each load within it is a gather. */
  const gdouble again = count_places (need, tile) - 1 + need->gathers * GATHER_COST / 2;

  return again * self->costs[value->id] > self->temporary_cost;
}

static gboolean
pays_to_store (Scheduler *self, const GstCudaOpsValue *value, GstCudaOpsBlockSize tile)
{
  const Footprint *need = &self->footprints[value->id];
  const gdouble written_out = self->row_shared_cost + need->taps * self->costs[value->id];

  if (!need->is_placed || value->traits & GST_CUDA_OPS_BY_TURN ||
      !gst_cuda_ops_value_is_computed (value) || gst_cuda_ops_value_outgrows_memory (value) ||
      !costs_more_again (self, value, tile))
    return FALSE;
  if (self->has_tiles || value->traits & GST_CUDA_OPS_LOCATES_X ||
      written_out > MAX_ROW_SHARED_COST || costs_more_again (self, value, CPU_ROW))
    return TRUE;
  self->row_shared_cost = written_out;
  return FALSE;
}

/* For each pixel. Chroma mostly has fewer. */
static guint
count_samples (const GstCudaOpsValue *value)
{
  return MIN (
      value->channels, gst_cuda_ops_colour_is_yuv (value->colour) ? 2 : GST_CUDA_OPS_ALPHA + 1);
}

/* From so many @roots down, and returns the cost of one pixel. If it @decides what is stored, that
 * is of all stages, and else only of their own. */
static gdouble
survey (Scheduler *self, const GstCudaOpsValue *const *roots, guint n_roots,
    GstCudaOpsBlockSize tile, gboolean decides)
{
  const Footprint own_pixel = { .taps = 1 };
  gdouble cost = 0;
  guint n_forced = 0;

  self->loaded_bytes = self->shared_cost = self->row_shared_cost = 0;
  for (guint i = 0; i < self->values->len; i++)
    self->footprints[((const GstCudaOpsValue *) self->values->pdata[i])->id] = (Footprint){ 0 };
  for (guint i = 0; i < n_roots; i++)
    self->footprints[roots[i]->id] = own_pixel;

  for (guint i = self->values->len; i-- > 0;) {
    const GstCudaOpsValue *value = self->values->pdata[i];
    const guint samples = value->traits & GST_CUDA_OPS_BY_TURN ? 0 : count_samples (value);
    Footprint need = self->footprints[value->id];

    if (need.taps + need.gathers == 0)
      continue;
    self->stored[value->id] = decides && pays_to_store (self, value, tile) &&
        (isfinite (self->temporary_cost) || n_forced++ < MAX_FORCED_TEMPORARIES);
    if (self->knows_ratios && !need.is_placed && enlarges (value)) {
      cost += cost_of_enlarging (value, tile);
      continue;
    }
    if (self->shared[value->id] && !self->stored[value->id])
      self->shared_cost += samples * count_places (&need, tile) / MAX (tile.width, tile.height);
    else
      cost += samples * count_places (&need, tile) *
          (self->stored[value->id] ? 1 : own_cost (value) / (1 + need.by_site));
    if (value->traits & GST_CUDA_OPS_BY_PIXEL && !gst_cuda_ops_value_is_computed (value))
      self->loaded_bytes +=
          samples * count_places (&need, tile) * (value->range.whole ? 1 : sizeof (gfloat));
    cost += self->stored[value->id]
        ? samples * CLAMP (self->temporary_cost, FUSED_TEMPORARY_COST, GPU_TEMPORARY_COST)
        : 0;
    if (self->stored[value->id] || gst_cuda_ops_value_starts_stage (value))
      need = value->turns > 0 ? (Footprint){ .gathers = value->turns } : own_pixel;
    if (!decides && gst_cuda_ops_value_starts_stage (value))
      continue;
    need.by_site |= value->kind == GST_CUDA_OPS_VALUE_SITE;
    for (guint j = 0; j < value->n_args; j++) {
      const gboolean moves = is_place (value) && j == 0;

      add_need (&self->footprints[value->args[j]->id], moves ? move (need, value) : need, moves);
    }
  }
  return cost + self->shared_cost;
}

/* Whether a tile of so many @pixels is small enough, after its survey has given @cost. */
static gboolean
fits (const Scheduler *self, gdouble cost, guint pixels)
{
  if (self->shared_cost > 0)
    return MAX (cost - self->shared_cost, 2 * self->loaded_bytes) * pixels <= MAX_SHARING_TILE_COST;
  return cost * pixels <= MAX_TILE_COST && self->loaded_bytes * pixels <= MAX_TILE_LOADED_BYTES;
}

/* Below what share of the best cost so far a @tile for @root pays, after its survey. */
static gdouble
wanted_share (const Scheduler *self, const GstCudaOpsValue *root, GstCudaOpsBlockSize tile)
{
  const guint pixels = tile.width * tile.height;
  /* Whole numbers go in pairs, which doubles a tile, and wider samples would split its rows. */
  const gboolean rounds_to_bytes = !root->range.whole && self->shared_cost == 0 &&
      root->range.bounded && root->range.high < G_MAXUINT8 + 1;

  if (pixels == MAX_TILE_SAMPLES && !rounds_to_bytes)
    return 0;
  if (pixels * count_samples (root) == MAX_TILE_SAMPLES && root->traits & GST_CUDA_OPS_FILTERS)
    return LARGEST_TILE_GAIN;
  return tile.width == GST_CUDA_OPS_MAX_STORE_VALUES ? WIDEST_TILE_GAIN : TILE_GAIN;
}

/* The one in which a pixel costs least. A row of it is whole words of bytes. */
static GstCudaOpsBlockSize
choose_tile (Scheduler *self, const GstCudaOpsValue *const *roots, guint n_roots,
    guint most_columns, gboolean decides)
{
  const guint samples = count_samples (roots[0]);
  GstCudaOpsBlockSize best = self->cell;
  gdouble least = self->has_tiles ? survey (self, roots, n_roots, best, decides) : 0;

  for (guint i = 0; self->has_tiles && i < G_N_ELEMENTS (tiles); i++) {
    const GstCudaOpsBlockSize tile = { tiles[i].width, MAX (tiles[i].height, self->cell.height) };
    const guint pixels = tile.width * tile.height;
    gdouble cost;

    if (tile.width > most_columns || tile.width < self->cell.width ||
        pixels * samples > MAX_TILE_SAMPLES ||
        (tile.height > 2 && tile.width * samples % sizeof (guint32) != 0))
      continue;
    cost = survey (self, roots, n_roots, tile, decides);
    if (decides ? pixels < MAX_TILE_SAMPLES && cost < least * DECIDING_TILE_GAIN &&
                cost * pixels <= 2 * MAX_TILE_COST
                : cost < least * wanted_share (self, roots[0], tile) && fits (self, cost, pixels)) {
      least = cost;
      best = tile;
    }
  }
  return best;
}

/* The order of a sum goes by what its stage loads, and a precise value has another working type.
 * So those read no temporary but their own. */
void
gst_cuda_ops_store_values (GstCudaOpsGraph *graph, GPtrArray *roots, const gboolean *stored)
{
  g_autoptr (GPtrArray) values = gst_cuda_ops_graph_needed (graph, roots);
  const guint n_ids = gst_cuda_ops_graph_size (graph);
  g_autofree const GstCudaOpsValue **anew = g_new0 (const GstCudaOpsValue *, n_ids);
  g_autofree const GstCudaOpsValue **counted = g_new0 (const GstCudaOpsValue *, n_ids);

  for (guint i = 0; i < values->len; i++) {
    const GstCudaOpsValue *old = values->pdata[i];
    const gboolean counts =
        old->kind == GST_CUDA_OPS_VALUE_STATISTIC || old->kind == GST_CUDA_OPS_VALUE_PRECISE;
    const GstCudaOpsValue *value = gst_cuda_ops_graph_rebuild (graph, old, counts ? counted : anew);

    counted[old->id] = gst_cuda_ops_value_starts_stage (old)
        ? value
        : gst_cuda_ops_graph_rebuild (graph, old, counted);
    anew[old->id] = stored[old->id]
        ? gst_cuda_ops_graph_unary (graph, GST_CUDA_OPS_VALUE_STORED, 0, value)
        : value;
  }
  for (guint i = 0; i < roots->len; i++)
    roots->pdata[i] = (gpointer) anew[((const GstCudaOpsValue *) roots->pdata[i])->id];
}

/* Each stage gets the shape that suits it: a tall one for columns, and a wide one for rows. */
static void
add_tiles (Scheduler *self, GstCudaOpsGraph *graph, GPtrArray *roots)
{
  g_autofree const GstCudaOpsValue **anew =
      g_new0 (const GstCudaOpsValue *, gst_cuda_ops_graph_size (graph));

  for (guint i = 0, n_tiled = 0; i < self->values->len; i++) {
    GstCudaOpsValue value = *(const GstCudaOpsValue *) self->values->pdata[i];

    if ((value.kind == GST_CUDA_OPS_VALUE_STORED || value.kind == GST_CUDA_OPS_VALUE_KEPT) &&
        value.grid.height > 0 && !value.grid.is_table && n_tiled++ < GST_CUDA_OPS_MAX_BUFFERS) {
      const GstCudaOpsBlockSize tile = choose_tile (self, value.args, 1, G_MAXUINT, FALSE);

      value.tile_width = tile.width;
      value.tile_height = tile.height;
    }
    anew[value.id] = gst_cuda_ops_graph_rebuild (graph, &value, anew);
  }
  for (guint i = 0; i < roots->len; i++)
    roots->pdata[i] = (gpointer) anew[((const GstCudaOpsValue *) roots->pdata[i])->id];
}

/* Makes @self know the values that @roots need now. */
static void
follow (Scheduler *self, const GstCudaOpsGraph *graph, const GPtrArray *roots)
{
  const guint n_ids = gst_cuda_ops_graph_size (graph);

  scheduler_clear (self);
  self->values = gst_cuda_ops_graph_needed (graph, roots);
  self->costs = g_new0 (gdouble, n_ids);
  self->footprints = g_new0 (Footprint, n_ids);
  self->stored = g_new0 (gboolean, n_ids);
  self->shared = g_new0 (gboolean, n_ids);
  find_costs (self);
  find_shared (self, gst_cuda_ops_graph_buffers (graph));
}

static gdouble
cost_of_temporary (gboolean has_registers)
{
  const GstCudaOpsSchedule forced = gst_cuda_ops_schedule ();

  return forced & GST_CUDA_OPS_SCHEDULE_STORED ? -INFINITY
      : forced & GST_CUDA_OPS_SCHEDULE_INLINED ? INFINITY
      : has_registers                          ? GPU_TEMPORARY_COST
                                               : CPU_TEMPORARY_COST;
}

void
gst_cuda_ops_schedule_samples (GstCudaOpsGraph *graph, GPtrArray *roots, gboolean has_registers)
{
  gst_cuda_ops_roll_windows (graph, roots,
      gst_cuda_ops_schedule () & GST_CUDA_OPS_SCHEDULE_LOOPS ? 0
          : has_registers                                    ? GPU_SAMPLE_WINDOW_COST
                                                             : CPU_SAMPLE_WINDOW_COST);
}

/* The CPU can share along a row what reads a temporary, though not what that temporary was made of.
 * So it first stores only what is needed in several rows, and then looks again. */
static void
store_columns (Scheduler *self, GstCudaOpsGraph *graph, GPtrArray *roots)
{
  follow (self, graph, roots);
  survey (self, (gconstpointer) roots->pdata, roots->len, self->cell, TRUE);
  for (guint i = 0; i < self->values->len; i++) {
    const GstCudaOpsValue *value = self->values->pdata[i];

    self->stored[value->id] &= costs_more_again (self, value, CPU_ROW);
  }
  gst_cuda_ops_store_values (graph, roots, self->stored);
}

static void
choose_stored (Scheduler *self, const GPtrArray *roots, guint most_columns)
{
  const GstCudaOpsBlockSize tile = choose_tile (self, (gconstpointer) roots->pdata, roots->len,
      most_columns ? most_columns : G_MAXUINT, TRUE);

  survey (self, (gconstpointer) roots->pdata, roots->len, tile, TRUE);
}

/* Whether the one value that is now stored is all that comes between the inputs and the result, and
 * is read only along its rows. Resizing would keep the two stages apart. */
static gboolean
will_fuse (const Scheduler *self)
{
  guint count = 0;

  for (guint i = 0; i < self->values->len; i++) {
    const GstCudaOpsValue *value = self->values->pdata[i];
    const Footprint *need = &self->footprints[value->id];

    if (gst_cuda_ops_value_starts_stage (value) || value->kind == GST_CUDA_OPS_VALUE_RESAMPLED ||
        value->kind == GST_CUDA_OPS_VALUE_CROP ||
        (self->stored[value->id] && (need->gathers > 0 || need->top != need->bottom)))
      return FALSE;
    count += self->stored[value->id];
  }
  return count == 1;
}

static void
decide (Scheduler *self, const GPtrArray *roots, guint most_columns)
{
  if (self->temporary_cost == GPU_TEMPORARY_COST) {
    self->temporary_cost = FUSED_TEMPORARY_COST;
    choose_stored (self, roots, most_columns);
    if (will_fuse (self))
      return;
    self->temporary_cost = GPU_TEMPORARY_COST;
  }
  choose_stored (self, roots, most_columns);
}

GstCudaOpsBlockSize
gst_cuda_ops_schedule_values (GstCudaOpsGraph *graph, GPtrArray *roots, GstCudaOpsBlockSize cell,
    guint most_columns, const GstCudaOpsRequest *request)
{
  const GstCudaOpsSchedule forced = gst_cuda_ops_schedule ();
  const gboolean has_tiles = request->has_registers || forced & GST_CUDA_OPS_SCHEDULE_TILES;
  g_autoptr (GPtrArray) values = gst_cuda_ops_graph_needed (graph, roots);
  g_auto (Scheduler) self = { .temporary_cost = cost_of_temporary (has_tiles),
    cell,
    has_tiles,
    has_tiles && !request->any_size };
  gboolean filters = FALSE, is_larger = FALSE;
  GstCudaOpsBlockSize tile;

  for (guint i = 0; i < values->len; i++)
    filters |= (((const GstCudaOpsValue *) values->pdata[i])->traits & GST_CUDA_OPS_FILTERS) != 0;
  for (guint i = 0; self.knows_ratios && i < values->len; i++)
    is_larger |= enlarges (values->pdata[i]);
  if (!filters && !is_larger)
    return cell;

  gst_cuda_ops_roll_windows (graph, roots,
      forced & GST_CUDA_OPS_SCHEDULE_LOOPS ? 0
          : has_tiles                      ? GPU_WINDOW_COST
                                           : CPU_WINDOW_COST);
  if (!has_tiles && isfinite (self.temporary_cost))
    store_columns (&self, graph, roots);
  follow (&self, graph, roots);
  decide (&self, roots, most_columns);
  gst_cuda_ops_store_values (graph, roots, self.stored);
  /* A bundle has no channel for the padding of a pixel, and would hide a filter of roi from guards.
   */
  if (has_tiles && isfinite (self.temporary_cost) && !request->process_alpha &&
      !request->formula->uses_roi)
    gst_cuda_ops_bundle_filters (graph, roots);

  follow (&self, graph, roots);
  tile = choose_tile (&self, (gconstpointer) roots->pdata, roots->len, most_columns, FALSE);
  add_tiles (&self, graph, roots);
  return tile;
}
