/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "signals.h"

#include "arrays.h"
#include "broadcast.h"

#define FAIL(node, ...) \
  gst_cuda_ops_formula_fail (error, GST_CUDA_OPS_FORMULA_ERROR_STREAM, (node)->column, __VA_ARGS__)

#define REFUSE(...) \
  (g_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT, __VA_ARGS__), FALSE)

#define IN_TURN "give each a cudaexpr of its own, one after the other"

/* What a node needs, other than within a statistic. */
enum {
  TIME = 1 << 0,
  PAST = 1 << 1,
  STATISTIC = 1 << 2,
};

static gboolean
reads_past (const GstCudaOpsNode *node)
{
  return node->kind == GST_CUDA_OPS_NODE_PAST || node->kind == GST_CUDA_OPS_NODE_CONVOLUTION ||
      node->operand.kind == GST_CUDA_OPS_OPERAND_PREVIOUS;
}

static gboolean
check_frames (const GstCudaOpsRequest *request, GError **error)
{
  const GstCudaOpsFormula *formula = request->formula;

  if (request->decimation > 1) {
    return REFUSE ("decimate leaves out samples, and sink_0 has frames. Leave it unset, and drop "
                   "frames with videorate or make them smaller with output-width.");
  }
  if (request->window > 0) {
    return REFUSE ("window counts samples, and sink_0 has frames. Leave it unset: a statistic "
                   "covers each frame.");
  }
  for (guint i = 0; i < formula->n_nodes; i++) {
    if (formula->nodes[i].kind == GST_CUDA_OPS_NODE_CONVOLUTION) {
      return FAIL (&formula->nodes[i],
          "fir takes audio or raw samples, and sink_0 has frames; write a window, as in "
          "sum(b(j) * a(x - j, y) for j in 0..4)");
    }
  }
  return TRUE;
}

/* Any axis may be time, unless the others are channels. */
static gboolean
check_axis (const GstCudaOpsRequest *request, const gchar *what, GError **error)
{
  const GstCudaOpsLayout *main = request->inputs[0];
  guint n_axes = 0;

  for (guint i = main->array == GST_CUDA_OPS_ARRAY_ROWS; i < GST_CUDA_OPS_MAX_RANK; i++)
    n_axes += main->dimensions[i] > 1;
  if (!main->array || n_axes <= 1 ||
      (main->states_channels && main->array != GST_CUDA_OPS_ARRAY_FORTRAN))
    return TRUE;
  return REFUSE ("%s runs along one axis, and the array on sink_0 has several. Save it in C order "
                 "as (samples, channels) and set channels on its pad, or set channels=1 to take "
                 "all of it as one signal.",
      what);
}

static gboolean
check_rate (const GstCudaOpsRequest *request, GError **error)
{
  const guint rate = request->inputs[0]->rate_n, factor = request->decimation;

  if (rate % factor == 0)
    return TRUE;
  return REFUSE ("sink_0 has %u samples a second, and decimate=%u would leave a fraction, which "
                 "caps cannot name. Choose a factor that divides the rate, or put `audioresample ! "
                 "audio/x-raw,rate=%u` in front.",
      rate, factor, MAX (rate / factor, 1) * factor);
}

static gboolean
check_taps (const GstCudaOpsRequest *request, const GstCudaOpsNode *filter, GError **error)
{
  const GstCudaOpsNode *nodes = request->formula->nodes, *table = &nodes[filter->args[1]];
  const GstCudaOpsNode *entry = &nodes[table->n_args > 0 ? table->args[0] : filter->args[1]];
  const GstCudaOpsLayout *file =
      entry->kind == GST_CUDA_OPS_NODE_TABLE ? request->inputs[entry->operand.pad] : NULL;

  if (!file || file->width <= GST_CUDA_OPS_MAX_TAPS)
    return TRUE;
  return FAIL (filter,
      "fir takes at most %u taps, and sink_%u has %" G_GUINT64_FORMAT
      "; filter in two steps, with decimate on the first",
      GST_CUDA_OPS_MAX_TAPS, entry->operand.pad, file->width);
}

/* Lines are filled slice by slice, whereas a statistic needs all samples first. */
static gboolean
check_whole (const GstCudaOpsNode *node, guint needs, GError **error)
{
  return !(reads_past (node) || (node->by_entry && needs & STATISTIC)) ||
      FAIL (node, "this cannot share a formula with a statistic of a whole array; " IN_TURN);
}

/* Whether it is broadcast, and yet not the same for every sample of a channel. */
static gboolean
is_cycled (const GstCudaOpsLayout *array, const GstCudaOpsLayout *main)
{
  const GstCudaOpsLayout operand = gst_cuda_ops_broadcast_operand (array, main);

  return array->broadcast_axes &&
      gst_cuda_ops_broadcast_grid (&operand, array->broadcast_axes).width > 1;
}

