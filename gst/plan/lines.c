/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A stage is made when its value is first loaded, and so after all that it loads itself. */

#include "lines.h"

#include "exactness.h"

/* With more channels than this, a cell is one sample. */
#define MAX_CELL_CHANNELS 8
/* The rest of the buffers are for tables that the formula makes. */
#define MAX_BUFFERS (GST_CUDA_OPS_MAX_BUFFERS - 2 * GST_CUDA_OPS_MAX_FORMULA_INPUTS)
#define MAX_PAST_SAMPLES (1 << 26)

typedef struct {
  const GstCudaOpsValue *value; /* that it holds, or NULL if it mirrors an input */
  guint index;
} Line;

struct _GstCudaOpsLines {
  const GstCudaOpsScope *scope;
  const GstCudaOpsLoweringContext *context;
  GstCudaOpsTemporaries *tables;
  GArray *all;
  GPtrArray *stages;
  GError *error;
};

static const GstCudaOpsBuffer *
buffer_at (const GstCudaOpsLines *self, guint index)
{
  return gst_cuda_ops_buffers_at (self->context->buffers, index);
}

static GstCudaOpsSampleType
working_type (const GstCudaOpsLines *self)
{
  return self->scope->wide ? GST_CUDA_OPS_FLOAT64 : GST_CUDA_OPS_FLOAT32;
}

/* Buffers */

static gboolean
has_room (GstCudaOpsLines *self)
{
  return !self->error &&
      (self->context->buffers->len < MAX_BUFFERS ||
          gst_cuda_ops_formula_fail (&self->error, GST_CUDA_OPS_FORMULA_ERROR_LIMIT, 1,
              "its inputs, delayed values, filters and statistics need more than %u buffers; delay "
              "a value once and then weigh it, as in j * prev(v, j), or split it over two elements",
              MAX_BUFFERS));
}

guint
gst_cuda_ops_lines_add_buffer (GstCudaOpsLines *self, GstCudaOpsBuffer buffer)
{
  if (!has_room (self))
    return 0;
  buffer.pad = self->context->buffers->len;
  if ((guint64) buffer.past * buffer.layout.channels > MAX_PAST_SAMPLES && !self->error) {
    gst_cuda_ops_formula_fail (&self->error, GST_CUDA_OPS_FORMULA_ERROR_LIMIT, 1,
        "counting its %u channels, a value's past has more than %u samples; go back less far, or "
        "take fewer channels",
        buffer.layout.channels, MAX_PAST_SAMPLES);
  }
  return gst_cuda_ops_buffers_put (self->context->buffers, &buffer);
}

static gboolean
read_same_input (const GstCudaOpsValue *a, const GstCudaOpsValue *b)
{
  return a->kind == GST_CUDA_OPS_VALUE_READ && b->kind == a->kind && a->index == b->index;
}

/* How far back @value is read, in whole runs of aligned memory. */
static guint
find_past (const GstCudaOpsLines *self, const GstCudaOpsValue *value)
{
  const GstCudaOpsGraph *graph = self->scope->graph;
  gdouble past = 0;

  for (guint id = 0; id < gst_cuda_ops_graph_size (graph); id++) {
    const GstCudaOpsValue *reader = gst_cuda_ops_graph_value (graph, id);
    const gboolean delays = reader->kind == GST_CUDA_OPS_VALUE_DELAY;

    if ((delays || reader->kind == GST_CUDA_OPS_VALUE_CONVOLUTION) &&
        (reader->args[0]->args[0] == value || read_same_input (reader->args[0]->args[0], value)))
      past = MAX (past, delays ? reader->args[1]->range.high : reader->args[1]->grid.width - 1.0);
  }
  return GST_ROUND_UP_N ((guint) past, GST_CUDA_OPS_LINE_ALIGNMENT);
}

/* Stages */

typedef struct {
  GstCudaOpsLowering *lowering;
  const GstCudaOpsWalk *walk;
  const GstCudaOpsValue *value;
} Filling;

