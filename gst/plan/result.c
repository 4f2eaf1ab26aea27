/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "result.h"

#include <string.h>

#include "colour-tables.h"
#include "gst/format/formats.h"
#include "gst/format/packing.h"
#include "guards.h"
#include "lines.h"
#include "maps.h"
#include "mosaic.h"
#include "operands.h"
#include "rounding.h"
#include "schedule.h"
#include "scheduler.h"

/* With more channels than this, a cell is one sample, so that the steps do not multiply. */
#define MAX_CELL_CHANNELS 8

#define ALPHA GST_CUDA_OPS_ALPHA

/* What one buffer gets. */
typedef struct {
  const GstCudaOpsScope *scope;
  const GstCudaOpsValue *pixels;
  const GstCudaOpsValue *chroma; /* in place of that for channels 1 and 2 */
  const GstCudaOpsValue *fourth; /* and for channel 3 */
  const GstCudaOpsValue *imaginary; /* of every channel, if the buffer is complex */

  const GstCudaOpsWalk *walk;
  GstCudaOpsLowering *lowering;
  gboolean by_site;
} Picture;

static const GstCudaOpsChannels *
result_channels (const GstCudaOpsScope *scope)
{
  return &scope->channels[scope->request->formula->result];
}

static gboolean
is_by_site (const GstCudaOpsScope *scope)
{
  return gst_cuda_ops_layout_is_mosaic (scope->request->inputs[0]) && scope->shape.channels == 1 &&
      result_channels (scope)->most > 1;
}

gboolean
gst_cuda_ops_result_copies_fourth (const GstCudaOpsScope *scope)
{
  const GstCudaOpsRequest *request = scope->request;
  const GstCudaOpsLayout *main = request->inputs[0];

  if (!main->video || gst_cuda_ops_layout_n_components (main) <= ALPHA ||
      !gst_cuda_ops_request_keeps_form (request, &scope->shape) ||
      (!scope->output->video && !gst_cuda_ops_scope_is_literal (scope) &&
          result_channels (scope)->least > ALPHA))
    return FALSE;

  /* Padding is computed only if every input has something there. */
  GST_CUDA_OPS_FOR_EACH_BIT (pad, main->channels == ALPHA ? request->formula->pads : 0) {
    const GstCudaOpsLayout *layout = request->inputs[pad];

    if (layout && layout->channels > 1 && !gst_cuda_ops_request_is_grey (request, pad) &&
        gst_cuda_ops_layout_n_components (layout) <= ALPHA)
      return TRUE;
  }
  return !request->process_alpha;
}

/* Colour */

/* The result as the formula gives it. */
static Picture
working_picture (const GstCudaOpsScope *scope)
{
  const GstCudaOpsValue *result = gst_cuda_ops_scope_value (scope, scope->request->formula->result);

  return (Picture){ scope, result, result,
    gst_cuda_ops_result_copies_fourth (scope) ? gst_cuda_ops_scope_input (scope, 0) : result };
}

/* Under a named colour space, samples keep their depth, and YUV that takes the label of
 * sink_0 is left alone. */
static const GstCudaOpsValue *
convert_literally (const GstCudaOpsScope *scope, const GstCudaOpsValue *value)
{
  GstCudaOpsGraph *graph = scope->graph;
  const GstCudaOpsColour to = gst_cuda_ops_colour_of (scope->output);
  const GstCudaOpsColour rgb = gst_cuda_ops_colour_rgb (to.depth);
  GstCudaOpsColour from = scope->working;

  from.depth = to.depth;
  if (!gst_cuda_ops_layout_has_colour (scope->output))
    return value;
  if (!gst_cuda_ops_colour_is_yuv (to))
    return gst_cuda_ops_graph_convert (graph, value, from, rgb);
  if (gst_cuda_ops_colour_is_yuv (from)) {
    return scope->request->inputs[0]->family == GST_CUDA_OPS_FAMILY_YUV
        ? value
        : gst_cuda_ops_graph_convert (graph, value, from, to);
  }
  return gst_cuda_ops_graph_convert (
      graph, VALUE (LIMIT, value, CONSTANT (gst_cuda_ops_colour_most (rgb))), rgb, to);
}

