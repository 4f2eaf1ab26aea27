/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "values.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "gst/format/npy.h"
#include "number.h"

#define LINE_WIDTH 80
/* As in NumPy. */
#define MAX_UNABRIDGED 1000
#define EDGE 3

typedef struct {
  GstCudaOpsNpyHeader header;
  const guint8 *data;
  gsize strides[GST_CUDA_OPS_MAX_RANK + 1];
  gboolean json, is_abridged;
  gboolean measures; /* it finds @width, and prints nothing */
  gint width, column;
  GString *text;
} Printer;

static gdouble
from_half (guint16 bits)
{
  const gint exponent = bits >> 10 & 31, fraction = bits & 1023;
  const gdouble magnitude = exponent == 31
      ? (fraction ? NAN : INFINITY)
      : ldexp (fraction + (exponent ? 1024 : 0), MAX (exponent, 1) - 25);

  return bits >> 15 ? -magnitude : magnitude;
}

/* The element writes in the machine's byte order. */
static void
append_real (Printer *self, GstCudaOpsSampleType type, const guint8 *at)
{
  const GstCudaOpsSampleInfo *info = &gst_cuda_ops_samples[type];
  const guint size = info->size;
  union {
    guint8 u8;
    guint16 u16;
    guint32 u32;
    guint64 u64;
    gfloat f32;
    gdouble f64;
  } sample;
  guint64 whole, sign = G_GUINT64_CONSTANT (1) << (8 * size - 1);

  memcpy (&sample, at, size);
  whole = size == 1 ? sample.u8 : size == 2 ? sample.u16 : size == 4 ? sample.u32 : sample.u64;
  if (info->is_float) {
    cudaops_append_float (self->text,
        size == 2       ? from_half (sample.u16)
            : size == 4 ? sample.f32
                        : sample.f64,
        size, self->json);
  } else if (info->lowest < 0) {
    g_string_append_printf (self->text, "%" G_GINT64_FORMAT, (gint64) ((whole ^ sign) - sign));
  } else {
    g_string_append_printf (self->text, "%" G_GUINT64_FORMAT, whole);
  }
}

/* In JSON a complex number is a pair. */
static void
format_sample (Printer *self, const guint8 *at)
{
  const GstCudaOpsSampleType type = self->header.encoding.type;
  const GstCudaOpsSampleType part = gst_cuda_ops_sample_type_part (type);
  gsize middle;

  g_string_assign (self->text, part != type && self->json ? "[" : "");
  append_real (self, part, at);
  if (part == type)
    return;
  middle = self->text->len;
  append_real (self, part, at + gst_cuda_ops_samples[part].size);
  if (self->json || self->text->str[middle] != '-')
    g_string_insert (self->text, (gssize) middle, self->json ? ", " : "+");
  g_string_append (self->text, self->json ? "]" : "j");
}

static void
put (Printer *self, gint width, const gchar *text)
{
  if (!self->measures)
    self->column += printf ("%*s", width, text);
}

/* Before an entry of @axis, other than its first. */
static void
separate (Printer *self, guint axis)
{
  const gboolean is_last = axis + 1 == self->header.rank;

  if (self->json || (is_last && self->column + self->width + 2 + self->header.rank < LINE_WIDTH)) {
    put (self, 0, ", ");
    return;
  }
  put (self, 0, axis + 2 < self->header.rank ? ",\n\n" : ",\n");
  self->column = 0;
  put (self, (gint) axis + 1, "");
}

static void
print_axis (Printer *self, guint axis, const guint8 *at)
{
  guint64 length;

  if (axis == self->header.rank) {
    format_sample (self, at);
    if (self->measures)
      self->width = MAX (self->width, (gint) self->text->len);
    put (self, self->width, self->text->str);
    return;
  }
  length = self->header.shape[axis];
  put (self, 0, "[");
  for (guint64 i = 0; i < length && !ferror (stdout); i++) {
    if (i > 0)
      separate (self, axis);
    if (self->is_abridged && length > 2 * EDGE && i == EDGE) {
      put (self, 0, "...");
      i = length - EDGE - 1;
    } else {
      print_axis (self, axis + 1, at + i * self->strides[axis]);
    }
  }
  put (self, 0, "]");
}

static void
print_array (Printer *self)
{
  const GstCudaOpsNpyHeader *header = &self->header;
  const gboolean is_large = gst_cuda_ops_npy_header_count (header) > MAX_UNABRIDGED;
  gsize stride = gst_cuda_ops_encoding_size (&header->encoding);

  for (guint i = 0; i < header->rank; i++) {
    const guint axis = header->fortran ? i : header->rank - 1 - i;

    self->strides[axis] = stride;
    stride *= header->shape[axis];
  }
  self->is_abridged = is_large && !self->json && isatty (STDOUT_FILENO);
  /* One row needs no columns, and neither does a program. */
  self->measures = !self->json && header->rank > 1 && (!is_large || self->is_abridged);
  if (self->measures)
    print_axis (self, 0, self->data);
  self->measures = FALSE;
  print_axis (self, 0, self->data);
  putchar ('\n');

  if (self->is_abridged) {
    g_autofree gchar *shape = gst_cuda_ops_npy_header_print_shape (header);

    printf ("%s of %s\n", shape, gst_cuda_ops_samples[header->encoding.type].name);
  }
}

gboolean
cudaops_print_values (GMappedFile *file, gboolean json, GError **error)
{
  g_autoptr (GString) text = g_string_new (NULL);
  Printer printer = { .json = json, .text = text };
  const guint8 *data = (const guint8 *) g_mapped_file_get_contents (file);
  gsize size;

  /* An input that ends at once leaves not even a header. */
  if (!data)
    return puts ("[]") >= 0;
  size = gst_cuda_ops_npy_header_size (data, error);
  if (size == 0 || !gst_cuda_ops_npy_header_parse (&printer.header, data, size, error))
    return FALSE;
  printer.data = data + size;
  print_array (&printer);
  return TRUE;
}
