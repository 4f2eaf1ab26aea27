/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "channels.h"

#include "colour.h"
#include "facts.h"
#include "gst/format/npy-layout.h"
#include "range.h"
#include "signals.h"

#define FAIL(node, ...) \
  gst_cuda_ops_formula_fail ( \
      self->error, GST_CUDA_OPS_FORMULA_ERROR_STREAM, (node)->column, __VA_ARGS__)

#define COLOURS 3
#define UNKNOWN ((GstCudaOpsChannels){ 1, 1, .unknown = TRUE })

typedef struct {
  const GstCudaOpsRequest *request;
  const GstCudaOpsLayout *main;
  GstCudaOpsChannels last;
  GstCudaOpsChannels *values; /* by node */
  GError **error;
} Inference;

static GstCudaOpsChannels
channels_of_pad (const GstCudaOpsRequest *request, guint pad)
{
  const GstCudaOpsLayout *layout = request->inputs[pad], *main = request->inputs[0];
  gboolean has_fourth;

  if (!layout || gst_cuda_ops_request_is_grey (request, pad))
    return (GstCudaOpsChannels){ 1, 1, .unknown = !layout };
  if (!gst_cuda_ops_layout_has_colour (layout))
    return (GstCudaOpsChannels){ layout->channels, layout->channels };

  has_fourth = layout->channels > COLOURS ||
      (main->video && gst_cuda_ops_layout_n_components (main) > COLOURS);
  return (GstCudaOpsChannels){ COLOURS, COLOURS + has_fourth };
}

static gchar *
describe_count (const GstCudaOpsChannels *channels, const gchar *noun)
{
  if (channels->least < channels->most)
    return g_strdup_printf ("%u or %u %ss", channels->least, channels->most, noun);
  return g_strdup_printf ("%u %s%s", channels->least, noun, channels->least == 1 ? "" : "s");
}

static gboolean
is_list (const GstCudaOpsChannels *channels)
{
  return channels->origin && channels->origin->kind == GST_CUDA_OPS_NODE_LIST;
}

static const gchar *
remedy_for (const GstCudaOpsLayout *layout, const GstCudaOpsLayout *wanted)
{
  if (layout->array)
    return "Save it with as many channels (the last axis), or one";
  if (layout->family == GST_CUDA_OPS_FAMILY_RAW)
    return "Set the channels property of its pad";
  if (layout->family == GST_CUDA_OPS_FAMILY_AUDIO && wanted->family == GST_CUDA_OPS_FAMILY_RAW)
    return "Link the audio to sink_0, or give sink_0 as many channels with its pad's channels "
           "property";
  if (layout->family == GST_CUDA_OPS_FAMILY_AUDIO)
    return "Put audioconvert in front of it, or give it one channel";
  if (layout->video)
    return "Set channels=1 on its pad to take it as grey";
  return "Give it as many channels (the innermost dimension), or one";
}

static gboolean
fail_at_table (Inference *self, const GstCudaOpsChannels *wanted, const GstCudaOpsChannels *found)
{
  const gboolean swap = wanted->origin && wanted->origin->kind == GST_CUDA_OPS_NODE_TABLE;
  const GstCudaOpsChannels *own = swap ? wanted : found;
  g_autofree gchar *has = describe_count (own, "channel");
  g_autofree gchar *meets = describe_count (swap ? found : wanted, "channel");

  g_assert (own->origin);
  return FAIL (own->origin,
      "this value of sink_%u has %s, but meets %s; pick one on either side, as in b(a[0])[0]",
      own->origin->operand.pad, has, meets);
}

