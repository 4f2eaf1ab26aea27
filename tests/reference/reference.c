/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "reference.h"

#include <math.h>
#include <string.h>

#include "statistics.h"
#include "tests/support/frames.h"

struct _Reference {
  const Scene *scene;
  const Tree *tree;
  const Picture *output;
  gboolean wide; /* the working type is float64 */
  Space space; /* the working space */
  Colorimetry yuv; /* of the working YUV */

  guint n;
  gint error;
  GPtrArray *results; /* of each frame, in the working space, and not rounded for the output */
  GHashTable *known; /* of Known */
};

/* One channel of one pixel of the output, in frame @n. */
typedef struct {
  guint x, y, ch, n;
  gboolean is_unresized; /* the pixel is one of sink_0 instead */
  gint counters[TREE_MAX_COUNTERS];
} Site;

typedef gdouble (*Evaluator) (const Reference *self, const Node *node, Site site);

typedef struct {
  Evaluator evaluator;
  const Node *node;
  Site site;
  gboolean wide;
  gdouble value; /* what comes before is the key */
} Known;

/* What a read takes from each pixel. */
typedef struct {
  const Input *input; /* NULL for `last` */
  const Picture *picture;
  Space space; /* that in which @ch counts */
  gboolean full_range; /* YUV from RGB is the picture's own, not the working YUV */
  guint ch;

  const Node *value; /* what is read in place of a picture, at @site but for its pixel */
  Site site;
  guint width, height;
} Tap;

static gdouble evaluate (const Reference *self, const Node *node, Site site);

/* RGB, and all that has no colours, goes by BT.709 unless its caps name a matrix. */
static Colorimetry
full_range_of (const Input *input)
{
  const gboolean has_matrix = input->colorimetry &&
      (input->colorimetry->name || picture_space (input->frames[0]) == SPACE_YUV);
  Colorimetry colorimetry = has_matrix ? *input->colorimetry : *colorimetry_bt709;

  colorimetry.full_range = TRUE;
  return colorimetry;
}

static Colorimetry
working_yuv (const Scene *scene)
{
  for (guint i = 0; i < scene->n_inputs; i++) {
    if (input_space (&scene->inputs[i]) == SPACE_YUV)
      return *scene->inputs[i].colorimetry;
  }
  return full_range_of (&scene->inputs[0]);
}

#define KINDS_OF_COUNT (KIND (T) | KIND (I))

/* On samples: whether @node may be as large as t or i are. */
static gboolean grows (const Node *node);

static gboolean
has_growing_operand (const Node *node, guint first)
{
  gboolean found = FALSE;

  for (guint i = first; !found && i < node->n_args; i++)
    found = grows (node->args[i]);
  return found;
}

static gboolean
grows (const Node *node)
{
  node = node_resolve (node);
  if (!(node->depends_on & KINDS_OF_COUNT) || node_is (node, KIND (INPUT) | KIND (ARGMAX)))
    return FALSE;
  if (node->kind != NODE_FUNCTION)
    return node_is (node, KINDS_OF_COUNT) || has_growing_operand (node, 0);
  if (node->index == FUNCTION_CHOOSE)
    return has_growing_operand (node, 1);
  return node->index > FUNCTION_GE && node->index != FUNCTION_NOT &&
      node->index != FUNCTION_ISNAN && node->index != FUNCTION_SIN && node->index != FUNCTION_COS &&
      has_growing_operand (node, 0);
}

static gboolean
counts (const Node *node)
{
  node = node_resolve (node);
  return node->depends_on & KINDS_OF_COUNT &&
      (!(node->depends_on & KINDS_OF_READ) || has_growing_operand (node, 0));
}

static gboolean
counts_with_window (const Node *node)
{
  const guint64 windows = KIND (WINDOW) | KIND (COUNTER);

  node = node_resolve (node);
  if (!(node->depends_on & windows) || !(node->depends_on & KINDS_OF_COUNT))
    return FALSE;
  for (guint i = 0; i < node->n_args; i++) {
    if (counts_with_window (node->args[i]))
      return TRUE;
  }
  return counts (node);
}

static gboolean
works_in_float64 (const Scene *scene, const Tree *tree)
{
  return scene_has_wide_types (scene) ||
      (!scene_has_frames (scene) && (counts (tree->result) || counts_with_window (tree->result)));
}

