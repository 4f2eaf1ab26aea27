/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* libcuda, loaded at run time, so that the plugin also works where there is none. */

#pragma once

#include <gmodule.h>

#include "api.h"

G_BEGIN_DECLS

#define GST_CUDA_OPS_DRIVER_ERROR (gst_cuda_ops_driver_error_quark ())
GQuark gst_cuda_ops_driver_error_quark (void);

typedef enum {
  GST_CUDA_OPS_DRIVER_ERROR_UNAVAILABLE, /* no driver, device or compiler that can do the job */
  GST_CUDA_OPS_DRIVER_ERROR_NO_MEMORY,
  GST_CUDA_OPS_DRIVER_ERROR_FAILED,
} GstCudaOpsDriverError;

/* NOLINTNEXTLINE(bugprone-macro-parentheses) */
#define GST_CUDA_OPS_FUNCTION_POINTER(symbol, parameters) int (*symbol) parameters;

typedef struct {
  GST_CUDA_OPS_DRIVER_FUNCTIONS (GST_CUDA_OPS_FUNCTION_POINTER)
  GST_CUDA_OPS_DRIVER_EGL_FUNCTIONS (GST_CUDA_OPS_FUNCTION_POINTER)
} GstCudaOpsDriver;

/* Valid once gst_cuda_ops_driver_load() has succeeded. */
extern GstCudaOpsDriver gst_cuda_ops_driver;

/* Loads and initialises the driver. A child forked after this cannot use CUDA. */
gboolean gst_cuda_ops_driver_load (GError **error);

/* TRUE if @result, of the call named @name, is success. */
gboolean gst_cuda_ops_driver_check (int result, const gchar *name, GError **error);

#define GST_CUDA_OPS_DRIVER_CALL(error, symbol, ...) \
  gst_cuda_ops_driver_check (gst_cuda_ops_driver.symbol (__VA_ARGS__), #symbol, error)

/* Fills @table, a struct of function pointers, from @names, which has one for each and then NULL.
 * Returns the first name that @library lacks, or NULL. */
const gchar *gst_cuda_ops_resolve_symbols (
    GModule *library, const gchar *const *names, gpointer table);

#define GST_CUDA_OPS_FUNCTION_NAME(symbol, parameters) #symbol,

G_END_DECLS