/* @found cannot be combined with @wanted. */
static gboolean
fail_to_combine (Inference *self, const GstCudaOpsChannels *wanted, const GstCudaOpsChannels *found)
{
  guint pads[] = { wanted->origin ? wanted->origin->operand.pad : 0, found->origin->operand.pad };
  g_autofree gchar *first = NULL;
  g_autofree gchar *second = NULL;

  if (is_list (wanted) || is_list (found)) {
    const GstCudaOpsChannels *list = is_list (found) ? found : wanted;

    g_assert (list->origin);
    first = describe_count (list == found ? wanted : found, "value");
    return FAIL (list->origin,
        "expected a list of %s, found %u; give one value for each channel that it meets", first,
        list->least);
  }

  if (found->origin->kind == GST_CUDA_OPS_NODE_DEMOSAIC ||
      (wanted->origin && wanted->origin->kind == GST_CUDA_OPS_NODE_DEMOSAIC)) {
    return FAIL (found->origin,
        "the 3 channels of demosaic meet another number of them; pick channels, as in b[0]");
  }
  if (pads[0] == pads[1] || found->origin->kind == GST_CUDA_OPS_NODE_TABLE ||
      (wanted->origin && wanted->origin->kind == GST_CUDA_OPS_NODE_TABLE))
    return fail_at_table (self, wanted, found);

  pads[0] = MIN (pads[0], pads[1]);
  pads[1] = MAX (found->origin->operand.pad, wanted->origin ? wanted->origin->operand.pad : 0);
  first = gst_cuda_ops_layout_describe (self->request->inputs[pads[0]]);
  second = gst_cuda_ops_layout_describe (self->request->inputs[pads[1]]);
  g_set_error (self->error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
      "sink_%u has %s, but sink_%u has %s, and their channels do not match. %s%s.", pads[1], second,
      pads[0], first, remedy_for (self->request->inputs[pads[1]], self->request->inputs[pads[0]]),
      self->request->formula->is_fold ? "" : "; or pick channels in the formula, as in b[0]");
  return FALSE;
}

static gboolean
overlap (const GstCudaOpsChannels *a, const GstCudaOpsChannels *b)
{
  return MAX (a->least, b->least) <= MIN (a->most, b->most);
}

static gboolean
combine (Inference *self, GstCudaOpsChannels *total, const GstCudaOpsChannels *next)
{
  const gboolean varies = total->varies || next->varies, unknown = total->unknown || next->unknown;

  if (total->most == 1 && next->most > 1) {
    *total = *next;
  } else if (total->most == 1 || next->most > 1) {
    if (!overlap (total, next))
      return fail_to_combine (self, total, next);
    if (next->most - next->least < total->most - total->least)
      total->origin = next->origin;
    total->least = MAX (total->least, next->least);
    total->most = MIN (total->most, next->most);
    total->listed |= next->listed;
  }
  total->varies = varies;
  total->unknown = unknown;
  return TRUE;
}

static gboolean
check_list (Inference *self, const GstCudaOpsNode *list)
{
  for (guint i = 0; i < list->n_args; i++) {
    const GstCudaOpsChannels *entry = &self->values[list->args[i]];

    /* It would cut the axis short, where a new one may have been meant. */
    if (gst_cuda_ops_layout_lends_last_axis (self->main) && entry->most > 1 &&
        entry->most != list->n_args) {
      return FAIL (list,
          "expected a list of %u values, for the array's last axis, found %u; pick from that axis "
          "as in [a[0], a[1]], or set channels=1 on sink_0 for the list to add an axis",
          entry->most, list->n_args);
    }
    if (entry->most > 1 && entry->most <= i) {
      return FAIL (list,
          "entry %u of this list would be channel %u of a value that has only %u; pick one, as in "
          "a[0], or shorten the list",
          i + 1, i, entry->most);
    }
  }
  return TRUE;
}

static gboolean
is_in_statistic (const Inference *self, const GstCudaOpsNode *node)
{
  const GstCudaOpsFormula *formula = self->request->formula;
  g_autofree gboolean *inside = g_new0 (gboolean, formula->n_nodes);

  for (guint i = formula->n_nodes; i-- > 0;) {
    for (guint j = 0; j < formula->nodes[i].n_args; j++)
      inside[formula->nodes[i].args[j]] |=
          inside[i] || formula->nodes[i].kind == GST_CUDA_OPS_NODE_STATISTIC;
  }
  return inside[node - formula->nodes];
}

