/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "source-chunks.h"

#include "pairs.h"
#include "source-luts.h"
#include "source-pairs.h"

#define PRINT(...) g_string_append_printf (self->text, __VA_ARGS__)

#define WORD_BYTES 4

/* Where a sample comes from. The bytes of a word that share one of the first three are joined. */
typedef enum {
  ORIGIN_FLOAT32,
  ORIGIN_LOW_HALF,
  ORIGIN_HIGH_HALF,
  ORIGIN_TABLE,
  ORIGIN_LOAD,
  ORIGIN_OTHER,
} Origin;

typedef struct {
  guint step, cell;
  Origin origin;
} Sample;

static gboolean
has_bytes (const GstCudaOpsView *view)
{
  return view->encoding.type == GST_CUDA_OPS_UINT8 &&
      gst_cuda_ops_encoding_highest (&view->encoding) == G_MAXUINT8;
}

static Origin
find_origin (const GstCudaOpsPrinter *self, const GstCudaOpsView *view, guint index, guint cell)
{
  const GstCudaOpsVectorisation *vectorisation = self->vectorisation;
  const GstCudaOpsLut *lut = vectorisation->luts->fates[index].lut;
  const GstCudaOpsStep *step = &self->stage->steps[index];

  if (lut && lut->samples)
    return ORIGIN_TABLE;
  if (gst_cuda_ops_stores_pair (vectorisation, view, index))
    return cell < vectorisation->cells / 2 ? ORIGIN_LOW_HALF : ORIGIN_HIGH_HALF;
  if (has_bytes (view) && self->has_reads && self->stage->turns == 0 &&
      step->kind == GST_CUDA_OPS_STEP_LOAD && !gst_cuda_ops_step_resamples (step) &&
      self->stage->views[step->index].encoding.type == GST_CUDA_OPS_UINT8)
    return ORIGIN_LOAD;
  return step->type == GST_CUDA_OPS_FLOAT32 && !gst_cuda_ops_step_is_literal (step) ? ORIGIN_FLOAT32
                                                                                    : ORIGIN_OTHER;
}

/* The @nth of all that a thread has for @store. */
static Sample
sample_at (const GstCudaOpsPrinter *self, const GstCudaOpsStore *store, guint nth)
{
  const guint step = store->values[nth % store->n_values], cell = nth / store->n_values;

  return (Sample){ step, cell, find_origin (self, &self->stage->views[store->view], step, cell) };
}

/* A byte saturates anyway, so it can do without a step that limits it just so. */
static guint
skip_limit (const GstCudaOpsPrinter *self, guint index)
{
  const GstCudaOpsStep *steps = self->stage->steps, *step = &steps[index];

  return self->has_reads && self->stage->turns == 0 && step->op == GST_CUDA_OPS_OP_LIMIT &&
          self->vectorisation->luts->fates[index].computed &&
          gst_cuda_ops_step_is_literal (&steps[step->args[1]]) &&
          steps[step->args[1]].number == G_MAXUINT8
      ? step->args[0]
      : index;
}

/* The word of the bytes from @first on, with those of @origin, which the second has. That stands in
 * for the others, since a constant would cost more. */
static void
print_word (GstCudaOpsPrinter *self, const GstCudaOpsStore *store, guint first, Origin origin)
{
  Sample samples[WORD_BYTES];
  gboolean fit = TRUE;

  for (guint i = 0; i < WORD_BYTES; i++) {
    samples[i] = sample_at (self, store, first + i);
    if (samples[i].origin != origin)
      samples[i] = sample_at (self, store, first + 1);
    if (origin == ORIGIN_FLOAT32) {
      samples[i].step = skip_limit (self, samples[i].step);
      fit &= gst_cuda_ops_step_fits (
          &self->stage->steps[samples[i].step], &self->stage->views[store->view].encoding);
    }
  }
  if (origin == ORIGIN_FLOAT32)
    PRINT ("join_rounded<%d>", fit);
  else
    PRINT ("join_halves<%d>", origin == ORIGIN_HIGH_HALF);
  for (guint i = 0; i < WORD_BYTES; i++) {
    PRINT (i ? ", " : " (");
    if (origin == ORIGIN_FLOAT32)
      PRINT ("s%u_%u", samples[i].step, samples[i].cell);
    else
      PRINT ("p%u_%u", samples[i].step, samples[i].cell % (self->vectorisation->cells / 2));
  }
  PRINT (");\n");
}

static void
print_bits (GstCudaOpsPrinter *self, const GstCudaOpsView *view, Sample sample)
{
  if (sample.origin == ORIGIN_TABLE) {
    gst_cuda_ops_print_entry (self, sample.step, sample.cell);
  } else if (sample.origin == ORIGIN_LOW_HALF || sample.origin == ORIGIN_HIGH_HALF) {
    gst_cuda_ops_print_half (self, sample.step, sample.cell);
  } else if (sample.origin == ORIGIN_LOAD) {
    gst_cuda_ops_print_bytes (self, &self->stage->steps[sample.step], sample.cell, ".sample<1> (");
    PRINT (")");
  } else {
    gst_cuda_ops_print_sample (self, view, sample.step, sample.cell);
  }
}

void
gst_cuda_ops_print_chunks (GstCudaOpsPrinter *self, guint index, guint chunk)
{
  const GstCudaOpsStore *store = &self->stage->stores[index];
  const GstCudaOpsView *view = &self->stage->views[store->view];
  const guint size = gst_cuda_ops_encoding_size (&view->encoding), in_chunk = chunk / size;
  const guint n_samples = self->vectorisation->cells * store->n_values;
  Origin joined = ORIGIN_OTHER;

  PRINT ("    Bytes w%u[%u] = {};\n", index, n_samples / in_chunk);
  for (guint i = 0; i < n_samples; i++) {
    const Sample sample = sample_at (self, store, i);

    /* The second byte of a word is never alpha. */
    if (has_bytes (view) && chunk >= WORD_BYTES && i % WORD_BYTES == 0 &&
        (joined = sample_at (self, store, i + 1).origin) < ORIGIN_TABLE) {
      PRINT ("    w%u[%u].words[%u] = ", index, i / chunk, i % chunk / WORD_BYTES);
      print_word (self, store, i, joined);
    }
    if (sample.origin != joined || joined >= ORIGIN_TABLE) {
      PRINT ("    w%u[%u].set_sample<%u> (%u, ", index, i / in_chunk, size, i % in_chunk);
      print_bits (self, view, sample);
      PRINT (");\n");
    }
  }
  for (guint i = 0; i < n_samples / in_chunk; i++) {
    PRINT ("    w%u[%u] = pack<%s> (w%u[%u], ", index, i, gst_cuda_ops_type_name (view), index, i);
    gst_cuda_ops_print_encoding (self, view);
    PRINT (");\n");
  }
}
