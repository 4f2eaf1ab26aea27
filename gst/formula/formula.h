/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A parsed formula: an immutable, shared graph of values. Names are resolved, and so a value
 * that is named stands once, however often it is used. So do equal nodes, but for counters. Calls
 * are written out, and what is not used is left out. */

#pragma once

#include "sample.h"

G_BEGIN_DECLS

#define GST_CUDA_OPS_MAX_INPUTS 32
#define GST_CUDA_OPS_MAX_FORMULA_INPUTS 8
#define GST_CUDA_OPS_N_K_PARAMETERS 8 /* k0 to k7 */
#define GST_CUDA_OPS_N_PARAMETERS 56 /* those, and then the numbers of params */
#define GST_CUDA_OPS_MAX_FORMULA_LENGTH (1 << 20) /* in bytes */
#define GST_CUDA_OPS_MAX_FORMULA_TERMS 65536 /* with calls written out; no fewer than its nodes */
#define GST_CUDA_OPS_MAX_FORMULA_NESTING 64
#define GST_CUDA_OPS_MAX_STATISTICS 16
#define GST_CUDA_OPS_MAX_TAPS 65536
#define GST_CUDA_OPS_ANY_LENGTH G_MAXUINT

/* Every message gives the place in the text, what was expected and often a hint. */
#define GST_CUDA_OPS_FORMULA_ERROR (gst_cuda_ops_formula_error_quark ())
GQuark gst_cuda_ops_formula_error_quark (void);

typedef enum {
  GST_CUDA_OPS_FORMULA_ERROR_SYNTAX,
  GST_CUDA_OPS_FORMULA_ERROR_LIMIT,
  GST_CUDA_OPS_FORMULA_ERROR_STREAM, /* well formed, but not for this stream */
  GST_CUDA_OPS_FORMULA_ERROR_FILE, /* there is no text, and so no place */
} GstCudaOpsFormulaError;

typedef enum {
  GST_CUDA_OPS_FORM_PREFIX,
  GST_CUDA_OPS_FORM_INFIX,
  GST_CUDA_OPS_FORM_CHOICE,
  GST_CUDA_OPS_FORM_CALL,
  GST_CUDA_OPS_FORM_HIDDEN,
} GstCudaOpsForm;

/* A row of the table in kernels/operators.h. */
typedef struct {
  const gchar *id;
  const gchar *spelling;
  GstCudaOpsForm form;
  guint arity;
  guint precedence;
  guint ulp;
  const gchar *description;
} GstCudaOpsOpInfo;

extern const GstCudaOpsOpInfo gst_cuda_ops_operators[GST_CUDA_OPS_N_OPS];

static inline gboolean
gst_cuda_ops_op_is_shift (GstCudaOpsOp op)
{
  return op == GST_CUDA_OPS_OP_SHIFT_LEFT || op == GST_CUDA_OPS_OP_SHIFT_RIGHT;
}

/* Whether @op takes only whole numbers. */
static inline gboolean
gst_cuda_ops_op_takes_bits (GstCudaOpsOp op)
{
  return op == GST_CUDA_OPS_OP_BIT_AND || op == GST_CUDA_OPS_OP_BIT_OR ||
      op == GST_CUDA_OPS_OP_BIT_NOT || op == GST_CUDA_OPS_OP_XOR || gst_cuda_ops_op_is_shift (op);
}

/* A sentence that names them all, with no capital and no full stop. */
gchar *gst_cuda_ops_formula_list_functions (void);

/* Memory that a formula reads. */
typedef struct {
  enum {
    GST_CUDA_OPS_OPERAND_INPUT,
    GST_CUDA_OPS_OPERAND_PREVIOUS, /* the input's own frame before this one */
    GST_CUDA_OPS_OPERAND_LAST, /* the previous result; its pad is 0 */
  } kind;
  guint pad;
  gboolean is_imaginary; /* that part of complex samples; see complex.h */
} GstCudaOpsOperand;

/* A constant, rounded once from its decimal text to each working type. */
typedef struct {
  gdouble f64;
  gfloat f32;
  gboolean is_integer; /* by its spelling, as in Python: 2 is, and 2.0 is not */
  gdouble rest; /* what an integer has beyond @f64 */
} GstCudaOpsNumber;