static gboolean
check_pick (Inference *self, const GstCudaOpsNode *pick)
{
  const GstCudaOpsNode *arg = &self->request->formula->nodes[pick->args[0]];
  const GstCudaOpsChannels *value = &self->values[pick->args[0]];
  const GstCudaOpsLayout *layout =
      gst_cuda_ops_node_reads (arg) ? self->request->inputs[arg->operand.pad] : self->main;
  const gchar letter = pick->letter;
  g_autofree gchar *count = NULL;

  if (value->unknown || (!letter && pick->index < value->most))
    return TRUE;
  if (letter && !gst_cuda_ops_layout_has_frames (layout) &&
      !gst_cuda_ops_layout_has_frames (self->main)) {
    return FAIL (pick,
        "'.%c' needs a picture, and sink_0 has none; write a channel as a[0] or a[1]", letter);
  }
  if (letter && letter != 'a' && gst_cuda_ops_node_reads (arg) &&
      gst_cuda_ops_layout_is_mosaic (layout) && is_in_statistic (self, pick)) {
    return FAIL (pick,
        "a Bayer mosaic has one value at each site, so '.%c' would take in all of them; write "
        "mean(a * [1, 1, 1]).%c for the sites of one colour",
        letter, letter);
  }
  if (letter == 'a' && (value->most == COLOURS + 1 || gst_cuda_ops_layout_is_picture (layout)))
    return TRUE;
  if (letter && letter != 'a' &&
      (value->least == COLOURS || value->least == COLOURS + 1 ||
          (value->most == 1 && letter != 'u' && letter != 'v')))
    return TRUE;

  count = describe_count (&(GstCudaOpsChannels){ value->most, value->most }, "channel");
  if (letter)
    return FAIL (
        pick, "a value of %s has no '.%c'; write a channel by number, as in a[0]", count, letter);
  return FAIL (pick, "a value of %s has no channel %u; %s", count, pick->index,
      layout->family == GST_CUDA_OPS_FAMILY_RAW && !gst_cuda_ops_layout_lends_last_axis (self->main)
          ? "they count from 0, and a raw input has as many as its pad's channels property"
          : "they count from 0, so write a[0] for the first");
}

/* How @node was written, if it has a meaning only in a stream of frames. */
static const gchar *
name_needing_frames (const GstCudaOpsFormula *formula, const GstCudaOpsNode *node)
{
  if (node->operand.kind == GST_CUDA_OPS_OPERAND_LAST)
    return "last";

  switch (node->kind) {
    case GST_CUDA_OPS_NODE_CHANNEL:
    case GST_CUDA_OPS_NODE_TIME:
    case GST_CUDA_OPS_NODE_INDEX:
    case GST_CUDA_OPS_NODE_WHITE:
    case GST_CUDA_OPS_NODE_BYTES:
      return NULL;
    case GST_CUDA_OPS_NODE_OPERAND_WIDTH:
      return formula->table_pads >> node->operand.pad & 1 ? NULL : ".width";
    case GST_CUDA_OPS_NODE_OPERAND_HEIGHT:
      return formula->table_pads >> node->operand.pad & 1 ? NULL : ".height";
    case GST_CUDA_OPS_NODE_PLACE:
      return "(u, v)";
    case GST_CUDA_OPS_NODE_AT:
      return formula->nodes[node->args[0]].by_entry ? NULL : "(u, v)";
    case GST_CUDA_OPS_NODE_UNRESIZED:
      return "unresized";
    case GST_CUDA_OPS_NODE_DEMOSAIC:
      return "demosaic";

    case GST_CUDA_OPS_NODE_TALLY:
      return "tally";
    default:
      return gst_cuda_ops_node_kind_name (node->kind);
  }
}

static gboolean
has_uncounted_axis (const GstCudaOpsLayout *array)
{
  for (guint i = 0; i < GST_CUDA_OPS_MAX_RANK; i++) {
    if (array->dimensions[i] == G_MAXUINT)
      return TRUE;
  }
  return FALSE;
}

