/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "meter.h"

#include <string.h>

#include "accumulator.h"
#include "gst/plan/floatmode.h"
#include "sections.h"

/* The report of one plan. All zeros is none. */
typedef struct {
  GstCudaOpsSummary *summary;
  GArray *measures;
} Report;

struct _GstCudaOpsReading {
  Report report;
  GstCudaOpsWindowing windowing;
  guint64 length;
  gdouble parameters[GST_CUDA_OPS_N_JOB_PARAMETERS];
  GstCudaOpsFrame *frames[GST_CUDA_OPS_MAX_BUFFERS]; /* by buffer */
  guint64 buffers; /* a bit for each of those */
  GstCudaOpsFrame *no_output;
};

struct _GstCudaOpsMeter {
  /* After the latest job that has been started. With no report, the next follows those taken in. */
  Report started;
  GstCudaOpsWindowing windowing;

  /* Of the latest reading that has been taken in. */
  Report taken;
  gdouble parameters[GST_CUDA_OPS_N_JOB_PARAMETERS];
  GArray *accumulators;

  /* Of its window. */
  GstStructure *fields; /* NULL until it begins */
  gint64 first;
  guint64 length;
};

static void
report_clear (Report *self)
{
  g_clear_pointer (&self->summary, gst_cuda_ops_summary_unref);
  g_clear_pointer (&self->measures, g_array_unref);
}

static void
report_assign (Report *self, const Report *other)
{
  report_clear (self);
  *self = (Report){ gst_cuda_ops_summary_ref (other->summary), g_array_ref (other->measures) };
}

static const GstCudaOpsMeasure *
measure_at (const Report *report, guint index)
{
  return &g_array_index (report->measures, GstCudaOpsMeasure, index);
}

/* A new expr, or an input that ends, brings another plan for the same report. */
static gboolean
goes_on_as (const Report *self, const Report *next)
{
  gboolean same = self->summary &&
      gst_cuda_ops_summary_has_same_report (self->summary, next->summary) &&
      self->measures->len == next->measures->len;

  for (guint i = 0; same && i < next->measures->len; i++) {
    const GstCudaOpsMeasure *own = measure_at (self, i), *other = measure_at (next, i);

    same = own->statistic == other->statistic && own->lowest == other->lowest &&
        own->n_bins == other->n_bins;
  }
  return same;
}

GstCudaOpsMeter *
gst_cuda_ops_meter_new (void)
{
  GstCudaOpsMeter *self = g_new0 (GstCudaOpsMeter, 1);

  self->accumulators = g_array_new (FALSE, FALSE, sizeof (GstCudaOpsAccumulator));
  g_array_set_clear_func (self->accumulators, (GDestroyNotify) gst_cuda_ops_accumulator_clear);
  return self;
}

void
gst_cuda_ops_meter_free (GstCudaOpsMeter *self)
{
  g_array_unref (self->accumulators);
  report_clear (&self->started);
  report_clear (&self->taken);
  g_clear_pointer (&self->fields, gst_structure_free);
  g_free (self);
}

/* Starting jobs */

/* The samples from @position up to the end of its window. */
static guint64
rest_of_window (const GstCudaOpsWindowing *windowing, guint64 position)
{
  return position < windowing->first_window
      ? windowing->first_window - position
      : windowing->window - (position - windowing->first_window) % windowing->window;
}

/* A plan lacks the lanes of the one before, so it begins a section. */
static void
take_over (GstCudaOpsMeter *self, const Report *report, guint64 window)
{
  guint64 rest = window;

  if (goes_on_as (&self->started, report))
    rest = rest_of_window (&self->windowing, self->windowing.position);
  else if (!self->started.summary && goes_on_as (&self->taken, report))
    rest = window - self->length;
  self->windowing = (GstCudaOpsWindowing){ rest, window };
  report_assign (&self->started, report);
}

void
gst_cuda_ops_meter_rewind (GstCudaOpsMeter *self)
{
  report_clear (&self->started);
}

