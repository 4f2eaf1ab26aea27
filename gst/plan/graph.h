/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The typed graph: what formulas mean for their inputs, before there are any steps. A value has a
 * number for each place and channel, and knows what those stand for. Conversions and resampling are
 * values like any other. Equal values stand once, and only those that a result needs are lowered.
 */

#pragma once

#include "colour.h"

G_BEGIN_DECLS

typedef enum {
  GST_CUDA_OPS_VALUE_NUMBER, /* unless @index is 0, it follows from a size, with that origin */
  GST_CUDA_OPS_VALUE_PARAMETER, /* the job's at @index */
  GST_CUDA_OPS_VALUE_CROP, /* the number at @index of the item's region */
  GST_CUDA_OPS_VALUE_X,
  GST_CUDA_OPS_VALUE_Y,
  GST_CUDA_OPS_VALUE_CHANNEL,
  GST_CUDA_OPS_VALUE_READ, /* the samples of the buffer at @index */
  GST_CUDA_OPS_VALUE_PLACE, /* args[0] at (args[1], args[2]), interpolated; @index has its edges */
  GST_CUDA_OPS_VALUE_RESAMPLED, /* args[0], from memory, along its @axes; @index has its ending */
  GST_CUDA_OPS_VALUE_SITE, /* args[y % 2 * 2 + x % 2]; args[4] and args[5] are that x and y */
  GST_CUDA_OPS_VALUE_PICK, /* channel @index of args[0] */
  GST_CUDA_OPS_VALUE_LIST, /* channel j of args[j] */
  GST_CUDA_OPS_VALUE_OP, /* the operator @index */
  GST_CUDA_OPS_VALUE_CONVERT, /* args[0], which is in @from */
  GST_CUDA_OPS_VALUE_ROUND, /* args[0], to the float type @index */
  GST_CUDA_OPS_VALUE_CHROMA_MEAN, /* of args[0], over the pixels that share the output's chroma */
  GST_CUDA_OPS_VALUE_CHROMA_SITE, /* args[0] where the output's chroma lies among those pixels */
  GST_CUDA_OPS_VALUE_STATISTIC, /* @index of args[0]; @number is that of a percentile */
  GST_CUDA_OPS_VALUE_PRECISE, /* args[0], worked out once for the frame, in float64 */
  GST_CUDA_OPS_VALUE_WIDE, /* args[0], worked out as if the working type were float64 */
  GST_CUDA_OPS_VALUE_SEQUENCE, /* the number args[j] in turn j of a loop */
  GST_CUDA_OPS_VALUE_CARRY, /* what the loop's last turn gave, or else @number; of @kept_channels */
  GST_CUDA_OPS_VALUE_SPREAD, /* args[0], on the grid of all its arguments */
  GST_CUDA_OPS_VALUE_DELAY, /* the line args[0], args[1] samples earlier */

  /* These lie in memory, which an earlier stage has filled. */
  GST_CUDA_OPS_VALUE_STORED, /* args[0]; if @index is 1, as a store of uint8 leaves it */
  GST_CUDA_OPS_VALUE_LOOP, /* args[0], which takes a term into a carry, after so many @turns */
  GST_CUDA_OPS_VALUE_TALLY, /* how many places have each entry's number as args[0] */
  GST_CUDA_OPS_VALUE_LINE, /* the samples of args[0] with their past, which starts as zeros */
  GST_CUDA_OPS_VALUE_CONVOLUTION, /* the line args[0] through the taps in the stored table args[1]
                                   */
  GST_CUDA_OPS_VALUE_KEPT, /* args[0], in a state, whose name is @index if it reads its own past */
  GST_CUDA_OPS_VALUE_PAST, /* the kept args[0], @age jobs earlier */
  GST_CUDA_OPS_VALUE_OWN_PAST, /* likewise that named @index, which has @kept_channels */
} GstCudaOpsValueKind;

typedef enum {
  GST_CUDA_OPS_EDGES_CLAMPED,
  GST_CUDA_OPS_EDGES_MIRRORED, /* about the last pixel, and only for whole places */
} GstCudaOpsEdges;

/* What becomes of the weighted sums of one pass of a resize. */
typedef enum {
  GST_CUDA_OPS_ENDING_CLIPPED, /* to the range of its samples */
  GST_CUDA_OPS_ENDING_ROUNDED, /* that too, and then half up */
  GST_CUDA_OPS_ENDING_OPEN, /* they overshoot that range, which holds again after the next pass */
} GstCudaOpsPassEnding;

#define GST_CUDA_OPS_N_SITES 4