typedef enum {
  GST_CUDA_OPS_STATISTIC_SUM,
  GST_CUDA_OPS_STATISTIC_MEAN,
  GST_CUDA_OPS_STATISTIC_STD,
  GST_CUDA_OPS_STATISTIC_MIN,
  GST_CUDA_OPS_STATISTIC_MAX,
  GST_CUDA_OPS_STATISTIC_PERCENTILE,
  GST_CUDA_OPS_N_STATISTICS
} GstCudaOpsStatistic;

extern const gchar *const gst_cuda_ops_statistic_names[GST_CUDA_OPS_N_STATISTICS];

/* What an input's caps or file say about it. */
typedef enum {
  GST_CUDA_OPS_FACT_CURVE_SIZE,
  GST_CUDA_OPS_FACT_CURVE_MIN,
  GST_CUDA_OPS_FACT_CURVE_MAX,
  GST_CUDA_OPS_FACT_CUBE_SIZE,
  GST_CUDA_OPS_FACT_CUBE_MIN,
  GST_CUDA_OPS_FACT_CUBE_MAX,
  /* These are of HDR video. */
  GST_CUDA_OPS_FACT_PEAK,
  GST_CUDA_OPS_FACT_IS_HLG,
  GST_CUDA_OPS_FACT_TO_BT709,
  GST_CUDA_OPS_N_FACTS
} GstCudaOpsFact;

typedef struct {
  const gchar *name;
  guint rank; /* 0 for a number, 1 for a list of three, 2 for three such rows */
} GstCudaOpsFactInfo;

extern const GstCudaOpsFactInfo gst_cuda_ops_facts[GST_CUDA_OPS_N_FACTS];

typedef enum {
  GST_CUDA_OPS_COMPLEX_NUMBER, /* 2j, of the number 2 */
  GST_CUDA_OPS_COMPLEX_PAIR,
  GST_CUDA_OPS_COMPLEX_REAL,
  GST_CUDA_OPS_COMPLEX_IMAGINARY,
  GST_CUDA_OPS_COMPLEX_CONJUGATE,
  GST_CUDA_OPS_COMPLEX_ANGLE,
} GstCudaOpsComplexFunction;

typedef enum {
  GST_CUDA_OPS_NODE_NUMBER,
  GST_CUDA_OPS_NODE_PARAMETER, /* k<index>, or a number of params */
  GST_CUDA_OPS_NODE_X,
  GST_CUDA_OPS_NODE_Y,
  GST_CUDA_OPS_NODE_CHANNEL,
  GST_CUDA_OPS_NODE_FRAME,
  GST_CUDA_OPS_NODE_TIME,
  GST_CUDA_OPS_NODE_INDEX,
  GST_CUDA_OPS_NODE_WIDTH,
  GST_CUDA_OPS_NODE_HEIGHT,
  GST_CUDA_OPS_NODE_WHITE,
  GST_CUDA_OPS_NODE_BYTES, /* 1 if the output and all inputs but tables have 8 bits, or else 0 */
  GST_CUDA_OPS_NODE_ROI,
  GST_CUDA_OPS_NODE_OPERAND_WIDTH,
  GST_CUDA_OPS_NODE_OPERAND_HEIGHT,
  GST_CUDA_OPS_NODE_FACT, /* number @index of the operand's @fact */
  GST_CUDA_OPS_NODE_HERE, /* the operand under the output's pixel */
  GST_CUDA_OPS_NODE_PLACE, /* the operand at (args[0], args[1]) */
  GST_CUDA_OPS_NODE_TABLE, /* entry args[0] of the operand */
  GST_CUDA_OPS_NODE_PICK, /* channel @index of args[0], which @letter may name */
  GST_CUDA_OPS_NODE_LIST,
  GST_CUDA_OPS_NODE_OP,
  GST_CUDA_OPS_NODE_COMPLEX, /* the GstCudaOpsComplexFunction @index; no plan sees one */
  GST_CUDA_OPS_NODE_STATISTIC, /* of args[0] over the frame; @number is that of a percentile */
  GST_CUDA_OPS_NODE_AT, /* args[0], a table or else a frame, at (args[1], args[2]) */
  GST_CUDA_OPS_NODE_UNRESIZED, /* args[0], worked out on the grid of sink_0 and then resized */
  GST_CUDA_OPS_NODE_DEMOSAIC, /* R, G and B from the mosaic args[0]; always within UNRESIZED */
  GST_CUDA_OPS_NODE_COUNTER, /* each whole number from args[0] to args[1], for one window */
  /* @window of args[0] over the counters args[1] and on, of which the last runs fastest. They
   * come before every node that depends on them, and only this node's arguments do. */
  GST_CUDA_OPS_NODE_WINDOW,
  GST_CUDA_OPS_NODE_CHANNEL_SUM, /* of the channels of args[0] in order, without optional alpha */
  GST_CUDA_OPS_NODE_ARGMAX, /* the first of those channels that is the largest */
  GST_CUDA_OPS_NODE_PAST, /* args[0], args[1] frames or samples earlier */
  GST_CUDA_OPS_NODE_CONVOLUTION, /* args[0] through the taps in the table args[1] */
  GST_CUDA_OPS_NODE_KEPT, /* args[0], which reads its own past; @index is the quark of its name */
  GST_CUDA_OPS_NODE_OWN_PAST, /* of the node @kept, which has the same @index, args[0] jobs ago */
  GST_CUDA_OPS_NODE_ENTRY, /* counts a table's columns, or with @index 1 its rows, to args[0] */
  GST_CUDA_OPS_NODE_TABULATED, /* args[0] over the entries args[1], and args[2] if it has rows */
  GST_CUDA_OPS_NODE_TALLY, /* how often (args[0], args[1]) is each entry of args[2] by args[3] */
} GstCudaOpsNodeKind;