static guint
hash_known (gconstpointer data)
{
  const Known *known = data;
  const Site *site = &known->site;

  return g_direct_hash (known->node) + ((site->n * 71 + site->ch) * 67 + site->y) * 1103 + site->x;
}

static gboolean
is_same_known (gconstpointer a, gconstpointer b)
{
  const Known *p = a, *q = b;

  return p->evaluator == q->evaluator && p->node == q->node && p->wide == q->wide &&
      !memcmp (&p->site, &q->site, sizeof p->site);
}

static void
add_result (Reference *self)
{
  g_autofree gchar *format = g_strdup_printf ("raw:float64:%u", self->scene->channels);

  g_ptr_array_add (self->results, picture_new (format, self->output->width, self->output->height));
}

Reference *
reference_new (const Scene *scene, const Tree *tree, const Picture *output)
{
  Reference *self = g_new (Reference, 1);

  *self = (Reference){ scene, tree, output, works_in_float64 (scene, tree),
    scene->colorspace == SPACE_YUV ? SPACE_YUV : SPACE_RGB, working_yuv (scene),
    .results = g_ptr_array_new_with_free_func ((GDestroyNotify) picture_free),
    .known = g_hash_table_new_full (hash_known, is_same_known, g_free, NULL) };
  add_result (self);
  return self;
}

void
reference_free (Reference *self)
{
  g_ptr_array_unref (self->results);
  g_hash_table_unref (self->known);
  g_free (self);
}

void
reference_advance (Reference *self)
{
  self->n++;
  add_result (self);
}

/* For a value that many pixels need. The generator puts no inexact function there. */
static gdouble
once (Evaluator evaluator, const Reference *self, const Node *node, Site site)
{
  Known key = { evaluator, node_resolve (node), site, self->wide }, *known;

  if (node->counters)
    return evaluator (self, node, site);
  memset (key.site.counters, 0, sizeof key.site.counters);
  known = g_hash_table_lookup (self->known, &key);
  if (!known) {
    key.value = evaluator (self, node, site);
    known = g_new (Known, 1);
    *known = key;
    g_hash_table_add (self->known, known);
  }
  return known->value;
}

static gdouble
read_grey (const Reference *self, const Input *input, const gdouble pixel[3])
{
  const Picture *picture = input->frames[0];
  const gboolean is_yuv = picture_space (picture) == SPACE_YUV;
  const Colour colour = { is_yuv ? *input->colorimetry : full_range_of (input), picture->highest,
    self->wide };

  return is_yuv ? colour_grey_of_luma (&colour, pixel[0]) : colour_grey_of_rgb (&colour, pixel);
}

static gdouble
read_pixel (const Reference *self, const Tap *tap, guint x, guint y)
{
  const Picture *picture = tap->picture;
  const Space stored = picture_space (picture);
  Colour colour = { self->yuv, picture->highest, self->wide };
  gdouble pixel[3];

  if (!tap->input || stored == SPACE_NONE)
    return picture_get (picture, x, y, tap->ch) /
        (tap->input && scene_reads_as_audio (self->scene, tap->input)
                ? audio_full_scale (picture->type)
                : 1);

  for (guint ch = 0; ch < 3; ch++)
    pixel[ch] = picture_get (picture, x, y, ch);
  if (input_is_grey (tap->input))
    return read_grey (self, tap->input, pixel);
  if (tap->ch == 3 || stored == tap->space)
    return picture_get (picture, x, y, tap->ch);

  if (stored == SPACE_YUV) {
    colour.colorimetry = *tap->input->colorimetry;
    return colour_to_rgb (&colour, pixel, tap->ch);
  }
  if (tap->full_range)
    colour.colorimetry = full_range_of (tap->input);
  return colour_to_yuv (&colour, pixel, tap->ch);
}

static gdouble
read_tap (const Reference *self, const Tap *tap, guint x, guint y)
{
  Site site = tap->site;

  site.x = x;
  site.y = y;
  return tap->value ? once (evaluate, self, tap->value, site) : read_pixel (self, tap, x, y);
}

static gdouble
clamp_coordinate (gdouble value, guint size)
{
  return value > 0 ? MIN (value, size - 1) : 0;
}