typedef enum {
  /* What it varies with. */
  GST_CUDA_OPS_BY_X = 1 << 0,
  GST_CUDA_OPS_BY_Y = 1 << 1,
  GST_CUDA_OPS_BY_CHANNEL = 1 << 2,
  GST_CUDA_OPS_BY_FRAME = 1 << 3, /* it is new in each job, even if the other pads hold stills */
  GST_CUDA_OPS_BY_PIXEL = GST_CUDA_OPS_BY_X | GST_CUDA_OPS_BY_Y,

  GST_CUDA_OPS_LOADS = 1 << 4, /* it reads a buffer, other than within a statistic */
  /* It uses its x, or its y, for more than to load there. */
  GST_CUDA_OPS_LOCATES_X = 1 << 5,
  GST_CUDA_OPS_LOCATES_Y = 1 << 6,
  GST_CUDA_OPS_LOCATES = GST_CUDA_OPS_LOCATES_X | GST_CUDA_OPS_LOCATES_Y,
  GST_CUDA_OPS_JUMPS = 1 << 7, /* it may not change smoothly from pixel to pixel */
  GST_CUDA_OPS_ROUNDS = 1 << 8, /* it may depend on the working type */
  GST_CUDA_OPS_COMPUTES = 1 << 9, /* it is more than a choice among samples, truths and numbers */
  GST_CUDA_OPS_FILTERS = 1 << 10, /* it has a window, or reads its own value at other places */
  GST_CUDA_OPS_BY_TURN = 1 << 11,
  GST_CUDA_OPS_RELOADS = 1 << 12, /* it needs a value that lies in memory */
} GstCudaOpsTraits;

typedef enum {
  GST_CUDA_OPS_IN_WORKING_TYPE,
  GST_CUDA_OPS_IN_FLOAT32,
  GST_CUDA_OPS_IN_FLOAT64,
  GST_CUDA_OPS_IN_WORDS,
} GstCudaOpsArithmetic;

/* The places that a value has. All zeros is any. */
typedef struct {
  guint64 width;
  guint height;
  gboolean chroma_columns, chroma_rows; /* those of subsampled chroma are counted, not pixels */
  gboolean is_table; /* beside another such, each side is the longer of the two */
} GstCudaOpsValueGrid;

typedef struct _GstCudaOpsValue GstCudaOpsValue;

struct _GstCudaOpsValue {
  GstCudaOpsValueKind kind;
  guint n_args;
  const GstCudaOpsValue *const *args;

  /* As the kind needs. */
  GstCudaOpsNumber number;
  guint index;
  guint age, kept_channels, turns;
  guint tile_width, tile_height; /* of the stage that stores it; 0 for a plain cell */
  guint after; /* that stage comes after those of this depth, whatever it reads */
  guint n_terms; /* of a window so far, if an operator takes in the last of those as args[1] */
  GstCudaOpsColour from;
  const GstCudaOpsResizeAxis *axes[2]; /* across and down, or NULL; the graph copies them */
  gboolean is_imaginary; /* a read takes that part of complex samples */
  guint pooled; /* a statistic takes in so many channels together; 0 if it has one for each */
  guint32 broadcast_axes; /* those that the arrays in a statistic lack */
  gboolean by_colour; /* a statistic counts each channel only where the frame has a sample of it */

  /* Given for what reads, locates or converts. All else takes them from its arguments. */
  GstCudaOpsColour colour;
  GstCudaOpsValueGrid grid;

  GstCudaOpsArithmetic wanted; /* a float type, unless that is left to the graph */
  gboolean fuses; /* a product is not rounded before it is added to a window's sum */
  gboolean filters; /* a place is one that the formula asks of a value of its own */
  guint column; /* where it was first written, for errors */
  guint64 key; /* of what is kept: the same in every plan that can go on with its state */

  /* The graph fills these in. */
  guint id; /* above those of its arguments */
  guint channels;
  GstCudaOpsTraits traits;
  guint passes; /* over the frame, that come before it is known */
  guint depth; /* the temporaries and precise values since the last of those */
  gboolean is_exact; /* the graph was, when it was added */
  gboolean is_integer; /* it is that, and an integer by type; see exactness.h */
  gboolean signs_zero; /* it is an integer whose 0 may be -0 in floats */
  GstCudaOpsArithmetic arithmetic;
  gboolean in_levels; /* it is whole, or would be but for conversions and resampling */
  GstCudaOpsRange range; /* if samples keep to their depth, and but for rounding and NaN */

  /* If it follows from numbers and the properties' parameters alone. */
  gboolean is_known_now;
  gdouble number_now; /* in float64 */
  guint64 parameters; /* a bit for each that it depends on */
};

typedef struct _GstCudaOpsGraph GstCudaOpsGraph;

/* It adds to @buffers. That and the parameters @k, which may be NULL, must outlive it. */
GstCudaOpsGraph *gst_cuda_ops_graph_new (GstCudaOpsBuffers *buffers, const gdouble *k);
void gst_cuda_ops_graph_free (GstCudaOpsGraph *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstCudaOpsGraph, gst_cuda_ops_graph_free)

/* Whether the values that follow keep their integers exact. */
void gst_cuda_ops_graph_set_exact (GstCudaOpsGraph *self, gboolean exact);

GstCudaOpsBuffers *gst_cuda_ops_graph_buffers (const GstCudaOpsGraph *self);
guint gst_cuda_ops_graph_size (const GstCudaOpsGraph *self);
const GstCudaOpsValue *gst_cuda_ops_graph_value (const GstCudaOpsGraph *self, guint id);