/* An array is cut into rows or not as its first formula needs. */
static gboolean
check_last_axis (Inference *self)
{
  const GstCudaOpsLayout *main = self->main;
  const guint rank = gst_cuda_ops_layout_rank (main);

  if (!main->array || main->array == GST_CUDA_OPS_ARRAY_ROWS ||
      gst_cuda_ops_layout_has_frames (main) || main->states_channels ||
      (rank == 1 && main->dimensions[0] == 1) ||
      !gst_cuda_ops_last_axis_is_meant (
          self->request->formula->last_axis, rank, main->dimensions[0]))
    return TRUE;
  g_set_error_literal (self->error, GST_CUDA_OPS_FORMULA_ERROR, GST_CUDA_OPS_FORMULA_ERROR_STREAM,
      "the array has begun under a formula that did not name its last axis; set the pad's channels "
      "before the start");
  return FALSE;
}

static gboolean
check_stream (Inference *self, const GstCudaOpsNode *node)
{
  const gboolean has_frames = gst_cuda_ops_layout_has_frames (self->main);
  const gchar *name = has_frames ? NULL : name_needing_frames (self->request->formula, node);

  if (name) {
    return FAIL (node,
        "'%s' needs video or tensor frames, and sink_0 has none; %s, "
        "or " GST_CUDA_OPS_FRAMING_REMEDY,
        name,
        node->operand.kind == GST_CUDA_OPS_OPERAND_LAST
            ? "for a recursive filter put audioiirfilter in the pipeline"
            : "a sample's index is i");
  }
  if (node->kind == GST_CUDA_OPS_NODE_INDEX && self->main->array == GST_CUDA_OPS_ARRAY_FORTRAN &&
      has_uncounted_axis (self->main))
    return FAIL (node, "'i' takes axes below 2^32 in Fortran order; save np.ascontiguousarray(x)");
  if (node->kind == GST_CUDA_OPS_NODE_INDEX && has_frames)
    return FAIL (
        node, "'i' counts audio or raw samples, and sink_0 has frames; write n, x, y or ch");
  if (node->kind == GST_CUDA_OPS_NODE_TIME && !has_frames && self->main->rate_n == 0) {
    return FAIL (
        node, "'t' needs a sample rate, and sink_0 is raw; divide i by the rate, as in i / 48000");
  }
  return TRUE;
}

/* The innermost dimension of a vector is its length, and one longer than any colour is an axis like
 * the others, as all those of an array are. */
static gboolean
pools_channels (const GstCudaOpsLayout *main)
{
  return !main->states_channels &&
      (main->array ||
          (main->family == GST_CUDA_OPS_FAMILY_TENSOR &&
              (main->width * main->height == 1 || main->channels > COLOURS + 1)));
}

/* What reads no input, as in sum(1), stands at every sample. */
static void
pool (const Inference *self, const GstCudaOpsNode *statistic, GstCudaOpsChannels *value)
{
  const GstCudaOpsLayout *main = self->main;
  const gboolean by_axis = gst_cuda_ops_layout_lends_last_axis (main);
  const gboolean probes = self->request->formula->nodes[statistic->args[0]].probes;
  const guint all = by_axis ? main->dimensions[0] : main->channels;

  if (value->varies || !probes) {
    *value = (GstCudaOpsChannels){ 1, 1, .unknown = value->unknown,
      .pooled = value->most > 1 || (by_axis && probes) ? value->least : all };
  }
  value->listed |= by_axis;
}

static guint32
known_pads (const GstCudaOpsRequest *request)
{
  guint32 pads = 0;

  for (guint pad = 0; pad < GST_CUDA_OPS_MAX_FORMULA_INPUTS; pad++)
    pads |= (guint32) (request->inputs[pad] != NULL) << pad;
  return pads;
}