/* The RGB that the result's numbers stand for in a picture on src. */
static GstCudaOpsColour
colour_of_result (const GstCudaOpsScope *scope)
{
  const GstCudaOpsLayout *output = scope->output, *main = scope->request->inputs[0];
  /* Grey has no format for the depths of cameras, and Bayer none for some of them. */
  const gboolean holds_counts = gst_cuda_ops_layout_has_counts (main) &&
      output->encoding.type == main->encoding.type &&
      ((output->family == GST_CUDA_OPS_FAMILY_GRAY && main->family == output->family) ||
          (output->family == GST_CUDA_OPS_FAMILY_BAYER &&
              gst_cuda_ops_layout_depth (output) ==
                  gst_cuda_ops_bayer_depth_for (&main->encoding)));

  if (scope->shape.white == 0 ||
      (scope->shape.has_counts && (scope->request->output_type >= 0 || holds_counts)))
    return gst_cuda_ops_colour_rgb (gst_cuda_ops_colour_of (output).depth);
  return scope->working;
}

static const GstCudaOpsValue *
convert (const GstCudaOpsScope *scope, const GstCudaOpsValue *value)
{
  GstCudaOpsColour to = gst_cuda_ops_colour_of (scope->output);

  if (gst_cuda_ops_scope_is_literal (scope))
    return convert_literally (scope, value);
  if (!gst_cuda_ops_layout_is_picture (scope->output))
    return value;
  /* Counts have no range. */
  to.full_range |= scope->shape.has_counts && !gst_cuda_ops_layout_has_colour (scope->output);
  return gst_cuda_ops_blends_convert (scope->blends, value, colour_of_result (scope), to);
}

static gboolean
check_scale (const GstCudaOpsScope *scope, const GstCudaOpsValue *result, GError **error)
{
  const GstCudaOpsLayout *output = scope->output;
  const guint depth = colour_of_result (scope).depth;

  if (gst_cuda_ops_scope_is_literal (scope) || !gst_cuda_ops_layout_is_picture (output) ||
      !scope->shape.has_counts || scope->shape.channels > 1 ||
      gst_cuda_ops_scope_develops (scope) || result_channels (scope)->is_developed ||
      depth == gst_cuda_ops_colour_of (output).depth ||
      gst_cuda_ops_value_keeps_scale (scope->graph, result))
    return TRUE;

  g_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
      "sink_0 has counts of %u bits and downstream takes %u, but the scale of what is computed "
      "from them is not known. Set output-type=%s, and scale the result to 0..%.0f in the formula, "
      "as in a * %.0f / white.",
      depth, gst_cuda_ops_layout_depth (output), gst_cuda_ops_samples[output->encoding.type].name,
      gst_cuda_ops_colour_most (gst_cuda_ops_colour_of (output)),
      gst_cuda_ops_colour_most (gst_cuda_ops_colour_of (output)));
  return FALSE;
}

static gboolean
check_complex (const GstCudaOpsScope *scope, GError **error)
{
  const GstCudaOpsSampleType type = scope->output->encoding.type;
  const gboolean is_complex = scope->request->formula->is_complex;

  if (gst_cuda_ops_sample_type_is_complex (type) && scope->request->formula->uses_last) {
    g_set_error_literal (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
        "`last` is real, and src has complex samples. Set output-type=float32.");
    return FALSE;
  }
  if (!is_complex || gst_cuda_ops_sample_type_is_complex (type))
    return TRUE;
  g_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
      "The result is complex, and src has samples of %s. Make it real with cudaexpr, as by abs(v), "
      "angle(v), v.real or [v.real, v.imag]; or set output-type=complex64, for raw samples or "
      ".npy.",
      gst_cuda_ops_samples[type].name);
  return FALSE;
}

static const GstCudaOpsValue *
imaginary_part (const GstCudaOpsScope *scope)
{
  const GstCudaOpsFormula *formula = scope->request->formula;

  return formula->is_complex ? gst_cuda_ops_scope_value (scope, formula->imaginary)
                             : gst_cuda_ops_graph_number (scope->graph, 0);
}

