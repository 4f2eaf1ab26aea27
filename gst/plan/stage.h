/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A stage is one pass over memory, and all that a back end knows of formulas and formats: a list of
 * scalar steps that runs once for each cell of a grid, and the stores or the reductions of their
 * values.
 *
 * A cell is whatever the plan has made it: a sample, a pixel, or the four pixels of 4:2:0. Cells do
 * not depend on each other, and no sample that a stage stores is loaded by the same stage. */

#pragma once

#include <string.h>

#include "buffers.h"
#include "gst/formula/formula.h"
#include "kernels/reductions.h"
#include "kernels/sections.h"
#include "taps.h"

G_BEGIN_DECLS

/* The numbers that change from job to job. Each rounds once to the type of its step. */
enum {
  GST_CUDA_OPS_PARAMETER_FRAME = GST_CUDA_OPS_N_PARAMETERS, /* k0 to k7 come first */
  GST_CUDA_OPS_PARAMETER_TIME,
  GST_CUDA_OPS_PARAMETER_INDEX,
  GST_CUDA_OPS_N_JOB_PARAMETERS
};

/* The results of a stage's prologue follow them. All have to fit into a kernel's argument. */
#define GST_CUDA_OPS_MAX_PROLOGUE_RESULTS 256
#define GST_CUDA_OPS_MAX_STAGE_PARAMETERS \
  (GST_CUDA_OPS_N_JOB_PARAMETERS + GST_CUDA_OPS_MAX_PROLOGUE_RESULTS)

/* Under crop-regions, each item of a job has these float32s for x, and again for y. They count the
 * pixels of sink_0 as if it were upright. */
enum {
  GST_CUDA_OPS_CROP_START, /* the output's coordinate at which the region's edge lies */
  GST_CUDA_OPS_CROP_RATIO, /* of the region's pixels to those of the output */
  GST_CUDA_OPS_CROP_FIRST, /* its first pixel */
  GST_CUDA_OPS_CROP_SIZE,
  GST_CUDA_OPS_CROP_AXIS,
  GST_CUDA_OPS_N_CROP_NUMBERS = 2 * GST_CUDA_OPS_CROP_AXIS
};

/* The cells that one byte of a guard stands for. No thread takes more columns. */
#define GST_CUDA_OPS_GUARD_COLUMNS 16
#define GST_CUDA_OPS_GUARD_ROWS 4

/* Enough for a named element with the most inputs, and for two values with the longest past. */
#define GST_CUDA_OPS_MAX_STAGE_VIEWS 144

/* One plane of a frame, as rows of columns. The address of a sample is
 *
 *   plane + row * stride + column * step + channel * pitch + the load's offset
 *
 * with any alignment. Rows and columns are clamped to the view, so nothing outside it is read. */
typedef struct {
  guint buffer, plane;
  /* In a state, it is the frame of so many jobs before this one, among frames of this size. */
  guint age;
  GstCudaOpsRing ring;
  gsize frame_size;
  GstCudaOpsEncoding encoding; /* neither of 24 bits, nor of 8 and scaled */
  guint64 columns;
  guint rows;
  guint step;
  guint pitch; /* 0 for rows * stride: each channel has rows of its own */
  gboolean streams; /* @columns is to be multiplied by the length of the job */
  gboolean dense_rows; /* the stride is columns * step, unless a run of samples is given another */
  /* One that streams starts so many columns before the job's own. It has @decimation times as many
   * of those, and ends with the first of the last such. */
  guint past, decimation;
} GstCudaOpsView;

/* Whether its columns are those of each sample of the job, and no others. */
static inline gboolean
gst_cuda_ops_view_is_run (const GstCudaOpsView *self)
{
  return self->streams && self->past == 0 && self->decimation <= 1;
}

