/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "nvmm-pictures.h"

const NvmmKind nvmm_kinds[] = {
  { "device", { GST_NVBUF_MEM_CUDA_DEVICE } },
  { "pinned", { GST_NVBUF_MEM_CUDA_PINNED } },
  { "unified", { GST_NVBUF_MEM_CUDA_UNIFIED } },
  { "system", { GST_NVBUF_MEM_SYSTEM } },
  { "surface array", { GST_NVBUF_MEM_SURFACE_ARRAY } },
  { "block-linear", { GST_NVBUF_MEM_SURFACE_ARRAY, .block_linear = TRUE } },
};

static GstVideoInfo
info_of (const Picture *picture)
{
  GstVideoInfo info;

  gst_video_info_set_format (
      &info, gst_video_format_from_string (picture->name), picture->width, picture->height);
  return info;
}

gboolean
nvmm_exists (const SurfaceOptions *options)
{
  g_autoptr (Picture) like = picture_new ("NV12", 64, 64);
  GstVideoInfo info = info_of (like);
  g_autoptr (NvmmPool) pool = surfaces_pool_new (&info, options);

  return pool != NULL;
}

gboolean
nvmm_suits_cpu (const SurfaceOptions *options)
{
  /* The stand-in forbids it, since a Nano's CPU would crawl. */
  if (options->type == GST_NVBUF_MEM_CUDA_PINNED)
    return g_strcmp0 (g_getenv ("CUDAOPS_STANDIN"), "nano") != 0;
  return options->type != GST_NVBUF_MEM_CUDA_DEVICE && !options->block_linear;
}

gboolean
nvmm_suits_backend (const SurfaceOptions *options)
{
  return test_backend_is_cuda () || nvmm_suits_cpu (options);
}

SurfaceOptions
nvmm_usual (void)
{
  SurfaceOptions options = { GST_NVBUF_MEM_SURFACE_ARRAY };

  if (!nvmm_exists (&options))
    options.type = test_backend_is_cuda () ? GST_NVBUF_MEM_CUDA_DEVICE : GST_NVBUF_MEM_SYSTEM;
  return options;
}

NvmmPool *
nvmm_pool_new (const Picture *like, const SurfaceOptions *options)
{
  GstVideoInfo info = info_of (like);
  NvmmPool *pool = surfaces_pool_new (&info, options);

  fail_unless (pool != NULL, "the library makes no %s of type %d", like->name, options->type);
  return pool;
}

void
nvmm_pool_free (NvmmPool *pool)
{
  gst_buffer_pool_set_active (pool, FALSE);
  gst_object_unref (pool);
}

static GstBuffer *
acquire (NvmmPool *pool)
{
  GstBufferPoolAcquireParams params = { .flags = GST_BUFFER_POOL_ACQUIRE_FLAG_DONTWAIT };
  gint64 deadline = test_deadline ();
  GstBuffer *buffer;

  while (gst_buffer_pool_acquire_buffer (pool, &buffer, &params) != GST_FLOW_OK) {
    if (g_get_monotonic_time () > deadline)
      ck_abort_msg ("a pool of four buffers has starved");
    g_usleep (200);
  }
  return buffer;
}

GstBuffer *
nvmm_pack (NvmmPool *pool, Picture *const *pictures, const guint *sources, guint n)
{
  GstBuffer *buffer = acquire (pool), *frames[MAX_SLOTS];

  surfaces_peek (buffer)->n_filled = 0;
  for (guint i = 0; i < n; i++)
    frames[i] = picture_pack (pictures[i], PACKING_DEFAULT);
  if (n > 0) {
    GstVideoInfo info = info_of (pictures[0]);

    surfaces_write (buffer, &info, frames, n);
  }
  for (guint i = 0; i < n; i++)
    gst_buffer_unref (frames[i]);
  if (sources)
    surfaces_add_batch_meta (buffer, sources, n);
  return buffer;
}

void
nvmm_start (Feed *feed, const Picture *like, const gchar *fields)
{
  g_autofree gchar *caps =
      g_strdup_printf ("video/x-raw(memory:NVMM),format=%s,width=%u,height=%u,framerate=25/1%s",
          like->name, like->width, like->height, fields);

  feed_start (feed, caps);
}

void
nvmm_feed (Feed *feed, GstBuffer *buffer, guint index)
{
  feed_buffer (feed, buffer_stamp (buffer, index * PERIOD, PERIOD));
}

void
nvmm_assert_slot (const Picture *expected, GstBuffer *buffer, guint slot, const gchar *what)
{
  GstVideoInfo info = info_of (expected);
  g_autoptr (GstBuffer) frame = gst_buffer_new_allocate (NULL, info.size, NULL);

  fail_unless (surfaces_peek (buffer) != NULL, "%s: the buffer holds no NvBufSurface", what);
  fail_unless (slot < surfaces_peek (buffer)->n_filled, "%s: slot %u is not filled", what, slot);
  surfaces_read (buffer, &info, slot, frame);
  picture_assert_buffer (expected, frame, what);
}
