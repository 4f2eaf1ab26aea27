/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "allocation.h"

#include <gst/video/video.h>

#include "gst/memory/domain.h"

/* The frames that an input cannot give back at once: the one in use, and the one after it. */
#define HELD_FRAMES 2

static GstBufferPool *
new_pool (GstCaps *caps, guint size, GstAllocator *allocator)
{
  g_autoptr (GstBufferPool) pool = gst_video_buffer_pool_new ();
  GstStructure *config = gst_buffer_pool_get_config (pool);

  gst_buffer_pool_config_set_params (config, caps, size, 0, 0);
  gst_buffer_pool_config_set_allocator (config, allocator, NULL);
  return gst_buffer_pool_set_config (pool, config) ? g_steal_pointer (&pool) : NULL;
}

/* filesrc asks without caps, before anything has been negotiated. A pool is offered only for video,
 * because one of the wrong size corrupts data. */
gboolean
gst_cuda_ops_allocation_propose (
    GstQuery *query, GstAllocator *allocator, gboolean keeps, GstQuery *downstream)
{
  g_autoptr (GstBufferPool) pool = NULL;
  GstCudaOpsLayout layout = { 0 };
  guint held_downstream = 0;
  gboolean plain_memory;
  GstCaps *caps;

  gst_query_parse_allocation (query, &caps, NULL);
  if (!gst_cuda_ops_caps_are_raw (caps) && !gst_cuda_ops_layout_from_caps (&layout, caps, NULL))
    return FALSE;

  plain_memory = !layout.video || !gst_cuda_ops_domain_for_caps (caps)->feature;
  if (plain_memory)
    gst_query_add_allocation_param (query, allocator, NULL);
  if (!layout.video)
    return TRUE;

  if (!downstream || gst_query_find_allocation_meta (downstream, GST_VIDEO_META_API_TYPE, NULL))
    gst_query_add_allocation_meta (query, GST_VIDEO_META_API_TYPE, NULL);
  if (downstream && gst_query_get_n_allocation_pools (downstream) > 0)
    gst_query_parse_nth_allocation_pool (downstream, 0, NULL, NULL, &held_downstream, NULL);
  if (layout.size <= G_MAXUINT) {
    pool = plain_memory ? new_pool (caps, layout.size, allocator) : NULL;
    gst_query_add_allocation_pool (
        query, pool, layout.size, HELD_FRAMES + keeps + held_downstream, 0);
  }
  return TRUE;
}