static guint
lower_sample (gpointer user_data, guint x, guint y, guint channel)
{
  const Filling *self = user_data;

  return gst_cuda_ops_lower (
      self->lowering, self->value, gst_cuda_ops_walk_place (self->walk, x, y, channel));
}

/* A loop carries one value a cell. */
static GstCudaOpsStage *
storing_stage_new (GstCudaOpsLines *self, const GstCudaOpsValue *value, guint turns, guint index)
{
  const GstCudaOpsBuffer buffer = *buffer_at (self, index);
  const GstCudaOpsWalk walk = buffer.layout.channels > (turns > 0 ? 1 : MAX_CELL_CHANNELS)
      ? gst_cuda_ops_walk_samples (&buffer.layout)
      : gst_cuda_ops_walk_pixels (&buffer.layout, 1, 1);
  GstCudaOpsLoweringContext context = *self->context;
  g_autoptr (GstCudaOpsLowering) lowering = NULL;

  context.decimation = buffer.is_decimated ? context.decimation : 1;
  lowering = gst_cuda_ops_lowering_new (&context, &walk, self->scope->wide);
  if (turns > 0)
    gst_cuda_ops_emitter_repeat (gst_cuda_ops_lowering_emitter (lowering), turns);
  gst_cuda_ops_surface_store (&(GstCudaOpsSurface){ index, &buffer.layout, .streams = TRUE },
      gst_cuda_ops_lowering_emitter (lowering), &walk, lower_sample,
      &(Filling){ lowering, &walk, value });
  return self->error ? NULL : gst_cuda_ops_lowering_finish (lowering, &self->error);
}

static GstCudaOpsSurface
surface_of (
    guint index, const GstCudaOpsBuffer *buffer, const GstCudaOpsValue *value, guint decimation)
{
  return (GstCudaOpsSurface){ index, &buffer->layout, .streams = TRUE, .fills_grid = TRUE,
    .is_imaginary = buffer->mirrors && value->is_imaginary, .past = buffer->past,
    .decimation = buffer->is_decimated ? 1 : decimation };
}

static guint find_delay_line (GstCudaOpsLines *self, const GstCudaOpsValue *line, gboolean floats);

static GstCudaOpsStage *
convolving_stage_new (
    GstCudaOpsLines *self, const GstCudaOpsValue *value, guint index, GstCudaOpsBuffer result)
{
  const GstCudaOpsValue *signal = value->args[0]->args[0], *taps = value->args[1];
  const guint line = find_delay_line (self, value->args[0], TRUE);
  const GstCudaOpsBuffer source = *buffer_at (self, line);
  const GstCudaOpsSurface surface =
      surface_of (line, &source, signal, result.is_decimated ? self->context->decimation : 1);
  const guint size = gst_cuda_ops_samples[working_type (self)].size;
  GstCudaOpsStage *stage;

  if (self->error)
    return NULL;
  stage = g_new (GstCudaOpsStage, 1);
  *stage = (GstCudaOpsStage){ 1, 1, .streams = TRUE, .decimates = result.is_decimated,
    .views = g_new (GstCudaOpsView, GST_CUDA_OPS_N_CONVOLUTION_VIEWS),
    .n_views = GST_CUDA_OPS_N_CONVOLUTION_VIEWS,
    .convolution = { (guint) taps->grid.width, result.layout.channels,
        surface.is_imaginary ? size : 0,
        source.layout.channels > 1 ? (guint) source.layout.size / source.layout.channels : 0,
        taps->traits & GST_CUDA_OPS_BY_CHANNEL ? (guint) taps->grid.width * size : 0 } };
  stage->views[GST_CUDA_OPS_CONVOLUTION_SIGNAL] = gst_cuda_ops_surface_view (&surface, 0);
  stage->views[GST_CUDA_OPS_CONVOLUTION_TAPS] =
      gst_cuda_ops_temporaries_table (self->tables, taps, result.layout.channels);
  stage->views[GST_CUDA_OPS_CONVOLUTION_RESULT] =
      gst_cuda_ops_surface_view (&(GstCudaOpsSurface){ index, &result.layout, .streams = TRUE }, 0);
  return stage;
}