static gboolean
add_frame (GstCudaOpsReading *self, GstCudaOpsBackend *backend, GstCudaOpsJob *job,
    const GstCudaOpsMeasure *measure, GError **error)
{
  const GstCudaOpsBuffer *buffer = gst_cuda_ops_buffers_at (job->plan->buffers, measure->buffer);
  const guint64 width = buffer->role == GST_CUDA_OPS_BUFFER_TERMS
      ? self->length
      : (guint64) gst_cuda_ops_find_sections (
            &self->windowing, self->windowing.position, self->length, measure->cells)
            .count;
  GstMemory *memory = backend->alloc (backend, buffer->layout.size * width, TRUE, error);
  GstCudaOpsFrame *frame;

  if (!memory)
    return FALSE;
  frame = gst_cuda_ops_frame_new (&buffer->layout);
  frame->layout.width = width;
  gst_cuda_ops_region_set (&frame->region, memory);
  job->frames[measure->buffer] = self->frames[measure->buffer] = frame;
  self->buffers |= GST_CUDA_OPS_BIT (measure->buffer);
  return TRUE;
}

GstCudaOpsReading *
gst_cuda_ops_meter_new_reading (
    GstCudaOpsMeter *self, GstCudaOpsBackend *backend, GstCudaOpsJob *job, GError **error)
{
  const Report report = { job->plan->summary, job->plan->measures };
  g_autoptr (GstCudaOpsReading) reading = g_new0 (GstCudaOpsReading, 1);

  if (self->started.summary != report.summary)
    take_over (self, &report, job->plan->window ? job->plan->window : G_MAXUINT64);
  report_assign (&reading->report, &report);
  reading->windowing = job->windowing = self->windowing;
  reading->length = job->length;
  for (guint i = 0; i < G_N_ELEMENTS (reading->parameters); i++)
    reading->parameters[i] = gst_cuda_ops_job_parameter (job, i);

  /* Where sink_0 passes, the job is run for nothing but its report. */
  if (!job->frames[GST_CUDA_OPS_RESULT_BUFFER]) {
    job->frames[GST_CUDA_OPS_RESULT_BUFFER] = reading->no_output =
        gst_cuda_ops_frame_new (&(GstCudaOpsLayout){ 0 });
  }
  for (guint i = 0; i < report.measures->len; i++) {
    const GstCudaOpsMeasure *measure = measure_at (&report, i);

    if (!reading->frames[measure->buffer] && !add_frame (reading, backend, job, measure, error))
      return NULL;
  }
  self->windowing.position += job->length;
  return g_steal_pointer (&reading);
}

void
gst_cuda_ops_reading_free (GstCudaOpsReading *self)
{
  GST_CUDA_OPS_FOR_EACH_BIT (i, self->buffers)
    gst_cuda_ops_frame_unref (self->frames[i]);
  g_clear_pointer (&self->no_output, gst_cuda_ops_frame_unref);
  report_clear (&self->report);
  g_free (self);
}

/* Taking in their readings */

static GstCudaOpsAccumulator *
accumulator_at (const GstCudaOpsMeter *self, guint index)
{
  return &g_array_index (self->accumulators, GstCudaOpsAccumulator, index);
}

static GstStructure *
end_window (GstCudaOpsMeter *self)
{
  g_autofree gdouble *statistics = g_new (gdouble, self->accumulators->len);
  GstCudaOpsFloatMode mode;

  gst_cuda_ops_float_mode_enter (&mode);
  for (guint i = 0; i < self->accumulators->len; i++)
    statistics[i] = gst_cuda_ops_accumulator_take (accumulator_at (self, i));
  gst_cuda_ops_float_mode_leave (&mode);

  gst_structure_set (self->fields, "first-sample", G_TYPE_UINT64, (guint64) MAX (self->first, 0),
      "sample-count", G_TYPE_UINT64, self->length, NULL);
  self->parameters[GST_CUDA_OPS_PARAMETER_INDEX] = (gdouble) self->first;
  gst_cuda_ops_summary_fill (self->taken.summary, self->parameters, statistics, self->fields);
  self->length = 0;
  return g_steal_pointer (&self->fields);
}

GstStructure *
gst_cuda_ops_meter_finish (GstCudaOpsMeter *self)
{
  gst_cuda_ops_meter_rewind (self);
  return self->fields ? end_window (self) : NULL;
}