static gdouble
mix (const Reference *self, gdouble a, gdouble b, gdouble fraction)
{
  return function_apply (
      FUNCTION_MIX, (const gdouble[FUNCTION_MAX_ARGS]){ a, b, fraction }, self->wide, 0);
}

static gdouble
read_row (const Reference *self, const Tap *tap, gdouble u, guint y)
{
  const guint x = u;
  const gdouble left = read_tap (self, tap, x, y);

  return u == x ? left : mix (self, left, read_tap (self, tap, x + 1, y), u - x);
}

static gdouble
read_place (const Reference *self, const Tap *tap, gdouble u, gdouble v)
{
  u = clamp_coordinate (u, tap->width);
  v = clamp_coordinate (v, tap->height);

  const guint y = v;
  const gdouble upper = read_row (self, tap, u, y);
  return v == y ? upper : mix (self, upper, read_row (self, tap, u, y + 1), v - y);
}

/* What the bars of a letterbox read as: opaque grey. */
static gdouble
read_border (const Reference *self, const Tap *tap)
{
  const gboolean wide = self->wide;
  const gdouble level = R (self->scene->border);
  const Space stored = input_space (tap->input);
  Colour colour = { self->yuv, tap->picture->highest, wide };

  if (stored != SPACE_NONE && tap->ch == 3)
    return tap->picture->highest;
  if (stored == SPACE_NONE || tap->space == SPACE_RGB)
    return level;

  if (stored == SPACE_YUV)
    colour.colorimetry = *tap->input->colorimetry;
  else if (tap->full_range)
    colour.colorimetry = full_range_of (tap->input);
  return colour_to_yuv (&colour, (const gdouble[]){ level, level, level }, tap->ch);
}

static gboolean
covers (Extent extent, gint position)
{
  return position >= extent.start && position < extent.start + (gint) extent.inner;
}

static gdouble
stretch (Extent extent, gint position, guint length, gboolean wide)
{
  return R (R ((position - extent.start + 0.5) * R ((gdouble) length / extent.inner)) - 0.5);
}

/* Along the rows of the grid that @site lies on, and along its columns. */
static Extent
across_at (const Reference *self, Site site)
{
  const guint width = scene_main (self->scene)->width;

  return site.is_unresized ? (Extent){ width, width } : self->scene->across;
}

static Extent
down_at (const Reference *self, Site site)
{
  const guint height = scene_main (self->scene)->height;

  return site.is_unresized ? (Extent){ height, height } : self->scene->down;
}

static gboolean
is_in_bar (const Reference *self, Site site)
{
  return !covers (across_at (self, site), site.x) || !covers (down_at (self, site), site.y);
}

/* A bare input. */
static gdouble
read_here (const Reference *self, const Tap *tap, Site site)
{
  if (is_in_bar (self, site))
    return read_border (self, tap);
  return read_place (self, tap, stretch (across_at (self, site), site.x, tap->width, self->wide),
      stretch (down_at (self, site), site.y, tap->height, self->wide));
}

static Tap
tap_input (const Reference *self, Tap tap, guint index, guint n)
{
  tap.input = &self->scene->inputs[index];
  tap.picture = tap.input->frames[MIN (n, tap.input->n_frames - 1)];
  tap.width = tap.picture->width;
  tap.height = tap.picture->height;
  return tap;
}

/* Reads @node, an input, its previous frame or `last`. @tap has all but the picture. */
static gdouble
read_node (const Reference *self, const Node *node, Site site, Tap tap)
{
  if (node->kind == NODE_LAST) {
    if (site.n == 0)
      return 0;
    tap.picture = self->results->pdata[site.n - 1];
    tap.width = tap.picture->width;
    tap.height = tap.picture->height;
  } else {
    const guint n = node->kind == NODE_PREVIOUS ? MAX (site.n, 1) - 1 : site.n;

    tap = tap_input (self, tap, node->index, node->n_args == 1 ? 0 : n);
  }

  if (node->n_args == 0)
    return tap.input ? read_here (self, &tap, site) : read_pixel (self, &tap, site.x, site.y);
  return read_place (self, &tap, evaluate (self, node->args[0], site),
      node->n_args == 2 ? evaluate (self, node->args[1], site) : 0);
}