typedef enum {
  GST_CUDA_OPS_AXIS_NONE, /* 0 */
  GST_CUDA_OPS_AXIS_X, /* the cell's column */
  GST_CUDA_OPS_AXIS_Y, /* the cell's row */
  GST_CUDA_OPS_AXIS_INDEX, /* as X, but once scaled it counts from the start of the stream. It has a
                              modulus and no offset. */
  GST_CUDA_OPS_AXIS_TURN, /* of the stage's loop; only a lookup has it */
  GST_CUDA_OPS_AXIS_VALUE, /* a step's value, which is whole and not negative */
} GstCudaOpsAxis;

/* Columns that are further apart share no load anyway. */
#define GST_CUDA_OPS_MAX_SCALE 16

/* The integer (axis * scale / divisor) % modulus + offset. All zeros is 0. */
typedef struct {
  GstCudaOpsAxis axis;
  guint scale;
  guint divisor; /* 0 for none */
  guint modulus; /* 0 for none */
  gint offset;
  guint value; /* the step, for GST_CUDA_OPS_AXIS_VALUE */
  /* A regular load of one channel goes back into its view, about the last column or row, for two
   * of them beyond that. Only the CPU's plans have it. */
  gboolean mirrors;
} GstCudaOpsCoordinate;

/* What is certain about a value in the cells of the grid. */
typedef struct {
  gboolean bounded; /* it is a finite number from @low to @high */
  gboolean whole; /* if it is finite, it has no fraction */
  gdouble low, high;
} GstCudaOpsRange;

typedef enum {
  GST_CUDA_OPS_STEP_CONSTANT, /* @number, which its type holds exactly, or @word */
  GST_CUDA_OPS_STEP_PARAMETER, /* the one at @index */
  GST_CUDA_OPS_STEP_CROP, /* the item's number at @index */
  GST_CUDA_OPS_STEP_STATISTIC, /* the outcome at @index of an earlier stage, rounded once */
  GST_CUDA_OPS_STEP_COORDINATE, /* at[0], as a number */
  GST_CUDA_OPS_STEP_LOOKUP, /* the stage's numbers[index + at[0]] */
  GST_CUDA_OPS_STEP_LOAD, /* from views[index], at[] its column, row and channel, plus @offset */
  GST_CUDA_OPS_STEP_CARRY, /* the value for stores[index] in the turn before, or else @number */
  GST_CUDA_OPS_STEP_OP,
} GstCudaOpsStepKind;

#define GST_CUDA_OPS_NO_STEP G_MAXUINT

/* The operands of an operator have its type, but for that of a cast. Coordinates are floats. */
typedef struct {
  gdouble number;
  GstCudaOpsStepKind kind;
  GstCudaOpsOp op;
  guint args[3]; /* earlier steps, or GST_CUDA_OPS_NO_STEP; for a load, those that at[] names */
  guint index;
  guint offset;
  /* Unless both are 0, a load is a weighted sum of samples. Across and down, each is 1 more than
   * the stage's table of taps, whose span at[] then counts to, clamped. */
  guint16 taps[2];
  guint64 word;
  /* float32, float64, or int64 for a word: a constant, a load of plain integers, a cast, or an
   * operator of kernels/words.h. */
  GstCudaOpsSampleType type;
  GstCudaOpsCoordinate at[3];

  GstCudaOpsRange range;
} GstCudaOpsStep;

#define GST_CUDA_OPS_MAX_STORE_VALUES 32

/* Cell x writes @n_values samples side by side, after those of cell x - 1. What falls outside the
 * view is left out. The row and the channel do not depend on x. The values have one type, and
 * of words it takes the low bits. */
typedef struct {
  guint view;
  GstCudaOpsCoordinate row, channel;
  guint n_values;
  guint values[GST_CUDA_OPS_MAX_STORE_VALUES];
  /* In place of that, each value that is not negative adds 1 to the uint32 so far from the row's
   * start. */
  gboolean tallies;
} GstCudaOpsStore;

/* Takes in @n_values of every cell. kernels/reductions.h gives the order. */
typedef struct {
  GstCudaOpsReductionKind kind;
  guint origin; /* a step that is the same in all cells, which is taken off each; or none */
  guint n_values;
  guint values[GST_CUDA_OPS_MAX_REDUCED_VALUES];
} GstCudaOpsReduction;

