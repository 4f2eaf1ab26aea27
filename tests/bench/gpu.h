/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The benchmark's own way to the CUDA driver: its baselines share no code with the plugin. */

#pragma once

#include <glib.h>

/* Calls the driver function @name, which takes the given parameter types, or fails the case. */
#define BENCH_CUDA(name, types, ...) \
  G_STMT_START \
  { \
    static gpointer symbol; \
    if (!symbol) \
      symbol = bench_gpu_symbol (#name); \
    bench_gpu_check (#name, ((int (*) types) symbol) (__VA_ARGS__)); \
  } \
  G_STMT_END

gpointer bench_gpu_symbol (const gchar *name);
/* The function @name of the library at @path, which stays loaded, or skips the case. */
gpointer bench_gpu_library_symbol (const gchar *path, const gchar *name);
void bench_gpu_check (const gchar *name, int status);

/* Holds the first GPU's primary context and makes it current, or skips the case. Holding it twice
 * is the same as holding it once. */
void bench_gpu_hold (void);
void bench_gpu_release (void);

/* These copy to the device, or on it, and wait, on any thread, while the context is held. */
void bench_gpu_upload (gpointer device_data, gconstpointer host_data, gsize size);
void bench_gpu_copy (gpointer to, gconstpointer from, gsize size);

/* These need the context to be current. */
gpointer bench_gpu_alloc_pinned (gsize size);
void bench_gpu_free_pinned (gpointer data);
gsize bench_gpu_memory_used (void);
guint8 *bench_gpu_alloc (gsize size);
void bench_gpu_free (gpointer device_data);
void bench_gpu_download (gpointer host_data, gconstpointer device_data, gsize size);
int bench_gpu_attribute (int attribute);

/* The stream does not wait for the default one. */
gpointer bench_gpu_stream_new (void);
void bench_gpu_stream_wait (gpointer stream);
/* For all streams of the primary context. */
void bench_gpu_wait (void);
void bench_gpu_stream_free (gpointer stream);

/* Returns the kernel @name of @ptx, which stays loaded. */
gpointer bench_gpu_load (const gchar *ptx, const gchar *name);
/* Launches at least @threads threads, along x. */
void bench_gpu_launch (gpointer kernel, guint threads, gpointer stream, gpointer *parameters);