/* A computed @value, on the grid of @site. */
static Tap
tap_value (const Reference *self, const Node *value, Site site)
{
  return (Tap){ .value = value,
    .site = site,
    .width = across_at (self, site).size,
    .height = down_at (self, site).size };
}

static gdouble
evaluate_at (const Reference *self, const Node *node, Site site)
{
  const Tap tap = tap_value (self, node->args[0], site);

  if (!(tap.value->varies_with & KINDS_OF_PIXEL))
    return evaluate (self, tap.value, site);
  return read_place (
      self, &tap, evaluate (self, node->args[1], site), evaluate (self, node->args[2], site));
}

/* A @table, whose entries are the pixels of a site. */
static Tap
tap_table (const Node *table, Site site)
{
  const Node *origin = table->kind == NODE_FUNCTION ? table->args[0] : table;
  Tap tap = { .value = table, .site = site };

  if (origin->kind == NODE_TALLY) {
    tap.width = origin->args[2]->index;
    tap.height = origin->args[3]->index;
  } else {
    tap.width = origin->args[1]->index + 1;
    tap.height = origin->n_args > 2 ? origin->args[2]->index + 1 : 1;
  }
  return tap;
}

static gdouble
evaluate_lookup (const Reference *self, const Node *node, Site site)
{
  const Tap tap = tap_table (node->args[0], site);

  return read_place (self, &tap, evaluate (self, node->args[1], site),
      node->n_args > 2 ? evaluate (self, node->args[2], site) : 0);
}

static gdouble
evaluate_tally (const Reference *self, const Node *node, Site site)
{
  const Tap u = node->args[0]->kind == NODE_TABULATED ? tap_table (node->args[0], site)
                                                      : tap_value (self, node->args[0], site);
  const Tap v = tap_value (self, node->args[1], site);
  guint count = 0;

  for (guint y = 0; y < u.height; y++) {
    for (guint x = 0; x < u.width; x++) {
      count += floor (read_tap (self, &u, x, y)) == site.x &&
          floor (read_tap (self, &v, x, y)) == site.y;
    }
  }
  return count;
}

static gdouble
evaluate_unresized (const Reference *self, const Node *value, Site site)
{
  const gboolean wide = self->wide;
  const Tap main = tap_input (self, (Tap){ .space = self->space, .ch = site.ch }, 0, 0);
  Site inner = site;
  Tap tap;

  if (is_in_bar (self, site))
    return value->channels > 1 ? read_border (self, &main) : R (self->scene->border);
  inner.is_unresized = TRUE;
  if (!(value->varies_with & KINDS_OF_PIXEL))
    return evaluate (self, value, inner);
  tap = tap_value (self, value, inner);
  return read_here (self, &tap, site);
}

static gdouble
evaluate_channel (const Reference *self, const Node *node, Site site, guint ch)
{
  site.ch = ch;
  return evaluate (self, node, site);
}

static gdouble
evaluate_component (const Reference *self, const Node *value, Component component, Site site)
{
  const Space space = component < COMPONENT_Y ? SPACE_RGB : SPACE_YUV;
  const gboolean is_read = value->kind == NODE_INPUT || value->kind == NODE_PREVIOUS;
  const Input *source = &self->scene->inputs[is_read ? value->index : 0];
  const guint ch = component % 3;
  Colour colour = { self->yuv, scene_main (self->scene)->highest, self->wide };
  gdouble pixel[3];

  if (component == COMPONENT_A) {
    const Picture *picture = is_read ? source->frames[0] : NULL;

    return picture && !picture->alpha ? picture->highest : evaluate_channel (self, value, site, 3);
  }
  /* Under a named colour space each pixel is converted before any are blended, and else after. */
  if (is_read && (self->scene->colorspace != SPACE_AUTO || input_space (source) != SPACE_RGB))
    return read_node (self, value, site, (Tap){ .space = space, .full_range = TRUE, .ch = ch });
  if (value->channels == 1 || space == self->space)
    return evaluate_channel (self, value, site, ch);

  for (guint i = 0; i < 3; i++)
    pixel[i] = evaluate_channel (self, value, site, i);
  if (space == SPACE_RGB)
    return colour_to_rgb (&colour, pixel, ch);
  colour.colorimetry = full_range_of (source);
  return colour_to_yuv (&colour, pixel, ch);
}