static void
follow (GstCudaOpsMeter *self, const Report *report, const GstCudaOpsMeterFuncs *funcs,
    gpointer user_data)
{
  if (!goes_on_as (&self->taken, report)) {
    if (self->fields)
      funcs->post (user_data, end_window (self));
    g_array_set_size (self->accumulators, 0);
    g_array_set_size (self->accumulators, report->measures->len);
    for (guint i = 0; i < report->measures->len; i++)
      gst_cuda_ops_accumulator_init (accumulator_at (self, i), measure_at (report, i));
  }
  /* Another plan may store the same statistics in other places. */
  for (guint i = 0; i < report->measures->len; i++)
    accumulator_at (self, i)->measure = *measure_at (report, i);
  report_assign (&self->taken, report);
}

/* So many samples from @first on. @numbers has where they are for each measure, and is moved on. */
static void
accumulate (GstCudaOpsMeter *self, const GstCudaOpsReading *reading, gconstpointer *numbers,
    guint64 first, guint64 count)
{
  /* Its sections count from the start of the window, or from where the plan has taken over. */
  const guint64 earlier = MIN (reading->windowing.position + first, self->length);
  GstCudaOpsFloatMode mode;

  gst_cuda_ops_float_mode_enter (&mode);
  for (guint i = 0; i < self->accumulators->len; i++) {
    const GstCudaOpsMeasure *measure = measure_at (&reading->report, i);
    const guint channels = reading->frames[measure->buffer]->layout.channels;

    if (measure->n_bins > 0) {
      const guint16 *bins = numbers[i];

      gst_cuda_ops_accumulator_add_terms (accumulator_at (self, i), bins + measure->place,
          channels / measure->cells, count * measure->cells);
      numbers[i] = bins + count * channels;
    } else {
      const guint64 begun = earlier * measure->cells % GST_CUDA_OPS_SECTION_CELLS;
      const guint64 cells = begun + count * measure->cells;
      const gdouble *totals = numbers[i];

      gst_cuda_ops_accumulator_add_sections (
          accumulator_at (self, i), totals, channels, cells, begun > 0);
      numbers[i] = totals + gst_cuda_ops_count_sections ((gint64) cells) * channels;
    }
  }
  gst_cuda_ops_float_mode_leave (&mode);
  self->length += count;
}

/* @maps are by buffer. */
static void
add_windows (GstCudaOpsMeter *self, const GstCudaOpsReading *reading, const GstMapInfo *maps,
    const GstCudaOpsMeterFuncs *funcs, gpointer user_data)
{
  const guint64 window = reading->windowing.window;
  g_autofree gconstpointer *numbers = g_new (gconstpointer, self->accumulators->len);

  for (guint i = 0; i < self->accumulators->len; i++)
    numbers[i] = maps[measure_at (&reading->report, i)->buffer].data;
  for (guint64 first = 0, count; first < reading->length; first += count) {
    if (!self->fields) {
      self->fields = funcs->begin (user_data, first);
      self->first = (gint64) reading->parameters[GST_CUDA_OPS_PARAMETER_INDEX] + (gint64) first;
    }
    count = MIN (reading->length - first, window - self->length);
    accumulate (self, reading, numbers, first, count);
    if (self->length == window)
      funcs->post (user_data, end_window (self));
  }
}

gboolean
gst_cuda_ops_meter_add (GstCudaOpsMeter *self, const GstCudaOpsReading *reading,
    const GstCudaOpsMeterFuncs *funcs, gpointer user_data, GError **error)
{
  GstMapInfo maps[GST_CUDA_OPS_MAX_BUFFERS];
  guint64 mapped = 0;

  if (self->taken.summary != reading->report.summary)
    follow (self, &reading->report, funcs, user_data);
  memcpy (self->parameters, reading->parameters, sizeof self->parameters);
  GST_CUDA_OPS_FOR_EACH_BIT (i, reading->buffers) {
    if (!gst_cuda_ops_map_memory (
            gst_cuda_ops_frame_memory (reading->frames[i]), &maps[i], GST_MAP_READ, error))
      break;
    mapped |= GST_CUDA_OPS_BIT (i);
  }
  if (mapped == reading->buffers)
    add_windows (self, reading, maps, funcs, user_data);
  GST_CUDA_OPS_FOR_EACH_BIT (i, mapped)
    gst_memory_unmap (maps[i].memory, &maps[i]);
  return mapped == reading->buffers;
}
