/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "passes.h"

#include <string.h>

#define MAX_LANES GST_CUDA_OPS_MAX_LISTED_LANES

/* A rectangle of one output plane: what stands in each lane of a group, and the pixels it spans. */
typedef struct {
  guint lanes;
  guint components[MAX_LANES];
  guint x_offsets[MAX_LANES];
  guint x_shift, y_shift;
  guint64 first_group, groups;
} Tile;

static Tile
tile_of_plane (const GstCudaOpsLayout *layout, guint plane)
{
  guint size = gst_cuda_ops_encoding_size (&layout->encoding);
  guint n_components = gst_cuda_ops_layout_n_components (layout);
  Tile tile = { .lanes = layout->channels, .components = { 0, 1, 2, 3 }, .groups = layout->width };

  if (layout->planar)
    return (Tile){ .lanes = 1, .components = { plane }, .groups = layout->width };
  if (!layout->video)
    return tile;

  for (guint i = 0; i < n_components; i++) {
    GstCudaOpsComponent component = gst_cuda_ops_layout_component (layout, i);

    if (component.plane == plane) {
      tile.x_shift = MAX (tile.x_shift, component.x_shift);
      tile.y_shift = component.y_shift;
    }
  }

  tile.lanes = 0;
  for (guint i = 0; i < n_components; i++) {
    GstCudaOpsComponent component = gst_cuda_ops_layout_component (layout, i);

    for (guint x = 0; component.plane == plane && x < 1U << (tile.x_shift - component.x_shift);
         x++) {
      guint lane = (component.offset - layout->offsets[plane] + (gsize) x * component.step) / size;

      tile.components[lane] = i;
      tile.x_offsets[lane] = x;
      tile.lanes++;
    }
  }
  tile.groups = ((layout->width - 1) >> tile.x_shift) + 1;
  return tile;
}

/* A layout without the component, such as a grey mask, gives its first. */
static GstCudaOpsLane
lane_of (const GstCudaOpsLayout *layout, const Tile *tile, guint index, guint x_offset)
{
  GstCudaOpsComponent component = gst_cuda_ops_layout_component (
      layout, index < gst_cuda_ops_layout_n_components (layout) ? index : 0);
  guint step = component.step << (tile->x_shift - component.x_shift);

  return (GstCudaOpsLane){
    .offset =
        component.offset + (gint64) (tile->first_group * step) + (gint64) x_offset * component.step,
    .stride = component.stride * (1 << (tile->y_shift - component.y_shift)),
    .step = step,
  };
}

static void
view_init (GstCudaOpsView *view, const GstCudaOpsLayout *layout, const Tile *tile)
{
  guint size = gst_cuda_ops_encoding_size (&layout->encoding);

  *view = (GstCudaOpsView){ .encoding = layout->encoding, .dense = TRUE };
  for (guint i = 0; i < MIN (tile->lanes, MAX_LANES); i++) {
    GstCudaOpsLane *lane = &view->lanes[i];

    *lane = lane_of (layout, tile, tile->components[i], tile->x_offsets[i]);
    view->dense &= lane->offset == view->lanes[0].offset + (gint64) i * size &&
        lane->stride == view->lanes[0].stride && lane->step == tile->lanes * size;
  }
  if (tile->lanes > MAX_LANES)
    view->pitch = view->lanes[1].offset - view->lanes[0].offset;
}

static void
view_init_last (GstCudaOpsView *view, const GstCudaOpsPass *pass, guint64 first_sample)
{
  GstCudaOpsEncoding encoding = { pass->wide ? GST_CUDA_OPS_FLOAT64 : GST_CUDA_OPS_FLOAT32 };
  guint size = gst_cuda_ops_encoding_size (&encoding);

  *view = (GstCudaOpsView){ .encoding = encoding, .dense = TRUE, .pitch = size };
  for (guint i = 0; i < MIN (pass->lanes, MAX_LANES); i++) {
    view->lanes[i] = (GstCudaOpsLane){ (gint64) ((first_sample + i) * size),
      (gint32) (pass->groups * pass->lanes * size), pass->lanes * size };
  }
}

static gboolean
rows_adjoin (const GstCudaOpsView *view, const GstCudaOpsPass *pass)
{
  for (guint i = 0; i < MIN (pass->lanes, MAX_LANES); i++) {
    if (view->lanes[i].stride != (gint64) (pass->groups * view->lanes[i].step))
      return FALSE;
  }
  return TRUE;
}