static gdouble
evaluate_function (const Reference *self, const Node *node, Site site)
{
  gdouble args[FUNCTION_MAX_ARGS] = { 0 };

  for (guint i = 0; i < node->n_args; i++)
    args[i] = evaluate (self, node->args[i], site);
  return function_apply (node->index, args, self->wide, self->error);
}

/* A channel of a statistic, over the sites at which the output has that channel. */
static gdouble
measure (const Reference *self, const Node *node, Site site)
{
  const Picture *output = self->output;
  const gboolean is_chroma = self->space == SPACE_YUV && (site.ch == 1 || site.ch == 2);
  g_autoptr (GArray) values = g_array_new (FALSE, FALSE, sizeof (gdouble));
  Reference working = *self;

  working.wide = works_in_float64 (self->scene, self->tree);
  for (site.y = 0; site.y < output->height; site.y += is_chroma ? output->chroma_height : 1) {
    for (site.x = 0; site.x < output->width; site.x += is_chroma ? output->chroma_width : 1) {
      const gdouble value = evaluate (&working, node->args[0], site);

      g_array_append_val (values, value);
    }
  }
  return statistic_apply (node, values);
}

/* Before it is rounded to the working type. */
static gdouble
evaluate_variable (const Reference *self, const Node *node, Site site)
{
  const Scene *scene = self->scene;

  if (node->kind >= NODE_SUM)
    return once (
        measure, self, node, (Site){ .ch = node->channels > 1 ? site.ch : 0, .n = site.n });

  switch (node->kind) {
    case NODE_WHOLE:
      return node->index;
    case NODE_PARAMETER:
      return scene->k[node->index];
    case NODE_INPUT_WIDTH:
      return scene->inputs[node->index].frames[0]->width;
    case NODE_INPUT_HEIGHT:
      return scene->inputs[node->index].frames[0]->height;
    case NODE_COUNTER:
      return site.counters[node->index];
    case NODE_ENTRY:
      return node->index ? site.y : site.x;
    case NODE_CH:
      return site.ch;
    case NODE_X:
    case NODE_I:
      return site.x;
    case NODE_Y:
      return site.y;
    case NODE_WIDTH:
      return across_at (self, site).size;
    case NODE_HEIGHT:
      return down_at (self, site).size;
    case NODE_N:
      return site.n;
    default:
      return scene_has_frames (scene) ? (scene->start + site.n * PERIOD) / 1e9
                                      : (gdouble) site.x / SCENE_AUDIO_RATE;
  }
}

/* A bound of a window, or an age. */
static gdouble
evaluate_fixed (const Reference *self, const Node *node, Site site)
{
  Reference in_float64 = *self;

  in_float64.wide = TRUE;
  return evaluate (&in_float64, node, site);
}

/* Over the ranges of @window from argument @index on. */
static void
collect_terms (const Reference *self, const Node *window, guint index, Site site, GArray *terms)
{
  if (index == window->n_args && window->index == FOLD_FMA) {
    const gdouble factors[] = { evaluate (self, window->args[0]->args[0], site),
      evaluate (self, window->args[0]->args[1], site) };

    g_array_append_vals (terms, factors, 2);
    return;
  }
  if (index == window->n_args) {
    const gdouble term = evaluate (self, window->args[0], site);

    g_array_append_val (terms, term);
    return;
  }

  const Node *range = window->args[index];
  const gdouble first = evaluate_fixed (self, range->args[0], site);
  const gdouble last = evaluate_fixed (self, range->args[1], site);

  for (gint count = (gint) ceil (first); count <= last; count++) {
    site.counters[range->index] = count;
    collect_terms (self, window, index + 1, site, terms);
  }
}

static gdouble
fuse_products (const gdouble *factors, guint n_factors, gboolean wide)
{
  gdouble total = -0.0;

  for (const gdouble *u = factors; u < factors + n_factors; u += 2)
    total = wide ? fma (u[0], u[1], total) : fmaf ((gfloat) u[0], (gfloat) u[1], (gfloat) total);
  return total;
}