static gboolean
check_demosaic (Inference *self, const GstCudaOpsNode *node)
{
  const GstCudaOpsChannels *samples = &self->values[node->args[0]];

  if (!gst_cuda_ops_layout_is_mosaic (self->main)) {
    return FAIL (node,
        "demosaic needs a Bayer mosaic, and sink_0 has none; ask the source for video/x-bayer, or "
        "give a raw file caps such as video/x-bayer,format=rggb,width=640,height=480");
  }
  if (self->request->colorspace == GST_CUDA_OPS_COLORSPACE_YUV)
    return FAIL (node, "demosaic gives R, G and B; leave colorspace unset");
  if (samples->most > 1 && samples->least != COLOURS) {
    return FAIL (node,
        "demosaic takes one channel, or R, G and B to read by site, and this has %u; pick one, as "
        "in a[0]",
        samples->least);
  }
  return TRUE;
}

/* A curve is right by site, but a cube would take each sample for a grey. */
static gboolean
looks_mosaic_up_in_cube (const Inference *self, const GstCudaOpsNode *node)
{
  const GstCudaOpsLayout *table =
      node->kind == GST_CUDA_OPS_NODE_TABLE ? self->request->inputs[node->operand.pad] : NULL;

  return table && table->look.cube.size > 0 && self->values[node->args[0]].is_mosaic &&
      gst_cuda_ops_formula_is_library_node (self->request->formula, node);
}

/* An author's own places may well mean other sites, but those of the library know of none. */
static gboolean
check_sites (Inference *self, const GstCudaOpsNode *node)
{
  const GstCudaOpsFormula *formula = self->request->formula;

  if (node->kind == GST_CUDA_OPS_NODE_DEMOSAIC)
    return check_demosaic (self, node);
  if (looks_mosaic_up_in_cube (self, node)) {
    return FAIL (node,
        "a 3D table needs R, G and B at each pixel, and a Bayer mosaic has one of them; give it "
        "demosaic(a) in place of a");
  }
  if (node->kind != GST_CUDA_OPS_NODE_AT || !self->values[node->args[0]].is_mosaic ||
      formula->nodes[node->args[0]].by_entry ||
      !gst_cuda_ops_formula_is_library_node (formula, node))
    return TRUE;
  return FAIL (
      node, "this would mix the colours of a Bayer mosaic; give it demosaic(a) in place of a");
}

/* Beside colour, a mosaic is a grey picture. Beside one channel of that, it is still a mosaic. */
static void
follow_mosaic (const Inference *self, const GstCudaOpsNode *node, GstCudaOpsChannels *value)
{
  const GstCudaOpsLayout *read =
      gst_cuda_ops_node_reads (node) ? self->request->inputs[node->operand.pad] : NULL;
  const gboolean is_last = node->operand.kind == GST_CUDA_OPS_OPERAND_LAST;
  gboolean has_colour = node->kind == GST_CUDA_OPS_NODE_DEMOSAIC;
  gboolean mosaic = is_last ? self->last.is_mosaic : read && gst_cuda_ops_layout_is_mosaic (read);
  gboolean developed = has_colour || (is_last && self->last.is_developed);

  if (node->kind == GST_CUDA_OPS_NODE_OWN_PAST)
    return;
  for (guint i = 0; i < node->n_args; i++) {
    const GstCudaOpsChannels *arg = &self->values[node->args[i]];

    mosaic |= arg->is_mosaic;
    developed |= arg->is_developed;
    has_colour |= arg->is_developed && arg->most > 1;
  }
  if (node->kind == GST_CUDA_OPS_NODE_STATISTIC || node->kind == GST_CUDA_OPS_NODE_TALLY)
    mosaic = developed = FALSE;
  value->is_mosaic = mosaic && !has_colour;
  value->is_developed = developed && !value->is_mosaic;
}