#define GST_CUDA_OPS_NO_REDUCTION G_MAXUINT

typedef enum {
  GST_CUDA_OPS_OUTCOME_QUOTIENT, /* the first reduction, plus the second if any, over @number */
  GST_CUDA_OPS_OUTCOME_DEVIATION, /* from the sum and the squares of @number values */
  GST_CUDA_OPS_OUTCOME_RANK, /* the value that has @number before it, if they are sorted */
} GstCudaOpsOutcomeKind;

/* Makes the job's statistic at @index, a float64. */
typedef struct {
  gdouble number;
  GstCudaOpsOutcomeKind kind;
  guint reductions[2];
  guint index;
} GstCudaOpsOutcome;

enum {
  GST_CUDA_OPS_CONVOLUTION_SIGNAL,
  GST_CUDA_OPS_CONVOLUTION_TAPS,
  GST_CUDA_OPS_CONVOLUTION_RESULT,
  GST_CUDA_OPS_N_CONVOLUTION_VIEWS
};

/* A FIR filter over those views, which have one float type. From -0 on, a result takes in tap j
 * times the sample j before its own, for one j after another and with one rounding each. */
typedef struct {
  guint n_taps, channels;
  guint offset; /* of the samples in the signal's columns */
  guint signal_pitch, taps_pitch; /* the bytes from one channel to the next, or 0 if there is one */
} GstCudaOpsConvolution;

typedef enum {
  GST_CUDA_OPS_RUNS_ALWAYS,
  /* Only if the frames or the parameters of such stages are not those of the job before. */
  GST_CUDA_OPS_RUNS_ON_CHANGE,
} GstCudaOpsRuns;

typedef struct _GstCudaOpsStage {
  guint64 columns;
  guint rows;
  gboolean streams; /* @columns is to be multiplied by the length of the job */
  gboolean wide; /* the working type is float64: that of carries, tallies and reductions */
  /* No cell depends on where it is, so rows that adjoin in every view can be walked as one. */
  gboolean seamless;
  GstCudaOpsRuns runs;
  /* Its kernel is to serve frames of other sizes too. So many of its constants follow from sizes.
   */
  gboolean any_size;
  guint n_sizes;
  gboolean has_guard; /* its last view has a byte for each patch of cells, and 0 skips those */
  guint cell_width, cell_height; /* in pixels; 0 if a cell is one sample of several */
  gboolean decimates; /* its job has only the samples that the output has */
  GstCudaOpsConvolution convolution; /* if that has taps, it takes the place of all steps */
  gboolean fills_readout; /* with all the statistics, once it has made its own */
  guint turns; /* unless 0, the steps run so many times before the stores, of one value each */

  GstCudaOpsStep *steps;
  GstCudaOpsStore *stores;
  GstCudaOpsView *views;
  gdouble *numbers;
  GstCudaOpsTaps *taps;
  guint n_steps, n_stores, n_views, n_numbers, n_taps;

  /* A stage has these in place of stores. */
  GstCudaOpsReduction *reductions;
  GstCudaOpsOutcome *outcomes;
  guint n_reductions, n_outcomes;
  guint lane_columns, lane_rows;
  guint totals; /* if it has sections, the buffer that takes the place of outcomes */

  /* NULL, or a stage of one cell, with a store to no memory for each result. See prologue.h. */
  struct _GstCudaOpsStage *prologue;
} GstCudaOpsStage;

void gst_cuda_ops_stage_free (GstCudaOpsStage *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstCudaOpsStage, gst_cuda_ops_stage_free)

static inline guint
gst_cuda_ops_stage_n_parameters (const GstCudaOpsStage *self)
{
  return GST_CUDA_OPS_N_JOB_PARAMETERS + (self->prologue ? self->prologue->n_stores : 0);
}

/* Whether it reduces a run of samples, as kernels/sections.h says. Its reductions then have one
 * value each, and the sums come first. */