typedef enum {
  GST_CUDA_OPS_WINDOW_SUM,
  GST_CUDA_OPS_WINDOW_MEAN,
  GST_CUDA_OPS_WINDOW_MIN,
  GST_CUDA_OPS_WINDOW_MAX,
  GST_CUDA_OPS_WINDOW_MEDIAN,
  GST_CUDA_OPS_WINDOW_FMA, /* a sum of products, each of which is added with one rounding */
} GstCudaOpsWindowKind;

typedef struct {
  GstCudaOpsNodeKind kind;
  guint column; /* a position, for gst_cuda_ops_formula_fail(); 1 is the start of the text */
  guint *args; /* earlier nodes */
  guint n_args;

  /* As the kind needs. */
  GstCudaOpsOp op;
  GstCudaOpsOperand operand;
  GstCudaOpsNumber number;
  GstCudaOpsStatistic statistic;
  GstCudaOpsWindowKind window;
  GstCudaOpsFact fact;
  guint index;
  gchar letter;
  gboolean is_passed; /* an operand that has been through a function, and so has no own pixels */
  gboolean is_picture; /* an own past differs from pixel to pixel */
  guint kept;

  /* These follow from the arguments. */
  gboolean by_pixel; /* it may differ from one pixel to the next */
  gboolean by_entry; /* it is a table that the formula makes */
  gboolean probes; /* it reads an operand, other than within a statistic */
  gboolean is_scalar; /* it has one channel, whatever the inputs */
  gboolean is_fixed; /* it may be a bound of a window */
} GstCudaOpsNode;

typedef struct _GstCudaOpsSites GstCudaOpsSites;
typedef struct _GstCudaOpsParams GstCudaOpsParams;

/* A value that a report posts. */
typedef struct {
  gchar *name;
  guint node;
} GstCudaOpsName;