static gboolean
infer_node (Inference *self, const GstCudaOpsNode *node, GstCudaOpsChannels *value)
{
  const gboolean by_axis = gst_cuda_ops_layout_lends_last_axis (self->main);
  const guint axis = self->main->dimensions[0];

  *value = (GstCudaOpsChannels){ 1, 1, .varies = node->kind == GST_CUDA_OPS_NODE_CHANNEL };

  /* As in NumPy, indices have the array's shape, and a pick takes the axis away. */
  if (by_axis && (node->kind == GST_CUDA_OPS_NODE_CHANNEL || node->kind == GST_CUDA_OPS_NODE_INDEX))
    *value = (GstCudaOpsChannels){ axis, axis, .varies = TRUE, .origin = node };
  if (node->kind == GST_CUDA_OPS_NODE_PICK) {
    value->listed = by_axis;
    return check_pick (self, node);
  }
  if (node->kind == GST_CUDA_OPS_NODE_CHANNEL_SUM || node->kind == GST_CUDA_OPS_NODE_ARGMAX) {
    value->listed = by_axis;
    return TRUE;
  }
  if (node->kind == GST_CUDA_OPS_NODE_OWN_PAST) {
    *value = self->values[node->kept].most > 0 ? self->values[node->kept] : UNKNOWN;
    return TRUE;
  }
  if (node->kind == GST_CUDA_OPS_NODE_DEMOSAIC) {
    *value = (GstCudaOpsChannels){ COLOURS, COLOURS, TRUE, TRUE, .origin = node };
    return TRUE;
  }
  if (node->kind == GST_CUDA_OPS_NODE_LIST) {
    *value =
        (GstCudaOpsChannels){ node->n_args, node->n_args, TRUE, node->n_args > 1, .origin = node };
    return check_list (self, node);
  }
  if (gst_cuda_ops_node_reads (node)) {
    const GstCudaOpsLayout *layout = self->request->inputs[node->operand.pad];

    *value = node->operand.kind == GST_CUDA_OPS_OPERAND_LAST
        ? self->last
        : channels_of_pad (self->request, node->operand.pad);
    value->varies = value->most > 1 ||
        (by_axis && node->kind == GST_CUDA_OPS_NODE_HERE && !(layout && layout->is_scalar));
    value->listed = value->most > 1 && node->kind == GST_CUDA_OPS_NODE_TABLE;
    value->origin = node;
  }
  if (by_axis && node->kind == GST_CUDA_OPS_NODE_TABLE && value->most > 1 &&
      self->values[node->args[0]].varies) {
    return FAIL (node,
        "the table on sink_%u has %u channels, and its index runs along the last axis of sink_0 "
        "too; set channels=1 on sink_0 for the table to add an axis, or save the table as a vector",
        node->operand.pad, value->most);
  }

  for (guint i = 0; i < node->n_args; i++) {
    if (!combine (self, value, &self->values[node->args[i]]))
      return FALSE;
  }

  value->unknown &= node->kind != GST_CUDA_OPS_NODE_KEPT ||
      self->request->formula->pads & ~known_pads (self->request);

  if (node->kind == GST_CUDA_OPS_NODE_STATISTIC && pools_channels (self->main))
    pool (self, node, value);
  return TRUE;
}

static GstCudaOpsFamily
family_with (const GstCudaOpsLayout *main, guint channels)
{
  if (!gst_cuda_ops_layout_is_picture (main) && !gst_cuda_ops_layout_is_mosaic (main))
    return main->family;
  if (channels == 1)
    return GST_CUDA_OPS_FAMILY_GRAY;
  if (channels != COLOURS && channels != COLOURS + 1)
    return GST_CUDA_OPS_FAMILY_TENSOR;
  return main->family == GST_CUDA_OPS_FAMILY_YUV ? main->family : GST_CUDA_OPS_FAMILY_RGB;
}

