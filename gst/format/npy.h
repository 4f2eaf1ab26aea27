/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The header of NumPy's .npy files, versions 1 to 3. Error messages read on from the name of a
 * pad. */

#pragma once

#include "layout.h"

G_BEGIN_DECLS

#define GST_CUDA_OPS_NPY_MAGIC "\x93NUMPY"
#define GST_CUDA_OPS_NPY_MAGIC_SIZE 6
/* Enough to tell the size of the header, and less than any header. */
#define GST_CUDA_OPS_NPY_PREFIX_SIZE 12
#define GST_CUDA_OPS_NPY_MAX_HEADER_SIZE 65536
#define GST_CUDA_OPS_NPY_MAX_BYTES (G_GUINT64_CONSTANT (1) << 50)

typedef struct {
  GstCudaOpsEncoding encoding; /* bool is uint8 */
  gboolean fortran; /* FALSE wherever both orders give the same bytes */
  guint rank;
  guint64 shape[GST_CUDA_OPS_MAX_RANK + 1]; /* a result may add an axis of channels */
  GstCudaOpsLook look; /* if the array was read from a .cube file */
} GstCudaOpsNpyHeader;

/* The size of the header that starts with @prefix, or 0 with an error. */
gsize gst_cuda_ops_npy_header_size (
    const guint8 prefix[GST_CUDA_OPS_NPY_PREFIX_SIZE], GError **error);

/* @size is what gst_cuda_ops_npy_header_size() gave for @data. */
gboolean gst_cuda_ops_npy_header_parse (
    GstCudaOpsNpyHeader *self, const guint8 *data, gsize size, GError **error);

/* The header, padded to @size. With 0 it gets the size that NumPy gives it, which leaves room for
 * whatever gst_cuda_ops_npy_header_set_count() makes of it. */
GBytes *gst_cuda_ops_npy_header_write (const GstCudaOpsNpyHeader *self, gsize size);

/* The number of values in the array. */
guint64 gst_cuda_ops_npy_header_count (const GstCudaOpsNpyHeader *self);

static inline guint64
gst_cuda_ops_npy_header_bytes (const GstCudaOpsNpyHeader *self)
{
  return gst_cuda_ops_npy_header_count (self) * gst_cuda_ops_encoding_size (&self->encoding);
}

static inline guint64
gst_cuda_ops_npy_header_last_axis (const GstCudaOpsNpyHeader *self)
{
  return self->rank > 0 ? self->shape[self->rank - 1] : 1;
}

/* Whether C order and Fortran order differ for its shape. */
gboolean gst_cuda_ops_npy_header_has_order (const GstCudaOpsNpyHeader *self);

/* The number of values in one step along the outermost axis. */
guint64 gst_cuda_ops_npy_header_row_count (const GstCudaOpsNpyHeader *self);

/* Changes the outermost axis so that the array has @count values, or else flattens it. */
void gst_cuda_ops_npy_header_set_count (GstCudaOpsNpyHeader *self, guint64 count);

/* Leaves one sample in so many, from the first. With @in_rows the last axis is their channels. */
void gst_cuda_ops_npy_header_decimate (GstCudaOpsNpyHeader *self, gboolean in_rows, guint factor);

gboolean gst_cuda_ops_npy_header_equal (const GstCudaOpsNpyHeader *a, const GstCudaOpsNpyHeader *b);

/* The shape as Python prints it. */
gchar *gst_cuda_ops_npy_header_print_shape (const GstCudaOpsNpyHeader *self);

/* Sets an error that gives the shape and goes on with @format, and returns FALSE. */
gboolean gst_cuda_ops_npy_refuse (GError **error, const GstCudaOpsNpyHeader *header,
    const gchar *format, ...) G_GNUC_PRINTF (3, 4);

G_END_DECLS