/* The mean of RGB takes one conversion, and not one for each pixel. */
static const GstCudaOpsValue *
subsample (const GstCudaOpsScope *scope, const GstCudaOpsValue *pixels)
{
  const gboolean from_rgb =
      pixels->kind == GST_CUDA_OPS_VALUE_CONVERT && !gst_cuda_ops_colour_is_yuv (pixels->from);
  const GstCudaOpsValue *mean;

  if (gst_cuda_ops_chroma_block (scope->output).width == 1 ||
      gst_cuda_ops_colour_is_yuv (scope->working))
    return pixels;
  mean = gst_cuda_ops_graph_unary (
      scope->graph, GST_CUDA_OPS_VALUE_CHROMA_MEAN, 0, from_rgb ? pixels->args[0] : pixels);
  return from_rgb ? gst_cuda_ops_graph_convert (scope->graph, mean, pixels->from, pixels->colour)
                  : mean;
}

static Picture
converted_picture (const GstCudaOpsScope *scope, const Picture *working)
{
  const GstCudaOpsValue *pixels = convert (scope,
      gst_cuda_ops_scope_develops (scope) ? gst_cuda_ops_demosaic (scope->graph, working->pixels,
                                                scope->request->inputs[0]->pattern, scope->output)
                                          : working->pixels);

  return (Picture){ scope, pixels, subsample (scope, pixels),
    gst_cuda_ops_scope_is_literal (scope) ? working->fourth : convert (scope, working->fourth) };
}

static Picture
output_picture (const GstCudaOpsScope *scope, Picture converted)
{
  const GstCudaOpsLayout *output = scope->output, *main = scope->request->inputs[0];

  /* Alpha that the result lacks, or padding that sink_0 lacks. */
  if (output->video && scope->shape.channels <= ALPHA &&
      (output->channels > ALPHA ||
          !gst_cuda_ops_request_keeps_form (scope->request, &scope->shape) ||
          gst_cuda_ops_layout_n_components (main) == main->channels)) {
    converted.fourth = gst_cuda_ops_graph_number (
        scope->graph, gst_cuda_ops_colour_most (gst_cuda_ops_colour_of (output)));
  }
  return converted;
}

static Picture
last_picture (const GstCudaOpsScope *scope, const Picture *working, const Picture *converted)
{
  GstCudaOpsGraph *graph = scope->graph;
  const GstCudaOpsValue *black;

  if (!scope->last_colour.family)
    return *working;
  black = gst_cuda_ops_operand_last_black (scope);
  return (Picture){ scope, VALUE (SUB, converted->pixels, black),
    VALUE (SUB, scope->last.video ? converted->chroma : converted->pixels, black),
    converted->fourth };
}

/* The stage */

/* Whether every sample is the same function of those at its own place in memory. */
static gboolean
is_uniform (const GstCudaOpsScope *scope, const GPtrArray *roots)
{
  const GstCudaOpsBuffers *buffers = gst_cuda_ops_graph_buffers (scope->graph);
  g_autoptr (GPtrArray) values = gst_cuda_ops_graph_needed (scope->graph, roots);
  const guint channels = scope->output->channels;

  for (guint i = 0; i < values->len; i++) {
    const GstCudaOpsValue *value = values->pdata[i];
    const GstCudaOpsLayout *layout = value->kind == GST_CUDA_OPS_VALUE_READ
        ? &gst_cuda_ops_buffers_at (buffers, value->index)->layout
        : NULL;

    if (layout ? !gst_cuda_ops_layout_is_dense (layout) || layout->channels != channels
               : value->traits & (GST_CUDA_OPS_BY_PIXEL | GST_CUDA_OPS_BY_CHANNEL) &&
                value->kind != GST_CUDA_OPS_VALUE_OP && value->kind != GST_CUDA_OPS_VALUE_ROUND)
      return FALSE;
  }
  return gst_cuda_ops_layout_is_dense (scope->output) && !is_by_site (scope) &&
      !gst_cuda_ops_result_copies_fourth (scope) &&
      (!scope->request->formula->uses_last || scope->last.channels == channels);
}

static gboolean
walks_samples (const GstCudaOpsScope *scope, const GPtrArray *roots)
{
  return scope->output->channels > MAX_CELL_CHANNELS ||
      (scope->output->channels > 1 && !(gst_cuda_ops_schedule () & GST_CUDA_OPS_SCHEDULE_PIXELS) &&
          scope->request->decimation <= 1 && is_uniform (scope, roots));
}