typedef struct _GstCudaOpsFormula {
  GstCudaOpsNode *nodes;
  guint n_nodes;
  guint result; /* not of a report */
  GstCudaOpsName *names; /* NULL unless it is a report */
  guint n_names;
  GstCudaOpsSites *sites; /* what its positions stand for */

  /* These have a bit for each pad. */
  guint32 pads; /* that it names, and always sink_0 */
  guint32 previous_pads; /* in prev() */
  guint32 table_pads; /* that it reads as tables, and in no other way */
  guint32 aligned_pads; /* that it reads under the output's pixel, and always sink_0 */
  guint32 alpha_pads; /* whose fourth channel it may pick */

  guint64 sizing_parameters; /* a bit for each that a bound of a window depends on */

  gboolean uses_time; /* t or i */
  gboolean uses_bits;
  gboolean uses_last;
  gboolean uses_demosaic;
  gboolean uses_roi;
  gboolean uses_complex; /* by its own words */
  gboolean uses_history; /* prev(), fir() or last */
  /* 0 unless a list, ch or a pick speaks of an array's last axis. Then it is the length that a
   * vector must have to be meant, or GST_CUDA_OPS_ANY_LENGTH. */
  guint last_axis;

  /* Made by gst_cuda_ops_formula_new_fold(): @fold_op over all the pads in order. */
  gboolean is_fold;
  GstCudaOpsOp fold_op;

  /* Made by gst_cuda_ops_formula_split_complex() from @whole, which owns the sites. */
  struct _GstCudaOpsFormula *whole;
  gboolean is_complex; /* and then @result is the real part */
  guint imaginary;

  gint ref_count;
} GstCudaOpsFormula;

static inline gboolean
gst_cuda_ops_node_reads (const GstCudaOpsNode *node)
{
  return node->kind == GST_CUDA_OPS_NODE_HERE || node->kind == GST_CUDA_OPS_NODE_PLACE ||
      node->kind == GST_CUDA_OPS_NODE_TABLE;
}

/* From this one on, its arguments are bounds, sizes or ages, which a plan must know. */
static inline guint
gst_cuda_ops_node_first_size (const GstCudaOpsNode *node)
{
  switch (node->kind) {
    case GST_CUDA_OPS_NODE_COUNTER:
    case GST_CUDA_OPS_NODE_OWN_PAST:
    case GST_CUDA_OPS_NODE_ENTRY:
      return 0;
    case GST_CUDA_OPS_NODE_PAST:
      return 1;
    case GST_CUDA_OPS_NODE_TALLY:
      return 2;
    default:
      return node->n_args;
  }
}

/* The name of a node that is a plain word, such as "ch" or "width", or else NULL. */
const gchar *gst_cuda_ops_node_kind_name (GstCudaOpsNodeKind kind);

typedef struct {
  const gchar *text; /* NULL is refused like an empty one */
  const gchar *file; /* that it came from, for errors; or NULL */
  const GstCudaOpsParams *params; /* whose names it may use; or NULL */
  gboolean is_report; /* it has no result, and names what is the same over the frame */
} GstCudaOpsSource;

GstCudaOpsFormula *gst_cuda_ops_source_parse (const GstCudaOpsSource *self, GError **error);

/* @op folded left to right over the pads whose bits are set in @pads, which include sink_0. */
GstCudaOpsFormula *gst_cuda_ops_formula_new_fold (GstCudaOpsOp op, guint32 pads);

/* Whether all that matters of the input @pad is where it is 0, as of b in `b ? a : 0`. */
gboolean gst_cuda_ops_formula_only_tests (const GstCudaOpsFormula *self, guint pad);

/* Whether the input @pad gives nothing but the taps of filters. */
gboolean gst_cuda_ops_formula_only_filters (const GstCudaOpsFormula *self, guint pad);

GstCudaOpsFormula *gst_cuda_ops_formula_ref (GstCudaOpsFormula *formula);
void gst_cuda_ops_formula_unref (GstCudaOpsFormula *formula);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstCudaOpsFormula, gst_cuda_ops_formula_unref)

/* Sets an error of @code about a node's @position, and returns FALSE. Its message is not for users
 * until it has been through gst_cuda_ops_formula_locate(). */
gboolean gst_cuda_ops_formula_fail (GError **error, GstCudaOpsFormulaError code, guint position,
    const gchar *format, ...) G_GNUC_PRINTF (4, 5);

/* Whether the library's text has @node, and not the author's. */
gboolean gst_cuda_ops_formula_is_library_node (
    const GstCudaOpsFormula *self, const GstCudaOpsNode *node);

/* Makes such an error tell where in the text of @self it lies. Others stay as they are. */
void gst_cuda_ops_formula_locate (const GstCudaOpsFormula *self, GError **error);

G_END_DECLS
