/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A parsed formula: an immutable, shared tree that every back end evaluates. */

#pragma once

#include "sample.h"

G_BEGIN_DECLS

#define GST_CUDA_OPS_MAX_INPUTS 32
#define GST_CUDA_OPS_MAX_FORMULA_INPUTS 8
#define GST_CUDA_OPS_N_PARAMETERS 8
#define GST_CUDA_OPS_MAX_FORMULA_LENGTH 4096
#define GST_CUDA_OPS_MAX_FORMULA_NESTING 64

/* Every message gives the column, counted from 1, what was expected and often a hint. */
#define GST_CUDA_OPS_FORMULA_ERROR (gst_cuda_ops_formula_error_quark ())
GQuark gst_cuda_ops_formula_error_quark (void);

typedef enum {
  GST_CUDA_OPS_FORMULA_ERROR_SYNTAX,
  GST_CUDA_OPS_FORMULA_ERROR_LIMIT,
  GST_CUDA_OPS_FORMULA_ERROR_STREAM, /* well formed, but not for this stream */
} GstCudaOpsFormulaError;

typedef enum {
  GST_CUDA_OPS_FORM_PREFIX,
  GST_CUDA_OPS_FORM_INFIX,
  GST_CUDA_OPS_FORM_CHOICE,
  GST_CUDA_OPS_FORM_CALL,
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

/* Memory that a formula reads. */
typedef struct {
  enum {
    GST_CUDA_OPS_OPERAND_INPUT,
    GST_CUDA_OPS_OPERAND_PREVIOUS, /* prev() of the input */
    GST_CUDA_OPS_OPERAND_LAST, /* the previous result, which the new one overwrites */
  } kind;
  guint pad;
} GstCudaOpsOperand;

/* A constant, rounded once from its decimal text to each working type. */
typedef struct {
  gdouble f64;
  gfloat f32;
} GstCudaOpsNumber;

typedef enum {
  GST_CUDA_OPS_NODE_OPERAND, /* operands[index] */
  GST_CUDA_OPS_NODE_NUMBER, /* numbers[index] */
  GST_CUDA_OPS_NODE_LIST, /* numbers[index + ch] where ch < length, else 0 */
  GST_CUDA_OPS_NODE_PARAMETER, /* k<index> */
  GST_CUDA_OPS_NODE_X,
  GST_CUDA_OPS_NODE_Y,
  GST_CUDA_OPS_NODE_CHANNEL,
  GST_CUDA_OPS_NODE_FRAME,
  GST_CUDA_OPS_NODE_OP, /* op applied to nodes[args[0 .. arity - 1]] */
} GstCudaOpsNodeKind;

typedef struct {
  GstCudaOpsNodeKind kind;
  GstCudaOpsOp op;
  guint args[3];
  guint index;
  guint length;
  guint column;
} GstCudaOpsNode;

typedef struct {
  /* Arguments come before the node that uses them, and the last node is the result. A node may be
   * used more than once: each operand has only one, and so has the base of a square. */
  GstCudaOpsNode *nodes;
  guint n_nodes;
  GstCudaOpsNumber *numbers;

  /* Each stands once. The first is always sink_0, read or not, because alpha is copied from it. */
  GstCudaOpsOperand operands[GST_CUDA_OPS_MAX_INPUTS];
  guint n_operands;
  gboolean reads_main; /* some node reads operands[0] */
  gint last_operand; /* where `last` stands among the operands, or -1 */

  guint32 pads; /* a bit for each pad that it names, in prev() too, and always for sink_0 */
  guint32 previous_pads; /* those in prev() */
  guint32 table_pads; /* those that it reads as tables, and in no other way */
  guint32 aligned_pads; /* those that it reads under the output's pixel, and always sink_0 */
  gboolean uses_time; /* t or i */
  gboolean uses_position; /* x or y */
  gboolean uses_channel; /* ch or a list */
  gboolean uses_history; /* prev() or last */

  /* Made by gst_cuda_ops_formula_new_fold(): @fold_op over all the operands in order. */
  gboolean is_fold;
  GstCudaOpsOp fold_op;

  gint ref_count;
} GstCudaOpsFormula;

/* NULL is refused like an empty @text. */
GstCudaOpsFormula *gst_cuda_ops_formula_parse (const gchar *text, GError **error);

/* @op folded left to right over the pads whose bits are set in @pads, which include sink_0. */
GstCudaOpsFormula *gst_cuda_ops_formula_new_fold (GstCudaOpsOp op, guint32 pads);

GstCudaOpsFormula *gst_cuda_ops_formula_ref (GstCudaOpsFormula *formula);
void gst_cuda_ops_formula_unref (GstCudaOpsFormula *formula);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstCudaOpsFormula, gst_cuda_ops_formula_unref)

/* Whether @formula suits a stream: x, y, n and history need frames, and every list must have
 * from @min_channels to @max_channels values (these differ where alpha is left alone). */
gboolean gst_cuda_ops_formula_check (const GstCudaOpsFormula *formula, gboolean has_frames,
    guint min_channels, guint max_channels, GError **error);

G_END_DECLS