guint
gst_cuda_ops_lines_store (
    GstCudaOpsLines *self, const GstCudaOpsValue *value, GstCudaOpsBuffer buffer)
{
  const gboolean is_result = buffer.role == GST_CUDA_OPS_BUFFER_LINE && !buffer.key;
  const guint index = gst_cuda_ops_lines_add_buffer (self, buffer);
  GstCudaOpsStage *stage;

  if (self->error)
    return 0;
  if (is_result && value->kind == GST_CUDA_OPS_VALUE_CONVOLUTION)
    stage = convolving_stage_new (self, value, index, *buffer_at (self, index));
  else if (is_result)
    stage = storing_stage_new (self, value->args[0], value->turns, index);
  else
    stage = storing_stage_new (self, value, 0, index);
  if (stage)
    g_ptr_array_add (self->stages, stage);
  return index;
}

/* The results of one channel are stored side by side, as memory across a link needs. */
GstCudaOpsStage *
gst_cuda_ops_lines_filter_to_output (GstCudaOpsLines *self, const GstCudaOpsValue *value)
{
  const GstCudaOpsLayout *layout = self->scope->output;
  const GstCudaOpsBuffer output = { GST_CUDA_OPS_BUFFER_OUTPUT, .layout = *layout,
    .is_decimated = self->context->decimation > 1 };

  if (value->kind != GST_CUDA_OPS_VALUE_CONVOLUTION || layout->channels > 1 ||
      layout->encoding.type != working_type (self) || layout->encoding.swapped)
    return NULL;
  return convolving_stage_new (
      self, value, gst_cuda_ops_buffers_put (self->context->buffers, &output), output);
}

/* Lines */

/* The line that holds @value, or else mirrors what @wanted does. */
static guint
find (GstCudaOpsLines *self, const GstCudaOpsValue *value, GstCudaOpsBuffer wanted)
{
  Line line = { wanted.mirrors ? NULL : value };

  for (guint i = 0; i < self->all->len; i++) {
    const Line *known = &g_array_index (self->all, Line, i);
    const GstCudaOpsBuffer *buffer = buffer_at (self, known->index);

    if (known->value == line.value && buffer->mirrors == wanted.mirrors &&
        buffer->is_decimated == wanted.is_decimated && !buffer->key == !wanted.key)
      return known->index;
  }
  if (!has_room (self))
    return 0;
  wanted.past = wanted.key ? find_past (self, value) : 0;
  line.index = wanted.mirrors ? gst_cuda_ops_lines_add_buffer (self, wanted)
                              : gst_cuda_ops_lines_store (self, value, wanted);
  g_array_append_val (self->all, line);
  return line.index;
}

static GstCudaOpsBuffer
buffer_for (const GstCudaOpsLines *self, const GstCudaOpsValue *value)
{
  GstCudaOpsBuffer buffer = { GST_CUDA_OPS_BUFFER_LINE };

  gst_cuda_ops_layout_init_raw (&buffer.layout,
      gst_cuda_ops_value_stored_type (value, self->scope->wide),
      gst_cuda_ops_scope_count_channels (self->scope, value), NULL);
  return buffer;
}

/* Zero bytes are not silent in U8. */
static gboolean
can_mirror (const GstCudaOpsLines *self, const GstCudaOpsLayout *input, gboolean floats)
{
  const GstCudaOpsEncoding *encoding = &input->encoding;

  if (input->planar || (encoding->scaled && encoding->type == GST_CUDA_OPS_UINT8))
    return FALSE;
  return !floats ||
      (gst_cuda_ops_sample_type_part (encoding->type) == working_type (self) && !encoding->swapped);
}