static gboolean
find_shape (Inference *self, GstCudaOpsShape *shape)
{
  const GstCudaOpsChannels *result = &self->values[self->request->formula->result];
  const gboolean grey = gst_cuda_ops_request_is_grey (self->request, 0);
  GstCudaOpsChannels own = channels_of_pad (self->request, 0);

  shape->family = grey ? GST_CUDA_OPS_FAMILY_GRAY : self->main->family;
  shape->channels = grey ? 1 : self->main->channels;
  shape->has_last_axis =
      gst_cuda_ops_layout_lends_last_axis (self->main) && (result->varies || !result->listed);

  if (result->is_developed) {
    shape->channels = result->least;
    shape->family = family_with (self->main, shape->channels);
    return TRUE;
  }
  if (overlap (result, &own)) {
    if (self->request->process_alpha)
      own.least = shape->channels;
    return overlap (result, &own) || fail_to_combine (self, &own, result);
  }
  /* A last axis of 1 is broadcast to that of another array. */
  if (!result->listed && !(shape->has_last_axis && own.most == 1 && result->most > 1))
    return result->most == 1 || fail_to_combine (self, &own, result);

  if (self->main->array == GST_CUDA_OPS_ARRAY_FORTRAN && result->origin) {
    return FAIL (result->origin,
        "this adds a last axis, and sink_0 has an array in Fortran order, which cannot take one; "
        "save np.ascontiguousarray(x)");
  }
  if (!gst_cuda_ops_layout_is_mosaic (self->main) || result->least != COLOURS) {
    shape->channels = result->least;
    shape->family = family_with (self->main, shape->channels);
  }
  return TRUE;
}

/* As an array, colour has the channels of a list of three or four, and else no alpha. */
static guint
find_array_channels (const Inference *self, const GstCudaOpsShape *shape)
{
  const GstCudaOpsRequest *request = self->request;
  const GstCudaOpsChannels *result = &self->values[request->formula->result];

  if (request->colorspace != GST_CUDA_OPS_COLORSPACE_AUTO || request->process_alpha ||
      !gst_cuda_ops_layout_has_colour (self->main) ||
      !gst_cuda_ops_request_keeps_form (request, shape))
    return shape->channels;
  return MAX (result->least, COLOURS);
}

/* Colour, or bytes in its place, as the palette of a .npy file has. */
static gboolean
gives_colour (const GstCudaOpsRequest *request, const GstCudaOpsNode *node)
{
  const GstCudaOpsLayout *layout = request->inputs[node->operand.pad];

  if (!gst_cuda_ops_node_reads (node) || node->operand.kind == GST_CUDA_OPS_OPERAND_LAST ||
      !layout || gst_cuda_ops_request_is_grey (request, node->operand.pad))
    return FALSE;
  return gst_cuda_ops_layout_has_colour (layout) ||
      (node->kind == GST_CUDA_OPS_NODE_TABLE && layout->encoding.type == GST_CUDA_OPS_UINT8 &&
          (layout->channels == COLOURS || layout->channels == COLOURS + 1));
}

/* Whether colour reaches the result as more than a condition or a coordinate. */
static gboolean
draws_on_colour (const GstCudaOpsRequest *request)
{
  const GstCudaOpsFormula *formula = request->formula;
  g_autofree gboolean *draws = g_new0 (gboolean, formula->n_nodes);

  for (guint i = 0; i < formula->n_nodes; i++) {
    const GstCudaOpsNode *node = &formula->nodes[i];
    const gboolean is_op = node->kind == GST_CUDA_OPS_NODE_OP;

    draws[i] = gives_colour (request, node);
    if (node->kind == GST_CUDA_OPS_NODE_AT)
      draws[i] = draws[node->args[0]];
    if (gst_cuda_ops_node_reads (node) || node->letter == 'a' ||
        node->kind == GST_CUDA_OPS_NODE_AT || node->kind == GST_CUDA_OPS_NODE_ARGMAX ||
        node->kind == GST_CUDA_OPS_NODE_TALLY || (is_op && gst_cuda_ops_op_gives_truth (node->op)))
      continue;
    for (guint j = is_op && node->op == GST_CUDA_OPS_OP_SELECT;
         j < node->n_args - (is_op && node->op == GST_CUDA_OPS_OP_MIX); j++)
      draws[i] |= draws[node->args[j]];
  }
  return draws[formula->result];
}