/* And nothing else. */
static gboolean
stores_bytes (const GstCudaOpsScope *scope)
{
  return gst_cuda_ops_encoding_equal (
             &scope->output->encoding, &(GstCudaOpsEncoding){ GST_CUDA_OPS_UINT8 }) &&
      !scope->output->group && !scope->request->formula->uses_last;
}

/* Schedules @roots too. */
static GstCudaOpsWalk
choose_walk (const GstCudaOpsScope *scope, GPtrArray *roots)
{
  const GstCudaOpsLayout *output = scope->output;
  const guint interleaved = output->planar || (output->video && output->video->n_planes > 1)
      ? 1
      : gst_cuda_ops_layout_n_components (output);
  const guint parts = 1 + gst_cuda_ops_sample_type_is_complex (output->encoding.type);
  const guint samples = MAX (interleaved * parts, scope->last.channels);
  const gboolean by_sample = walks_samples (scope, roots);
  GstCudaOpsBlockSize tile = gst_cuda_ops_scope_cell (scope, is_by_site (scope) ? 2 : 1);

  /* The statistics of whole arrays have no line to keep a value in. */
  if (!gst_cuda_ops_layout_has_frames (output) && !scope->request->inputs[0]->is_whole) {
    gst_cuda_ops_schedule_samples (scope->graph, roots, scope->request->has_registers);
  } else if (gst_cuda_ops_layout_has_frames (output)) {
    /* An array may well be the only one. */
    if (!scope->request->has_registers && scope->request->inputs[0]->video)
      gst_cuda_ops_keep_maps (scope->graph, roots);
    if (scope->request->has_registers && !scope->wide)
      gst_cuda_ops_pad_tables (scope->graph, roots);
    tile = gst_cuda_ops_schedule_values (scope->graph, roots, tile,
        by_sample ? 0 : GST_CUDA_OPS_MAX_STORE_VALUES / samples, scope->request);
    if (stores_bytes (scope))
      gst_cuda_ops_round_early (scope->graph, roots);
  }
  return by_sample ? gst_cuda_ops_walk_samples (output)
                   : gst_cuda_ops_walk_pixels (output, tile.width, tile.height);
}

/* The CPU then takes each row as one run of samples, through all stages. */
static gboolean
treats_channels_alike (const GstCudaOpsScope *scope, const GPtrArray *roots)
{
  g_autoptr (GPtrArray) values = gst_cuda_ops_graph_needed (scope->graph, roots);

  for (guint i = 0; i < values->len; i++) {
    const GstCudaOpsValue *value = values->pdata[i];
    const GstCudaOpsValueKind kind = value->kind;

    if (kind == GST_CUDA_OPS_VALUE_PICK ||
        (value->traits & GST_CUDA_OPS_BY_CHANNEL && kind != GST_CUDA_OPS_VALUE_READ &&
            kind != GST_CUDA_OPS_VALUE_PLACE && kind != GST_CUDA_OPS_VALUE_OP &&
            kind != GST_CUDA_OPS_VALUE_STORED))
      return FALSE;
  }
  return scope->shape.channels == scope->output->channels && !scope->request->formula->uses_last;
}

static guint
lower_sample (gpointer user_data, guint x, guint y, guint component)
{
  static const gchar colours[] = "rgb";
  const guint channel = component & ~GST_CUDA_OPS_IMAGINARY;
  const Picture *self = user_data;
  const GstCudaOpsScope *scope = self->scope;
  GstCudaOpsPlace place = gst_cuda_ops_walk_place (self->walk, x, y, channel);
  const GstCudaOpsValue *value = component & GST_CUDA_OPS_IMAGINARY ? self->imaginary
      : channel == 1 || channel == 2                                ? self->chroma
      : channel == ALPHA                                            ? self->fourth
                                                                    : self->pixels;

  place.is_padding =
      channel == ALPHA && scope->shape.channels == ALPHA && scope->output->channels == ALPHA;
  if (self->by_site) {
    const gchar site = scope->request->inputs[0]->pattern[y % 2 * 2 + x % 2];

    place.channel = gst_cuda_ops_coordinate_fixed ((gint) (strchr (colours, site) - colours));
  }
  return gst_cuda_ops_lower (self->lowering, value, place);
}

