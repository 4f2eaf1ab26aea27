/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "source-reads.h"

#define PRINT(...) g_string_append_printf (self->text, __VA_ARGS__)

gboolean
gst_cuda_ops_is_inside (const GstCudaOpsPrinter *self, const GstCudaOpsView *view,
    guint64 cell_bytes, gint64 start, guint size)
{
  return (self->aligned || !self->stage->streams) &&
      gst_cuda_ops_vectorisation_is_inside (self->vectorisation, view, cell_bytes, start, size);
}

/* Whether @read is always either within its row, or wholly beyond the same end. */
static gboolean
is_beside (const GstCudaOpsPrinter *self, const GstCudaOpsView *view, guint64 cell_bytes,
    const GstCudaOpsRead *read)
{
  return self->aligned && !self->stage->streams && !self->stage->seamless && 4 % view->step == 0 &&
      view->columns * view->step % read->size == 0 &&
      (read->start >= 0 || gst_cuda_ops_is_inside (self, view, cell_bytes, 0, 0));
}

/* How a read keeps to its row. */
typedef enum {
  READ_INSIDE,
  READ_IN_COLUMN,
  READ_BESIDE,
  READ_TWICE, /* where it is within the row, and after all others where it is not */
  READ_ANYWHERE,
} ReadForm;

static ReadForm
form_of (const GstCudaOpsPrinter *self, const GstCudaOpsRead *read)
{
  const GstCudaOpsStep *load = &self->stage->steps[read->load];
  const GstCudaOpsView *view = &self->stage->views[load->index];
  const guint64 cell_bytes = (guint64) load->at[0].scale * view->step;

  if (gst_cuda_ops_is_panel (self, view) ||
      gst_cuda_ops_is_inside (self, view, cell_bytes, read->start, read->size))
    return READ_INSIDE;
  if (view->step % read->size == 0)
    return READ_IN_COLUMN;
  if (is_beside (self, view, cell_bytes, read))
    return READ_BESIDE;
  return self->aligned && !self->vectorisation->long_rows ? READ_TWICE : READ_ANYWHERE;
}

/* Calls a @method of its row with its offset. */
static void
print_access (
    GstCudaOpsPrinter *self, const GstCudaOpsRead *read, const gchar *method, const gchar *option)
{
  const GstCudaOpsStep *load = &self->stage->steps[read->load];

  gst_cuda_ops_print_row (self, load->index, &load->at[1], &load->at[2], 0);
  PRINT (".%s<%u%s> (x * %u + %" G_GINT64_FORMAT ")", method, read->size, option,
      load->at[0].scale * self->stage->views[load->index].step, read->start);
}

static void
print_read (GstCudaOpsPrinter *self, const GstCudaOpsRead *read, gboolean again)
{
  const GstCudaOpsStep *load = &self->stage->steps[read->load];
  const GstCudaOpsView *view = &self->stage->views[load->index];
  const gint64 step = view->step, in_column = (read->start % step + step) % step;
  const ReadForm form = form_of (self, read);

  PRINT ("unpack<%s> (", gst_cuda_ops_type_name (view));
  if (form == READ_IN_COLUMN) {
    gst_cuda_ops_print_row (self, load->index, &load->at[1], &load->at[2], 0);
    PRINT (".at<%u, 0> (x * %u + %" G_GINT64_FORMAT ", %" G_GINT64_FORMAT ")", read->size,
        load->at[0].scale, (read->start - in_column) / step, in_column);
  } else if (form == READ_BESIDE) {
    print_access (self, read, "read_beside", read->start < 0 ? ", 1" : ", 0");
  } else if (form == READ_TWICE) {
    print_access (self, read, again ? "read_beyond" : "read_within", "");
  } else {
    print_access (self, read, "read", form == READ_INSIDE ? ", 1" : ", 0");
  }
  PRINT (", ");
  gst_cuda_ops_print_encoding (self, view);
  PRINT (");\n");
}

static gboolean
have_same_columns (const GstCudaOpsStage *stage, const GstCudaOpsRead *a, const GstCudaOpsRead *b)
{
  return a->start == b->start && a->size == b->size &&
      stage->steps[a->load].index == stage->steps[b->load].index &&
      stage->steps[a->load].at[0].scale == stage->steps[b->load].at[0].scale;
}

void
gst_cuda_ops_print_reads (GstCudaOpsPrinter *self)
{
  const GstCudaOpsRead *reads = (gconstpointer) self->vectorisation->reads->data;
  const guint count = self->vectorisation->reads->len;
  g_autofree gboolean *whole = g_new0 (gboolean, count);

  for (guint i = 0; i < count; i++) {
    whole[i] = form_of (self, &reads[i]) != READ_TWICE;
    PRINT ("    %sBytes r%u = ", whole[i] ? "const " : "", i);
    print_read (self, &reads[i], FALSE);
  }
  for (guint i = 0; i < count; i++) {
    if (whole[i])
      continue;
    PRINT ("    if (");
    print_access (self, &reads[i], "lacks", "");
    PRINT (") {\n");
    for (guint j = i; j < count; j++) {
      if (have_same_columns (self->stage, &reads[i], &reads[j])) {
        whole[j] = TRUE;
        PRINT ("      r%u = ", j);
        print_read (self, &reads[j], TRUE);
      }
    }
    PRINT ("    }\n");
  }
}
