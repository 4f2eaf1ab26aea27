/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the Python package calls in the plugin, through ctypes. A changed function needs a new name.
 *
 * Capsules and deleters are the part that cannot be written in Python: they run while an exception
 * is pending, on threads of the pipeline, and after the interpreter has shut down. */

#pragma once

#include "gst/memory/cudaops.h"
#include "gst/memory/dlpack/abi.h"

G_BEGIN_DECLS

/* Must succeed before any other is called. */
GST_CUDA_OPS_API gboolean gst_cuda_ops_python_init (GError **error);

GST_CUDA_OPS_API gboolean gst_cuda_ops_python_locate (
    GstSample *sample, GstCudaOpsDlDevice *where, GError **error);

/* Returns a new reference to a capsule, of DLPack 1 if @versioned. Its tensor keeps @stream_owner,
 * a Python object or NULL, alive. The caller need not hold the interpreter's lock. */
GST_CUDA_OPS_API gpointer gst_cuda_ops_python_export (GstSample *sample,
    GstCudaOpsTensorFlags flags, gpointer stream, gpointer stream_owner, gboolean versioned,
    GError **error);

/* Consumes @capsule into the empty @buffer. Returns its caps as text, for g_free(). The caller must
 * hold the interpreter's lock. */
GST_CUDA_OPS_API gchar *gst_cuda_ops_python_import (
    GstBuffer *buffer, gint device_id, gpointer capsule, gpointer stream, GError **error);

/* Gives the empty @buffer new device memory. */
GST_CUDA_OPS_API gboolean gst_cuda_ops_python_allocate (
    GstBuffer *buffer, gint device_id, gsize size, GError **error);

/* The pads that the formula of @element, a cudaexpr, reads; 0 if it does not parse. */
GST_CUDA_OPS_API guint32 gst_cuda_ops_python_check_formula (GstElement *element, GError **error);

/* The launch text, for g_free(), that decodes the pictures of the regular file at @path for pad
 * @index of an element named formula; empty if it has none. Its source is named by the input's
 * letter, and has no location yet. @warning is NULL, or goes after the file's name. */
GST_CUDA_OPS_API gchar *gst_cuda_ops_python_describe_file (
    const gchar *path, guint index, const gchar **warning, GError **error);

/* Before such a @pipeline starts. */
GST_CUDA_OPS_API void gst_cuda_ops_python_mend_decoders (GstElement *pipeline);

/* Returns a built-in function that computes @formula with the properties of @element, or raises.
 * Its operands have the @names, which spaces separate: @n_letters from a on, and then params. The
 * result is like the operand at @model, and is waited for if it @waits. @callbacks is a tuple of
 *
 *   readers   a function for each operand, which gives a capsule of an array, or numbers
 *   densify   (operand) gives a copy in row-major order
 *   allocate  (model, shape, type, is_fortran) gives an array, its address or capsule, and a stream
 *   fail      (kind, message) raises
 *
 * The caller must hold the interpreter's lock. */
GST_CUDA_OPS_API gpointer gst_cuda_ops_python_new_function (const gchar *formula,
    GstElement *element, const gchar *names, guint n_letters, guint model, gboolean waits,
    gpointer callbacks);

G_END_DECLS
