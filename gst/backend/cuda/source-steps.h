/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Prints single steps of a stage, and the expressions that they are made of. */

#pragma once

#include "fusion.h"

G_BEGIN_DECLS

typedef struct {
  GString *text;
  const GstCudaOpsVectorisation *vectorisation;
  const GstCudaOpsStage *stage;
  gboolean aligned;
  const GstCudaOpsFusion *fusion; /* that the stage is part of, or NULL */
  gboolean has_reads; /* those of the vectorisation have been printed */
  guint n_stored; /* so have so many stores */
} GstCudaOpsPrinter;

/* Whether the step at @index is worked out in the function that is being printed, which then has
 * its arguments too. */
static inline gboolean
gst_cuda_ops_is_at_hand (const GstCudaOpsPrinter *self, guint index)
{
  return self->has_reads && self->vectorisation->luts->fates[index].computed;
}

/* The sample type of @view in kernels/samples.cuh. */
static inline const gchar *
gst_cuda_ops_type_name (const GstCudaOpsView *view)
{
  return gst_cuda_ops_samples[view->encoding.type].name;
}

/* The C++ type of a step of @type, and that of the step at @index. */
static inline const gchar *
gst_cuda_ops_number_type_name (GstCudaOpsSampleType type)
{
  return type == GST_CUDA_OPS_FLOAT32 ? "float" : type == GST_CUDA_OPS_FLOAT64 ? "double" : "i64";
}

static inline const gchar *
gst_cuda_ops_step_type_name (const GstCudaOpsPrinter *self, guint index)
{
  return gst_cuda_ops_number_type_name (self->stage->steps[index].type);
}

static inline gboolean
gst_cuda_ops_is_panel (const GstCudaOpsPrinter *self, const GstCudaOpsView *view)
{
  return self->fusion && view->buffer == gst_cuda_ops_fusion_buffer (self->fusion);
}

/* A variable for each view of the stage. */
void gst_cuda_ops_print_views (GstCudaOpsPrinter *self);

/* In the float @type: as an integer of its bits, and as a number. */
void gst_cuda_ops_print_bits (GstCudaOpsPrinter *self, gdouble number, GstCudaOpsSampleType type);
void gst_cuda_ops_print_number (GstCudaOpsPrinter *self, gdouble number, GstCudaOpsSampleType type);

/* What comes before the value of the step at @index. */
void gst_cuda_ops_print_variable (GstCudaOpsPrinter *self, guint index, guint cell);

/* Those bits. */
guint64 gst_cuda_ops_number_bits (gdouble number, GstCudaOpsSampleType type);

/* What unpack() and pack() need. */
void gst_cuda_ops_print_encoding (GstCudaOpsPrinter *self, const GstCudaOpsView *view);

/* The function that gives the value of @load from its bytes. */
void gst_cuda_ops_print_decoder (GstCudaOpsPrinter *self, const GstCudaOpsStep *load);

void gst_cuda_ops_print_coordinate (
    GstCudaOpsPrinter *self, const GstCudaOpsCoordinate *at, guint cell);
void gst_cuda_ops_print_row (GstCudaOpsPrinter *self, guint view, const GstCudaOpsCoordinate *row,
    const GstCudaOpsCoordinate *channel, guint cell);

/* The bytes that have the sample of @load, then @between, then its place in them. */
void gst_cuda_ops_print_bytes (
    GstCudaOpsPrinter *self, const GstCudaOpsStep *load, guint cell, const gchar *between);

/* The statement that computes the step at @index. */
void gst_cuda_ops_print_step (GstCudaOpsPrinter *self, guint index, guint cell);

/* Whether the value of @step rounds to a sample of @encoding with no need to saturate. */
gboolean gst_cuda_ops_step_fits (const GstCudaOpsStep *step, const GstCudaOpsEncoding *encoding);

/* The bits of a sample of @view with the value of the step at @index. */
void gst_cuda_ops_print_sample (
    GstCudaOpsPrinter *self, const GstCudaOpsView *view, guint index, guint cell);

G_END_DECLS