static void
find_scale (const Inference *self, GstCudaOpsShape *shape)
{
  const GstCudaOpsRequest *request = self->request;
  const gboolean takes_colour = request->colorspace == GST_CUDA_OPS_COLORSPACE_AUTO &&
      !request->formula->names && (shape->channels == COLOURS || shape->channels == COLOURS + 1) &&
      draws_on_colour (request);

  shape->has_counts =
      !gst_cuda_ops_layout_has_colour (self->main) && !self->main->holds_rgb && !takes_colour;
  if (!gst_cuda_ops_layout_is_picture (self->main) && !self->main->white)
    shape->white = 0;
  else if (takes_colour)
    shape->white = (guint) gst_cuda_ops_colour_most (GST_CUDA_OPS_COLOUR_SEEN);
  else
    shape->white = (guint) gst_cuda_ops_request_white (request);
}

static gboolean
infer_nodes (Inference *self)
{
  const GstCudaOpsFormula *formula = self->request->formula;

  for (guint i = 0; i < formula->n_nodes; i++) {
    if (!check_stream (self, &formula->nodes[i]) || !check_sites (self, &formula->nodes[i]) ||
        !infer_node (self, &formula->nodes[i], &self->values[i]))
      return FALSE;
    follow_mosaic (self, &formula->nodes[i], &self->values[i]);
  }
  return TRUE;
}

static gboolean
infer (Inference *self, GstCudaOpsShape *shape)
{
  const GstCudaOpsFormula *formula = self->request->formula;

  /* An own past has the channels of its value, which the first round finds. */
  if (!infer_nodes (self) || (formula->uses_history && !infer_nodes (self)))
    return FALSE;
  if (!formula->names && !find_shape (self, shape))
    return FALSE;
  shape->array_channels = formula->names ? 0 : find_array_channels (self, shape);
  shape->becomes_sdr = gst_cuda_ops_request_becomes_sdr (self->request);
  find_scale (self, shape);
  return TRUE;
}

GstCudaOpsChannels *
gst_cuda_ops_channels_infer (
    const GstCudaOpsRequest *request, GstCudaOpsShape *shape, GError **error)
{
  const GstCudaOpsLayout *main = request->inputs[0];
  g_autofree GstCudaOpsChannels *values = g_new0 (GstCudaOpsChannels, request->formula->n_nodes);
  Inference inference = { request, main, UNKNOWN, values, error };

  if (!gst_cuda_ops_facts_check (request, error) || !check_last_axis (&inference) ||
      !gst_cuda_ops_signals_check (request, error) || !infer (&inference, shape))
    return NULL;

  /* `last` has the channels of the output, which are known only now. */
  if (request->formula->uses_last) {
    inference.last = gst_cuda_ops_request_keeps_form (request, shape)
        ? channels_of_pad (request, 0)
        : (GstCudaOpsChannels){ shape->channels, shape->channels };
    inference.last.is_mosaic = values[request->formula->result].is_mosaic;
    inference.last.is_developed = values[request->formula->result].is_developed;
    if (!infer (&inference, &(GstCudaOpsShape){ 0 }))
      return NULL;
  }
  return g_steal_pointer (&values);
}

gboolean
gst_cuda_ops_channels_check_tables (const GstCudaOpsRequest *request, GError **error)
{
  const GstCudaOpsFormula *formula = request->formula;
  const GstCudaOpsLayout *main = request->inputs[0];

  for (guint i = 0; gst_cuda_ops_layout_lends_last_axis (main) && i < formula->n_nodes; i++) {
    const GstCudaOpsNode *node = &formula->nodes[i];
    const GstCudaOpsLayout *table = request->inputs[node->operand.pad];

    if (node->kind == GST_CUDA_OPS_NODE_TABLE && table &&
        formula->nodes[node->args[0]].kind == GST_CUDA_OPS_NODE_CHANNEL && table->width != 1 &&
        table->width != main->dimensions[0]) {
      return gst_cuda_ops_formula_fail (error, GST_CUDA_OPS_FORMULA_ERROR_STREAM, node->column,
          "the table on sink_%u has %" G_GUINT64_FORMAT " entries, but ch counts the %u of the "
          "last axis of sink_0; save a vector of that length",
          node->operand.pad, table->width, main->dimensions[0]);
    }
  }
  return TRUE;
}