static gdouble
evaluate_window (const Reference *self, const Node *node, Site site)
{
  const gboolean wide = self->wide;
  const Operator op = node->index == FOLD_MIN ? OP_MIN : node->index == FOLD_MAX ? OP_MAX : OP_ADD;
  g_autoptr (GArray) terms = g_array_new (FALSE, FALSE, sizeof (gdouble));
  gdouble total;

  collect_terms (self, node, 1, site, terms);
  if (node->index == FOLD_MEDIAN)
    return function_median (&g_array_index (terms, gdouble, 0), terms->len, wide);
  if (node->index == FOLD_FMA)
    return fuse_products (&g_array_index (terms, gdouble, 0), terms->len, wide);
  total = g_array_index (terms, gdouble, 0);
  for (guint i = 1; i < terms->len; i++)
    total = operator_apply (op, total, g_array_index (terms, gdouble, i), wide);
  return node->index == FOLD_MEAN ? R (total / terms->len) : total;
}

/* dot() and argmax() leave out an optional alpha. As in NumPy, the first NaN is the largest. */
static gdouble
evaluate_across_channels (const Reference *self, const Node *node, Site site)
{
  const Node *value = node->args[0];
  gdouble sum = evaluate_channel (self, value, site, 0), most = sum;
  guint index = 0;

  for (guint ch = 1; ch < value->channels - value->has_alpha; ch++) {
    const gdouble next = evaluate_channel (self, value, site, ch);

    sum = operator_apply (OP_ADD, sum, next, self->wide);
    if (!isnan (most) && (next > most || isnan (next))) {
      most = next;
      index = ch;
    }
  }
  return node->kind == NODE_DOT ? sum : index;
}

static gdouble
evaluate_past (const Reference *self, const Node *node, Site site)
{
  const gboolean is_own = node->kind == NODE_OWN_PAST;
  const guint age = node->n_args > !is_own ? evaluate_fixed (self, node->args[!is_own], site) : 1;

  if (is_own && age > site.n)
    return 0;
  site.n -= MIN (age, site.n);
  return once (
      evaluate, self, is_own ? self->tree->definitions[node->index].value : node->args[0], site);
}

/* Whether @node counts samples, or depends on t, n, a counter or the past and is the same over the
 * frame. */
static gboolean
follows_from_time (const Reference *self, const Node *node)
{
  if (!scene_has_frames (self->scene))
    return counts (node);
  return node->varies_with & KINDS_OF_TIME && !(node->varies_with & KINDS_OF_PIXEL) &&
      (self->output->channels <= 8 || !(node->depends_on & KIND (CH)));
}

/* A value of one channel gives it whichever is asked for. */
static gdouble
evaluate (const Reference *self, const Node *node, Site site)
{
  const gboolean wide = self->wide;

  if (!wide && follows_from_time (self, node)) {
    Reference in_float64 = *self;

    in_float64.wide = TRUE;
    return R (evaluate (&in_float64, node, site));
  }

  node = node_resolve (node);
  switch (node->kind) {
    case NODE_FUNCTION:
      return evaluate_function (self, node, site);
    case NODE_NUMBER:
      return wide ? numbers[node->index].wide : numbers[node->index].narrow;
    case NODE_LIST:
      site.ch = node->n_args == 1 ? 0 : site.ch;
      return evaluate (self, node->args[site.ch], site);
    case NODE_CHANNEL:
      return evaluate_channel (self, node->args[0], site, node->index);
    case NODE_COMPONENT:
      return evaluate_component (self, node_resolve (node->args[0]), node->index, site);
    case NODE_INPUT:
    case NODE_PREVIOUS:
    case NODE_LAST:
      return read_node (self, node, site, (Tap){ .space = self->space, .ch = site.ch });
    case NODE_AT:
      return evaluate_at (self, node, site);
    case NODE_LOOKUP:
      return evaluate_lookup (self, node, site);
    case NODE_TABULATED:
      return evaluate (self, node->args[0], site);
    case NODE_TALLY:
      return evaluate_tally (self, node, site);
    case NODE_UNRESIZED:
      return evaluate_unresized (self, node->args[0], site);
    case NODE_WINDOW:
      return evaluate_window (self, node, site);
    case NODE_DOT:
    case NODE_ARGMAX:
      return evaluate_across_channels (self, node, site);
    case NODE_PAST:
    case NODE_OWN_PAST:
      return evaluate_past (self, node, site);
    default:
      return R (evaluate_variable (self, node, site));
  }
}