static guint
find_delay_line (GstCudaOpsLines *self, const GstCudaOpsValue *line, gboolean floats)
{
  const GstCudaOpsValue *value = line->args[0];
  const GstCudaOpsBuffer *input =
      value->kind == GST_CUDA_OPS_VALUE_READ ? buffer_at (self, value->index) : NULL;
  GstCudaOpsBuffer wanted = buffer_for (self, value);

  wanted.key = input ? gst_cuda_ops_hash_in (input->pad, 1 + value->is_imaginary) : line->key;
  if (input && !gst_cuda_ops_layout_is_held (&input->layout) &&
      can_mirror (self, &input->layout, floats)) {
    wanted.mirrors = 1 + value->index;
    wanted.layout = input->layout;
    wanted.key = gst_cuda_ops_hash_in (input->pad, 0);
  }
  wanted.key = gst_cuda_ops_hash_in (wanted.key, self->scope->request->formula->names != NULL) | 1;
  return find (self, value, wanted);
}

static guint
find_result (GstCudaOpsLines *self, const GstCudaOpsValue *value, guint decimation)
{
  GstCudaOpsBuffer wanted = buffer_for (self, value);

  wanted.is_decimated = decimation > 1;
  return find (self, value, wanted);
}

/* The column that lies @age before @at, in a view that starts so far in the @past. */
static GstCudaOpsCoordinate
go_back (GstCudaOpsEmitter *emitter, GstCudaOpsCoordinate at, guint past, guint age)
{
  const GstCudaOpsStep *step = gst_cuda_ops_emitter_step (emitter, age);
  guint column;

  if (step->kind == GST_CUDA_OPS_STEP_CONSTANT && at.axis != GST_CUDA_OPS_AXIS_VALUE) {
    at.offset += (gint) (past - step->number);
    return at;
  }
  column = gst_cuda_ops_emit_coordinate (emitter, at);
  return gst_cuda_ops_coordinate_of_step (EMIT (ADD, column, EMIT (SUB, NUMBER (past), age)));
}

static guint
load (gpointer user_data, GstCudaOpsEmitter *emitter, const GstCudaOpsValue *value,
    GstCudaOpsPlace place, guint age, guint decimation)
{
  GstCudaOpsLines *self = user_data;
  const gboolean delays = value->kind == GST_CUDA_OPS_VALUE_LINE;
  const guint index =
      delays ? find_delay_line (self, value, FALSE) : find_result (self, value, decimation);
  const GstCudaOpsSurface surface =
      surface_of (index, buffer_at (self, index), value->args[0], decimation);

  if (surface.layout->channels == 1)
    place.channel = gst_cuda_ops_coordinate_fixed (0);
  if (self->error || (guint) place.channel.offset >= surface.layout->channels)
    return NUMBER (0);
  place.x = gst_cuda_ops_coordinate_times (emitter, place.x, surface.decimation);
  if (delays)
    place.x = go_back (emitter, place.x, surface.past, age);
  return gst_cuda_ops_surface_load (&surface, emitter, place);
}

GstCudaOpsLines *
gst_cuda_ops_lines_new (
    const GstCudaOpsScope *scope, GstCudaOpsLoweringContext *context, GstCudaOpsTemporaries *tables)
{
  GstCudaOpsLines *self = g_new (GstCudaOpsLines, 1);

  *self = (GstCudaOpsLines){ scope, context, tables, g_array_new (FALSE, FALSE, sizeof (Line)),
    g_ptr_array_new_with_free_func ((GDestroyNotify) gst_cuda_ops_stage_free) };
  context->load_line = load;
  context->lines = self;
  return self;
}

void
gst_cuda_ops_lines_free (GstCudaOpsLines *self)
{
  g_array_unref (self->all);
  g_ptr_array_unref (self->stages);
  g_clear_error (&self->error);
  g_free (self);
}

gboolean
gst_cuda_ops_lines_finish (GstCudaOpsLines *self, GPtrArray *stages, GError **error)
{
  if (self->error) {
    g_propagate_error (error, g_steal_pointer (&self->error));
    return FALSE;
  }
  for (guint i = 0; i < self->stages->len; i++)
    g_ptr_array_add (stages, self->stages->pdata[i]);
  g_ptr_array_set_free_func (self->stages, NULL);
  return TRUE;
}
