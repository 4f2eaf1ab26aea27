/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "compiler.h"

#include <gst/gst.h>
#include <string.h>

#include "disk-cache.h"
#include "gst/driver/nvrtc.h"
#include "kernels/embedded.h"

GST_DEBUG_CATEGORY_STATIC (compiler_debug);
#define GST_CAT_DEFAULT compiler_debug

/* An application may go through formulas without end. */
#define MAX_REMEMBERED 256

static const gchar *const header_names[] = { "operators.h", "arguments.h", "samples.cuh",
  "cells.cuh", "reductions.h", "groups.cuh", "convolution.cuh", "taps.cuh", "words.h", "pairs.cuh",
  "panels.cuh", "dots.cuh", "tallies.cuh", "sections.h", "sections.cuh", "copies.cuh", "spans.h",
  "weighing.cuh" };
static const gchar *const headers[] = {
  (const gchar *) gst_cuda_ops_embedded_operators_h,
  (const gchar *) gst_cuda_ops_embedded_arguments_h,
  (const gchar *) gst_cuda_ops_embedded_samples_cuh,
  (const gchar *) gst_cuda_ops_embedded_cells_cuh,
  (const gchar *) gst_cuda_ops_embedded_reductions_h,
  (const gchar *) gst_cuda_ops_embedded_groups_cuh,
  (const gchar *) gst_cuda_ops_embedded_convolution_cuh,
  (const gchar *) gst_cuda_ops_embedded_taps_cuh,
  (const gchar *) gst_cuda_ops_embedded_words_h,
  (const gchar *) gst_cuda_ops_embedded_pairs_cuh,
  (const gchar *) gst_cuda_ops_embedded_panels_cuh,
  (const gchar *) gst_cuda_ops_embedded_dots_cuh,
  (const gchar *) gst_cuda_ops_embedded_tallies_cuh,
  (const gchar *) gst_cuda_ops_embedded_sections_h,
  (const gchar *) gst_cuda_ops_embedded_sections_cuh,
  (const gchar *) gst_cuda_ops_embedded_copies_cuh,
  (const gchar *) gst_cuda_ops_embedded_spans_h,
  (const gchar *) gst_cuda_ops_embedded_weighing_cuh,
};

G_LOCK_DEFINE_STATIC (images);
static GHashTable *images; /* by key */
static GQueue keys; /* the oldest first */

static GBytes *
recall (const gchar *key)
{
  GBytes *image;

  G_LOCK (images);
  if (!images) {
    GST_DEBUG_CATEGORY_INIT (compiler_debug, "cudaopscompiler", 0, "cudaops kernel compiler");
    images =
        g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify) g_bytes_unref);
  }
  image = g_hash_table_lookup (images, key);
  if (image)
    g_bytes_ref (image);
  G_UNLOCK (images);
  return image;
}

static void
remember (const gchar *key, GBytes *image)
{
  G_LOCK (images);
  if (!g_hash_table_contains (images, key)) {
    g_queue_push_tail (&keys, g_strdup (key));
    g_hash_table_insert (images, g_queue_peek_tail (&keys), g_bytes_ref (image));
  }
  if (keys.length > MAX_REMEMBERED)
    g_hash_table_remove (images, g_queue_pop_head (&keys));
  G_UNLOCK (images);
}

static void
hash_text (GChecksum *checksum, const gchar *text)
{
  g_checksum_update (checksum, (const guchar *) text, (gssize) strlen (text) + 1);
}

/* A hash of all that decides the image. */
static gchar *
make_key (const gchar *source, guint capability)
{
  g_autoptr (GChecksum) checksum = g_checksum_new (G_CHECKSUM_SHA256);
  g_autofree gchar *compiler = gst_cuda_ops_nvrtc_describe (capability);

  hash_text (checksum, compiler);
  for (guint i = 0; i < G_N_ELEMENTS (headers); i++)
    hash_text (checksum, headers[i]);
  hash_text (checksum, source);
  return g_strdup (g_checksum_get_string (checksum));
}

GBytes *
gst_cuda_ops_compile (const gchar *source, guint capability, guint64 *compiles, GError **error)
{
  const GstCudaOpsDiskCache *cache = gst_cuda_ops_disk_cache_get_default ();
  g_autofree gchar *key = NULL;
  GBytes *image;

  if (!gst_cuda_ops_nvrtc_find (capability, error))
    return NULL;
  key = make_key (source, capability);
  if ((image = recall (key)))
    return image;

  image = gst_cuda_ops_disk_cache_load (cache, key);
  if (!image) {
    GST_LOG ("Compiling for sm_%u:\n%s", capability, source);
    image = gst_cuda_ops_nvrtc_compile (
        source, G_N_ELEMENTS (headers), header_names, headers, capability, error);
    if (!image)
      return NULL;
    ++*compiles;
    gst_cuda_ops_disk_cache_store (cache, key, image);
  }
  remember (key, image);
  return image;
}