static gboolean
check_arrays (const GstCudaOpsRequest *request, GError **error)
{
  const GstCudaOpsLayout *main = request->inputs[0];

  for (guint pad = 0; request->decimation > 1 && pad < GST_CUDA_OPS_MAX_INPUTS; pad++) {
    if (request->inputs[pad] && is_cycled (request->inputs[pad], main))
      return REFUSE (
          "decimate cannot follow an array that is broadcast as that of sink_%u is; " IN_TURN ".",
          pad);
  }
  if (main->is_whole && request->decimation > 1)
    return REFUSE (
        "decimate cannot share an element with a statistic of a whole array; " IN_TURN ".");
  if (main->reduced_axes && !request->formula->names &&
      gst_cuda_ops_formula_array_pads (request->formula, request->formula->result) &&
      main->reduced_axes & ~gst_cuda_ops_broadcast_axes_of (request, request->formula->result))
    return REFUSE ("The arrays have begun under a formula whose result is smaller. Set expr before "
                   "the start.");
  if (main->is_whole && request->formula->names) {
    return REFUSE (
        "report cannot share an element with a statistic of a whole array in expr; " IN_TURN ".");
  }
  return TRUE;
}

/* Its arguments have these @needs. */
static gboolean
check_node (
    const GstCudaOpsRequest *request, const GstCudaOpsNode *node, guint needs, GError **error)
{
  const gboolean is_statistic = node->kind == GST_CUDA_OPS_NODE_STATISTIC;

  if (node->kind == GST_CUDA_OPS_NODE_OWN_PAST) {
    return FAIL (node,
        "a value that reads its own past is an IIR filter, whose samples cannot be worked out side "
        "by side; put audioiirfilter in the pipeline, or give fir the filter's impulse response");
  }
  if (request->inputs[0]->is_whole && !request->formula->names)
    return check_whole (node, needs, error);
  if (is_statistic && !request->formula->names) {
    return FAIL (node,
        "%s(a) is not known until its samples have gone by%s; put it in report, or take the latest "
        "samples, as in max(abs(prev(a, j)) for j in 0..479)%s%s",
        gst_cuda_ops_statistic_names[node->statistic],
        request->window > 0 ? ", and window serves only report" : "",
        request->inputs[0]->family == GST_CUDA_OPS_FAMILY_RAW ? ", or " GST_CUDA_OPS_FRAMING_REMEDY
                                                              : "",
        node->statistic == GST_CUDA_OPS_STATISTIC_MIN ||
                node->statistic == GST_CUDA_OPS_STATISTIC_MAX
            ? ". Two values are compared as in min(a, b)"
            : "");
  }
  if (needs & STATISTIC && (is_statistic || reads_past (node) || node->by_entry)) {
    return FAIL (node,
        "this needs a statistic, which is not known until its samples have gone by; take each "
        "statistic of the samples themselves, as in std(a) or mean(a * a) - mean(a) ** 2");
  }
  if (needs && node->by_entry) {
    return FAIL (node,
        "a table is the same for all samples, and this changes with time; steer it with k0 or "
        "params");
  }
  if (node->kind == GST_CUDA_OPS_NODE_CONVOLUTION && !check_taps (request, node, error))
    return FALSE;
  return !reads_past (node) ||
      check_axis (request, node->kind == GST_CUDA_OPS_NODE_CONVOLUTION ? "fir" : "prev", error);
}

static gboolean
check_names (const GstCudaOpsFormula *report, const guint8 *needs, GError **error)
{
  for (guint i = 0; i < report->n_names; i++) {
    const GstCudaOpsNode *node = &report->nodes[report->names[i].node];

    if (!node->by_entry && (node->probes || needs[report->names[i].node] & PAST)) {
      return FAIL (node,
          "'%s' reads a table or the past outside any statistic, which a report on samples cannot "
          "post; write it within one, as in max(b(0))",
          report->names[i].name);
    }
  }
  return TRUE;
}

gboolean
gst_cuda_ops_signals_check (const GstCudaOpsRequest *request, GError **error)
{
  const GstCudaOpsFormula *formula = request->formula;
  g_autofree guint8 *needs = NULL;

  if (gst_cuda_ops_layout_has_frames (request->inputs[0]))
    return check_frames (request, error);
  if (!check_arrays (request, error))
    return FALSE;
  if (request->decimation > 1 &&
      (!check_rate (request, error) || !check_axis (request, "decimate", error)))
    return FALSE;

  needs = g_new0 (guint8, formula->n_nodes);
  for (guint i = 0; i < formula->n_nodes; i++) {
    const GstCudaOpsNode *node = &formula->nodes[i];

    for (guint j = 0; j < node->n_args; j++)
      needs[i] |= needs[node->args[j]];
    if (!check_node (request, node, needs[i], error))
      return FALSE;
    needs[i] |= (node->kind == GST_CUDA_OPS_NODE_TIME ? TIME : 0) | (reads_past (node) ? PAST : 0);
    needs[i] = node->kind == GST_CUDA_OPS_NODE_STATISTIC ? STATISTIC : needs[i];
  }
  return check_names (formula, needs, error);
}
