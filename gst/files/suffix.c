/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "suffix.h"

#include <string.h>

#include "gst/formula/sample.h"

gchar *
cudaops_suffix_of (const gchar *name)
{
  const gchar *dot = strrchr (name, '.');

  return g_ascii_strdown (dot && !strchr (dot, '/') ? dot + 1 : "", -1);
}

const gchar *
cudaops_suffix_sample_type (const gchar *suffix)
{
  for (guint i = 0; *suffix && i < GST_CUDA_OPS_N_SAMPLE_TYPES; i++) {
    const gchar *name = gst_cuda_ops_samples[i].name;

    if (*suffix == *name && g_str_equal (suffix + 1, name + strcspn (name, G_CSET_DIGITS)))
      return name;
  }
  return NULL;
}

gboolean
cudaops_suffix_is_raw (const gchar *suffix)
{
  return g_str_equal (suffix, "raw") || g_str_equal (suffix, "bin") ||
      cudaops_suffix_sample_type (suffix);
}

gboolean
cudaops_suffix_is_raw_media (const gchar *suffix)
{
  static const gchar *const endings[] = { "pcm", "yuv", "nv12", "rgb", "rgba", "bgrx", "gray",
    "gray8", "gray16", NULL };

  return g_strv_contains (endings, suffix);
}