static inline gboolean
gst_cuda_ops_stage_has_sections (const GstCudaOpsStage *self)
{
  return self->streams && self->n_reductions > 0;
}

/* How many it stores for each row of a section. */
static inline guint
gst_cuda_ops_stage_section_numbers (const GstCudaOpsStage *self)
{
  for (guint i = 0; i < self->n_reductions; i++) {
    if (self->reductions[i].origin != GST_CUDA_OPS_NO_STEP)
      return 2 * self->n_reductions;
  }
  return self->n_reductions;
}

/* What a kernel for any size is told: those constants, and if it reduces, the rows of a lane and
 * the number of each outcome. One that has sections is told of those. */
static inline guint
gst_cuda_ops_stage_n_extents (const GstCudaOpsStage *self)
{
  if (gst_cuda_ops_stage_has_sections (self))
    return sizeof (GstCudaOpsSectionArguments) / sizeof (guint64);
  return self->n_sizes + (self->any_size && self->n_reductions > 0 ? 1 + self->n_outcomes : 0);
}

/* What a kernel gets its parameters in: the widest that any has. */
GstCudaOpsSampleType gst_cuda_ops_stage_parameter_type (const GstCudaOpsStage *self);

/* How many each item has to give it: none, or all. */
guint gst_cuda_ops_stage_n_crop_numbers (const GstCudaOpsStage *self);

/* Whether a kernel can be told of its views and its parameters. */
gboolean gst_cuda_ops_stage_fits_argument (const GstCudaOpsStage *self);

/* The value of each step of a stage that has one cell and no loads; of a word, the bits. */
void gst_cuda_ops_stage_evaluate (const GstCudaOpsStage *self, const gdouble *parameters,
    const gdouble *statistics, gdouble *values);

/* Turns @self to float32, if that changes no value. */
void gst_cuda_ops_stage_narrow (GstCudaOpsStage *self);

/* Chooses the lanes of a stage that reduces, from nothing that a back end or a stride changes. */
void gst_cuda_ops_stage_choose_lanes (GstCudaOpsStage *self);

static inline guint64
gst_cuda_ops_stage_lanes_across (const GstCudaOpsStage *self)
{
  return (self->columns + self->lane_columns - 1) / self->lane_columns;
}

static inline guint
gst_cuda_ops_stage_bands (const GstCudaOpsStage *self)
{
  return (self->rows + self->lane_rows - 1) / self->lane_rows;
}

static inline guint64
gst_cuda_ops_stage_groups (const GstCudaOpsStage *self)
{
  return (gst_cuda_ops_stage_lanes_across (self) * gst_cuda_ops_stage_bands (self) +
             GST_CUDA_OPS_GROUP_LANES - 1) /
      GST_CUDA_OPS_GROUP_LANES;
}

/* One line for each view, step and store, for logs and tests. */
gchar *gst_cuda_ops_stage_describe (const GstCudaOpsStage *self);

/* Whether it is a constant that the same stage for another size has too, with another number. Its
 * @index counts those from 1. */
static inline gboolean
gst_cuda_ops_step_is_size (const GstCudaOpsStep *self)
{
  return self->kind == GST_CUDA_OPS_STEP_CONSTANT && self->index > 0;
}

/* Whether it is any other constant. */
static inline gboolean
gst_cuda_ops_step_is_literal (const GstCudaOpsStep *self)
{
  return self->kind == GST_CUDA_OPS_STEP_CONSTANT && self->index == 0;
}

/* Whether @op is a function of the maths library. The hidden ones are rough, and quick on a GPU. */
static inline gboolean
gst_cuda_ops_op_is_slow (GstCudaOpsOp op)
{
  return gst_cuda_ops_operators[op].ulp > 0 &&
      gst_cuda_ops_operators[op].form != GST_CUDA_OPS_FORM_HIDDEN;
}

static inline gboolean
gst_cuda_ops_step_is_cast (const GstCudaOpsStep *self)
{
  return self->kind == GST_CUDA_OPS_STEP_OP && self->op == GST_CUDA_OPS_OP_CAST;
}