/* These return a value that lasts as long as the graph. Arguments are copied. */
const GstCudaOpsValue *gst_cuda_ops_graph_add (GstCudaOpsGraph *self, GstCudaOpsValue value);
const GstCudaOpsValue *gst_cuda_ops_graph_number (GstCudaOpsGraph *self, gdouble number);
const GstCudaOpsValue *gst_cuda_ops_graph_extent (
    GstCudaOpsGraph *self, guint origin, gdouble number);
const GstCudaOpsValue *gst_cuda_ops_graph_op (
    GstCudaOpsGraph *self, GstCudaOpsOp op, const GstCudaOpsValue *const *args);
const GstCudaOpsValue *gst_cuda_ops_graph_unary (
    GstCudaOpsGraph *self, GstCudaOpsValueKind kind, guint index, const GstCudaOpsValue *arg);

const GstCudaOpsValue *gst_cuda_ops_graph_pick (
    GstCudaOpsGraph *self, const GstCudaOpsValue *value, guint channel);

/* The samples of @buffer, which it puts into the table. @colour is what they stand for. */
const GstCudaOpsValue *gst_cuda_ops_graph_read (GstCudaOpsGraph *self,
    const GstCudaOpsBuffer *buffer, GstCudaOpsColour colour, gboolean is_imaginary);

/* The x or the y of the pixels of @layout. */
const GstCudaOpsValue *gst_cuda_ops_graph_axis (
    GstCudaOpsGraph *self, GstCudaOpsValueKind kind, const GstCudaOpsLayout *layout);

/* @value itself if the colours are the same. */
const GstCudaOpsValue *gst_cuda_ops_graph_convert (GstCudaOpsGraph *self,
    const GstCudaOpsValue *value, GstCudaOpsColour from, GstCudaOpsColour to);

/* The list of the first colour and the alpha of @luma, and the other colours of @chroma. */
const GstCudaOpsValue *gst_cuda_ops_graph_merge (
    GstCudaOpsGraph *self, const GstCudaOpsValue *luma, const GstCudaOpsValue *chroma);

/* @value with the arguments that @anew has for its own, by id. */
const GstCudaOpsValue *gst_cuda_ops_graph_rebuild (
    GstCudaOpsGraph *self, const GstCudaOpsValue *value, const GstCudaOpsValue *const *anew);

/* Whether they are the same but for their arguments. */
gboolean gst_cuda_ops_values_match (const GstCudaOpsValue *a, const GstCudaOpsValue *b);

/* The values that @roots need, each after its arguments. */
GPtrArray *gst_cuda_ops_graph_needed (const GstCudaOpsGraph *self, const GPtrArray *roots);

/* One line for each of those, for logs and tests. */
gchar *gst_cuda_ops_graph_describe (const GstCudaOpsGraph *self, const GPtrArray *roots);

static inline gboolean
gst_cuda_ops_value_is_op (const GstCudaOpsValue *self, GstCudaOpsOp op)
{
  return self->kind == GST_CUDA_OPS_VALUE_OP && self->index == op;
}

static inline gboolean
gst_cuda_ops_value_is_constant (const GstCudaOpsValue *self)
{
  return self->is_known_now && !self->parameters;
}

static inline gboolean
gst_cuda_ops_value_moves (const GstCudaOpsValue *self)
{
  return (self->traits & GST_CUDA_OPS_BY_FRAME) != 0;
}

/* Whether its arguments are worked out in another stage than it is used in. */
static inline gboolean
gst_cuda_ops_value_starts_stage (const GstCudaOpsValue *self)
{
  return self->kind >= GST_CUDA_OPS_VALUE_STORED || self->kind == GST_CUDA_OPS_VALUE_STATISTIC ||
      self->kind == GST_CUDA_OPS_VALUE_PRECISE;
}

/* Whether it differs from pixel to pixel, and is not just there to be loaded. */
static inline gboolean
gst_cuda_ops_value_is_computed (const GstCudaOpsValue *self)
{
  return self->traits & GST_CUDA_OPS_BY_PIXEL && self->kind != GST_CUDA_OPS_VALUE_READ &&
      self->kind < GST_CUDA_OPS_VALUE_STORED;
}

static inline guint64
gst_cuda_ops_hash_in (guint64 hash, guint64 word)
{
  hash = (hash ^ word) * G_GUINT64_CONSTANT (0x9e3779b97f4a7c15);
  return hash ^ hash >> 29;
}

/* Shorthands where the graph is named so. */
#define VALUE(op, ...) \
  gst_cuda_ops_graph_op (graph, GST_CUDA_OPS_OP_##op, (const GstCudaOpsValue *[3]){ __VA_ARGS__ })
#define EXTENT(axis, number) \
  gst_cuda_ops_graph_extent (graph, GST_CUDA_OPS_SIZE_ORIGIN (axis), number)
#define CONSTANT(number) gst_cuda_ops_graph_number (graph, number)

G_END_DECLS
