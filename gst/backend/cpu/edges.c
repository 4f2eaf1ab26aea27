/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "edges.h"

typedef GstCudaOpsStepFamily Family;
typedef GstCudaOpsMember Member;

/* If the row of @load is just as long as that of the cells. */
static guint
count_load_places (const GstCudaOpsStage *stage, const GstCudaOpsStep *load, guint lanes)
{
  const GstCudaOpsView *view = &stage->views[load->index];
  const guint places = lanes > 1 ? view->step / gst_cuda_ops_encoding_size (&view->encoding) : 1;

  return gst_cuda_ops_load_is_regular (load) && load->at[0].scale == 1 && load->at[0].offset == 0 &&
          !load->at[0].mirrors && !stage->streams && !view->streams &&
          view->columns * places == stage->columns * lanes
      ? places
      : 0;
}

static guint
count_op_places (const Family *all, const GstCudaOpsEnds *ends, const GArray *args)
{
  guint places = 0;

  for (guint i = 0; i < args->len; i++) {
    const Member arg = g_array_index (args, Member, i);

    if (arg.family == GST_CUDA_OPS_NO_FAMILY || all[arg.family].level)
      continue;
    if (arg.shift != 0 || ends[arg.family].column_places == 0 ||
        (places > 0 && places != ends[arg.family].column_places))
      return 0;
    places = ends[arg.family].column_places;
  }
  return places;
}

/* The places that fill a cache line, in the widest type that is worked out by columns. */
static gint
count_line_places (const GstCudaOpsFamilies *families, const GstCudaOpsEnds *ends)
{
  guint size = 1;

  for (guint i = 0; i < families->count; i++) {
    if (ends[i].column_places > 0)
      size = MAX (size, gst_cuda_ops_samples[families->all[i].type].size);
  }
  return MAX (GST_CUDA_OPS_CACHE_LINE / (gint) size, GST_CUDA_OPS_CHUNK);
}

static void
widen_to_lines (GstCudaOpsFamilies *families, const GstCudaOpsEnds *ends)
{
  const gint line = count_line_places (families, ends);
  g_autofree gboolean *widened = g_new0 (gboolean, families->count);

  for (guint i = 0; i < families->count; i++) {
    Family *family = &families->all[i];

    widened[i] = ends[i].column_places > 0 &&
        !(family->step.kind == GST_CUDA_OPS_STEP_LOAD && ends[i].matter);
    for (const Member *arg = family->args; arg < family->args + G_N_ELEMENTS (family->args);
         arg++) {
      if (arg->family != GST_CUDA_OPS_NO_FAMILY && !families->all[arg->family].level)
        widened[i] &= widened[arg->family];
    }
    if (widened[i]) {
      family->low = -GST_ROUND_UP_N (-family->low, line);
      family->high = GST_ROUND_UP_N (family->high, line);
    }
  }
}

GstCudaOpsEnds *
gst_cuda_ops_find_ends (
    GstCudaOpsFamilies *families, const GArray *loops, const GstCudaOpsStage *stage)
{
  GstCudaOpsEnds *ends = g_new0 (GstCudaOpsEnds, families->count);

  for (guint i = 0; i < families->count; i++) {
    const Family *family = &families->all[i];
    const GstCudaOpsLoop *loop = &g_array_index (loops, GstCudaOpsLoop, i);
    /* A block then has the end that it is to repeat. */
    const gboolean surrounds = family->low <= 0 && family->high >= 0 && family->low < family->high;

    ends[i] = (GstCudaOpsEnds){ 0, family->kept_shifted, family->low, family->high };
    if (surrounds && family->step.kind == GST_CUDA_OPS_STEP_LOAD)
      ends[i].column_places = count_load_places (stage, &family->step, families->lanes);
    else if (surrounds && family->step.kind == GST_CUDA_OPS_STEP_OP)
      ends[i].column_places = count_op_places (families->all, ends, loop->args);

    for (guint j = 0; !loop->absorbed && !ends[i].column_places && j < loop->args->len; j++) {
      const Member arg = g_array_index (loop->args, Member, j);

      if (arg.family != GST_CUDA_OPS_NO_FAMILY)
        ends[arg.family].matter |= family->low + arg.shift != 0 || family->high + arg.shift != 0;
    }
  }
  widen_to_lines (families, ends);
  return ends;
}