static gdouble
compute (const Reference *self, Site site)
{
  if (self->space == SPACE_YUV && site.ch > 0) {
    site.x -= site.x % self->output->chroma_width;
    site.y -= site.y % self->output->chroma_height;
  }
  return evaluate (self, self->tree->result, site);
}

static gdouble
limited_result (const Reference *self, const Colour *colour, guint x, guint y, guint ch)
{
  const Picture *result = self->results->pdata[self->n];

  return colour_limit (
      colour, picture_get (result, MIN (x, result->width - 1), MIN (y, result->height - 1), ch));
}

/* The mean of the @width by @height pixels from @site on, each limited. */
static gdouble
mean_result (const Reference *self, const Colour *colour, Site site, guint width, guint height)
{
  const gboolean wide = self->wide;
  gdouble sum = 0;

  for (guint y = site.y; y < site.y + height; y++) {
    const gdouble left = limited_result (self, colour, site.x, y, site.ch);

    sum = R (
        sum + R (left + (width == 2 ? limited_result (self, colour, site.x + 1, y, site.ch) : 0)));
  }
  return R (sum / (width * height));
}

static gdouble
convert_result (const Reference *self, Site site)
{
  const Picture *output = self->output;
  const Colour colour = { self->space == SPACE_YUV ? self->yuv
                                                   : *self->scene->inputs[0].colorimetry,
    output->highest, self->wide };
  const guint width = site.ch ? output->chroma_width : 1;
  const guint height = site.ch ? output->chroma_height : 1;
  gdouble pixel[3];

  for (guint ch = 0; ch < 3; ch++) {
    const Site corner = { site.x - site.x % width, site.y - site.y % height, ch };

    pixel[ch] = self->space == SPACE_YUV
        ? picture_get (self->results->pdata[self->n], site.x, site.y, ch)
        : mean_result (self, &colour, corner, width, height);
  }
  return (self->space == SPACE_YUV ? colour_to_rgb : colour_to_yuv) (&colour, pixel, site.ch);
}

/* Where sink_0 has none to copy, the output is opaque. */
static gboolean
copies_alpha (const Scene *scene)
{
  return scene->channels == 3 || (scene_has_alpha (scene) && !scene->process_alpha);
}

/* The sample of the output at @site, before it is rounded. */
static gdouble
output_sample (const Reference *self, Site site)
{
  const Scene *scene = self->scene;
  const Picture *output = self->output, *main = scene->inputs[0].frames[self->n];
  const Space space = picture_space (output);
  const Tap alpha = tap_input (self, (Tap){ .ch = 3 }, 0, self->n);

  if (site.ch == 3 && output->channels == 4 && copies_alpha (scene))
    return scene_has_alpha (scene) ? read_here (self, &alpha, site) : output->highest;
  if (site.ch < 3 && space != SPACE_NONE && space != self->space)
    return convert_result (self, site);

  if (main->family == PICTURE_BAYER && scene->channels == 3)
    site.ch = strcspn ("rgb", (const gchar[]){ main->name[site.y % 2 * 2 + site.x % 2], '\0' });
  return picture_get (self->results->pdata[self->n], site.x, site.y, site.ch) *
      (scene->inputs[0].is_audio ? audio_full_scale (output->type) : 1);
}

#define FOR_EACH_SITE(picture, site) \
  for (Site site = { .n = self->n }; site.y < (picture)->height; site.y++) \
    for (site.x = 0; site.x < (picture)->width; site.x++) \
      for (site.ch = 0; site.ch < (picture)->channels; site.ch++)

Picture *
reference_render (Reference *self, gint error)
{
  Picture *frame = picture_new_like (self->output), *result = self->results->pdata[self->n];

  self->error = error;
  FOR_EACH_SITE (result, site)
    picture_set (result, site.x, site.y, site.ch, compute (self, site));
  FOR_EACH_SITE (frame, site)
    picture_set (frame, site.x, site.y, site.ch, output_sample (self, site));
  return frame;
}