static void
add_roots (GPtrArray *roots, const Picture *picture, const GstCudaOpsLayout *layout)
{
  g_ptr_array_add (roots, (gpointer) picture->pixels);
  g_ptr_array_add (roots, (gpointer) picture->chroma);
  g_ptr_array_add (roots,
      (gpointer) (gst_cuda_ops_layout_n_components (layout) > ALPHA ? picture->fourth
                                                                    : picture->pixels));
  if (gst_cuda_ops_sample_type_is_complex (layout->encoding.type))
    g_ptr_array_add (roots, (gpointer) imaginary_part (picture->scope));
}

static void
store (const GstCudaOpsScope *scope, const gpointer *roots, GstCudaOpsLowering *lowering,
    const GstCudaOpsWalk *walk, const GstCudaOpsBuffer *buffer)
{
  const GstCudaOpsSurface surface = { gst_cuda_ops_buffers_put (
                                          gst_cuda_ops_graph_buffers (scope->graph), buffer),
    &buffer->layout, .streams = !gst_cuda_ops_layout_has_frames (&buffer->layout) };
  Picture picture = { scope, roots[0], roots[1], roots[2],
    gst_cuda_ops_sample_type_is_complex (buffer->layout.encoding.type) ? roots[3] : NULL, walk,
    lowering, is_by_site (scope) && buffer->layout.channels == 1 };

  gst_cuda_ops_surface_store (
      &surface, gst_cuda_ops_lowering_emitter (lowering), walk, lower_sample, &picture);
}

/* @roots are those of the output, and then those of `last`. */
static GstCudaOpsStage *
lower_roots (const GstCudaOpsScope *scope, const GstCudaOpsLoweringContext *context,
    const GPtrArray *roots, const GstCudaOpsWalk *walk, GError **error)
{
  const GstCudaOpsBuffer state = gst_cuda_ops_scope_last_buffer (scope);
  g_autoptr (GstCudaOpsLowering) lowering = gst_cuda_ops_lowering_new (context, walk, scope->wide);

  store (scope, roots->pdata, lowering, walk,
      &(GstCudaOpsBuffer){ GST_CUDA_OPS_BUFFER_OUTPUT, .layout = *scope->output });
  if (scope->request->formula->uses_last)
    store (scope, roots->pdata + roots->len / 2, lowering, walk, &state);
  return gst_cuda_ops_lowering_finish (lowering, error);
}

GstCudaOpsStage *
gst_cuda_ops_result_stage_new (const GstCudaOpsScope *scope, GstCudaOpsLoweringContext *context,
    GPtrArray *roots, GError **error)
{
  const Picture working = working_picture (scope), converted = converted_picture (scope, &working);
  const Picture output = output_picture (scope, converted);
  const Picture last = last_picture (scope, &working, &converted);
  GstCudaOpsStage *filter;
  GstCudaOpsWalk walk;

  if (!check_complex (scope, error) || !check_scale (scope, working.pixels, error))
    return NULL;
  add_roots (roots, &output, scope->output);
  if (scope->request->formula->uses_last)
    add_roots (roots, &last, &scope->last);

  walk = choose_walk (scope, roots);
  context->interleaves = !scope->request->has_registers && treats_channels_alike (scope, roots);
  filter =
      context->lines ? gst_cuda_ops_lines_filter_to_output (context->lines, *roots->pdata) : NULL;
  return filter ? filter : lower_roots (scope, context, roots, &walk, error);
}

GstCudaOpsStage *
gst_cuda_ops_result_far_stage_new (
    const GstCudaOpsScope *scope, const GstCudaOpsLoweringContext *context, const GPtrArray *roots)
{
  const GstCudaOpsBlockSize cell = gst_cuda_ops_scope_cell (scope, is_by_site (scope) ? 2 : 1);
  const GstCudaOpsWalk walk = gst_cuda_ops_walk_pixels (scope->output, cell.width, cell.height);
  g_autoptr (GPtrArray) far = walks_samples (scope, roots)
      ? NULL
      : gst_cuda_ops_roots_far_from_regions (scope->graph, roots);

  return far ? lower_roots (scope, context, far, &walk, NULL) : NULL;
}