/* Drops the structure that the formula cannot see, so that back ends get long plain rows. */
static void
simplify (GstCudaOpsPass *pass, const GstCudaOpsFormula *formula)
{
  gboolean one_row = rows_adjoin (&pass->output, pass);
  gboolean one_lane = !formula->uses_channel && !pass->copied_lanes;

  if (formula->uses_position)
    return;
  for (guint i = 0; i < pass->n_operands; i++) {
    one_row &= rows_adjoin (&pass->operands[i], pass);
    one_lane &= pass->operands[i].dense;
  }

  if (one_row) {
    pass->groups *= pass->rows;
    pass->rows = 1;
  }
  if (one_lane && pass->lanes > 1) {
    pass->output.lanes[0].step /= pass->lanes;
    for (guint i = 0; i < pass->n_operands; i++)
      pass->operands[i].lanes[0].step /= pass->lanes;
    pass->groups *= pass->lanes;
    pass->lanes = 1;
  }
}

/* Padding is processed only on request, and only if every operand has something there. */
static gboolean
is_copied (const GstCudaOpsPlan *plan, guint component)
{
  const GstCudaOpsFormula *formula = plan->formula;

  if (component < gst_cuda_ops_layout_n_colours (plan->main))
    return FALSE;
  for (guint i = 0; i < formula->n_operands; i++) {
    const GstCudaOpsLayout *layout = plan->operands[i];

    if ((gint) i != formula->last_operand && layout->channels > 1 &&
        component >= gst_cuda_ops_layout_n_components (layout))
      return TRUE;
  }
  return !plan->process_alpha;
}

static guint64
add_pass (const GstCudaOpsPlan *plan, const Tile *tile, const Tile *paired_tile,
    guint64 first_sample, GArray *passes)
{
  const GstCudaOpsFormula *formula = plan->formula;
  GstCudaOpsPass *pass;

  g_array_set_size (passes, passes->len + 1);
  pass = &g_array_index (passes, GstCudaOpsPass, passes->len - 1);
  /* The operands that are not in use are most of a pass, and stay untouched. */
  memset (pass, 0, G_STRUCT_OFFSET (GstCudaOpsPass, operands));

  pass->groups = tile->groups;
  pass->rows = ((MAX (plan->output->height, 1) - 1) >> tile->y_shift) + 1;
  pass->lanes = tile->lanes;
  pass->wide = plan->wide;
  pass->first_channel = tile->lanes == 1 ? tile->components[0] : 0;
  pass->x = tile->first_group << tile->x_shift;
  pass->x_step = 1 << tile->x_shift;
  pass->y_step = 1 << tile->y_shift;
  for (guint i = 0; i < tile->lanes && tile->lanes <= MAX_LANES; i++) {
    pass->channels[i] = tile->components[i] - pass->first_channel;
    pass->x_offsets[i] = tile->x_offsets[i];
    pass->copied_lanes |= is_copied (plan, tile->components[i]) << i;
  }

  view_init (&pass->output, plan->output, paired_tile);
  pass->n_operands = formula->n_operands;
  for (guint i = 0; i < formula->n_operands; i++) {
    if ((gint) i == formula->last_operand)
      view_init_last (&pass->operands[i], pass, first_sample);
    else
      view_init (&pass->operands[i], plan->operands[i],
          gst_cuda_ops_layout_pairs_pixels (plan->operands[i]) ? paired_tile : tile);
  }

  simplify (pass, formula);
  return pass->groups * pass->lanes * pass->rows;
}

/* At an odd width the last group of a format like YUY2 has a luma sample beyond the picture,
 * where a mask has none. That group gets a pass of its own, which repeats the mask's last pixel. */
static guint64
add_plane (const GstCudaOpsPlan *plan, guint plane, guint64 first_sample, GArray *passes)
{
  Tile tile = tile_of_plane (plan->output, plane);
  Tile edge = tile, clamped;
  guint64 samples = 0;

  if (!gst_cuda_ops_layout_pairs_pixels (plan->output) || plan->output->width % 2 == 0)
    return add_pass (plan, &tile, &tile, first_sample, passes);

  edge.first_group = --tile.groups;
  edge.groups = 1;
  clamped = edge;
  memset (clamped.x_offsets, 0, sizeof clamped.x_offsets);
  if (tile.groups > 0)
    samples = add_pass (plan, &tile, &tile, first_sample, passes);
  return samples + add_pass (plan, &clamped, &edge, first_sample + samples, passes);
}

guint64
gst_cuda_ops_plan_passes (const GstCudaOpsPlan *plan, GArray *passes)
{
  const GstCudaOpsLayout *output = plan->output;
  guint n_planes = output->video ? output->video->n_planes : output->planar ? output->channels : 1;
  guint64 samples = 0;

  g_array_set_size (passes, 0);
  for (guint plane = 0; plane < n_planes; plane++)
    samples += add_plane (plan, plane, samples, passes);
  return samples;
}