static inline gboolean
gst_cuda_ops_step_is_word (const GstCudaOpsStep *self)
{
  return self->type == GST_CUDA_OPS_INT64;
}

static inline GstCudaOpsCoordinate
gst_cuda_ops_coordinate_fixed (gint offset)
{
  return (GstCudaOpsCoordinate){ .offset = offset };
}

static inline GstCudaOpsCoordinate
gst_cuda_ops_coordinate_of_step (guint step)
{
  return (GstCudaOpsCoordinate){ GST_CUDA_OPS_AXIS_VALUE, 1, .value = step };
}

static inline gboolean
gst_cuda_ops_coordinate_is_fixed (const GstCudaOpsCoordinate *self)
{
  return self->axis == GST_CUDA_OPS_AXIS_NONE;
}

static inline gboolean
gst_cuda_ops_coordinate_is_linear (const GstCudaOpsCoordinate *self, GstCudaOpsAxis axis)
{
  return self->axis == axis && !self->divisor && !self->modulus;
}

/* Whether it is the same for all cells of a row. */
static inline gboolean
gst_cuda_ops_coordinate_holds_in_row (const GstCudaOpsCoordinate *self)
{
  return self->axis != GST_CUDA_OPS_AXIS_X && self->axis != GST_CUDA_OPS_AXIS_INDEX &&
      self->axis != GST_CUDA_OPS_AXIS_VALUE;
}

static inline gint64
gst_cuda_ops_coordinate_at (const GstCudaOpsCoordinate *self, guint64 axis)
{
  guint64 value = self->divisor ? axis * self->scale / self->divisor : axis * self->scale;

  return (gint64) (self->modulus ? value % self->modulus : value) + self->offset;
}

static inline gboolean
gst_cuda_ops_step_resamples (const GstCudaOpsStep *self)
{
  return self->taps[0] || self->taps[1];
}

/* The table among a stage's @taps by which @load resizes along @axis, or NULL. */
static inline const GstCudaOpsTaps *
gst_cuda_ops_step_taps (const GstCudaOpsStep *load, const GstCudaOpsTaps *taps, guint axis)
{
  return load->taps[axis] ? &taps[load->taps[axis] - 1] : NULL;
}

/* Each crop then has tables of its own, and the stage's are those for the whole picture. */
static inline gboolean
gst_cuda_ops_stage_taps_follow_crops (const GstCudaOpsStage *self)
{
  return self->n_taps > 0 && self->taps[0].axis.crop_scale > 0;
}

/* Whether the cells of a row read evenly spaced columns of one row. Other loads are gathers. */
static inline gboolean
gst_cuda_ops_load_is_regular (const GstCudaOpsStep *load)
{
  return !gst_cuda_ops_step_resamples (load) &&
      gst_cuda_ops_coordinate_is_linear (&load->at[0], GST_CUDA_OPS_AXIS_X) &&
      gst_cuda_ops_coordinate_holds_in_row (&load->at[1]) &&
      gst_cuda_ops_coordinate_holds_in_row (&load->at[2]);
}

/* Whether each cell reads among its own columns, so that a pass meets every byte once. */
static inline gboolean
gst_cuda_ops_load_is_in_cell (const GstCudaOpsStep *load)
{
  return gst_cuda_ops_load_is_regular (load) && (guint) load->at[0].offset < load->at[0].scale &&
      (guint) load->at[1].offset < MAX (load->at[1].scale, 1);
}

/* For tables of steps and the like, whose keys are @size bytes of 32-bit words with no padding. */
static inline guint
gst_cuda_ops_hash_words (gconstpointer key, gsize size)
{
  guint hash = 0;

  for (gsize at = 0; at < size; at += sizeof (guint32)) {
    guint32 word;

    memcpy (&word, (const guint8 *) key + at, sizeof word);
    hash = hash * 1000003 + word;
  }
  return hash;
}

G_END_DECLS
