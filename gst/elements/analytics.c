/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "analytics.h"

#include <dlfcn.h>

/* GstAnalyticsMtd */
typedef struct {
  guint id;
  GstMeta *meta;
} Handle;

/* They are taken from the library that made the meta, so that no build of the plugin lacks them. */
typedef struct {
  guintptr (*detection_type) (void);
  gboolean (*iterate) (GstMeta *meta, gpointer *state, guintptr type, Handle *handle);
  GQuark (*get_type) (const Handle *handle);
  gboolean (*get_box) (const Handle *, gint *x, gint *y, gint *w, gint *h, gfloat *confidence);
  /* NULL before 1.26. */
  gboolean (*get_turned_box) (
      const Handle *, gint *x, gint *y, gint *w, gint *h, gfloat *angle, gfloat *confidence);
} Functions;

GType
gst_cuda_ops_analytics_api (void)
{
  return g_type_from_name ("GstAnalyticsRelationMetaAPI");
}

static gpointer
load (gpointer function)
{
  static Functions api;
  Dl_info info;
  gpointer library =
      dladdr (function, &info) ? dlopen (info.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;

  api = (Functions){ dlsym (library, "gst_analytics_od_mtd_get_mtd_type"),
    dlsym (library, "gst_analytics_relation_meta_iterate"),
    dlsym (library, "gst_analytics_od_mtd_get_obj_type"),
    dlsym (library, "gst_analytics_od_mtd_get_location"),
    dlsym (library, "gst_analytics_od_mtd_get_oriented_location") };
  return api.detection_type && api.iterate && api.get_type && api.get_box ? &api : NULL;
}

static GstCudaOpsDetection
read_detection (const Functions *api, const Handle *handle)
{
  gint x = 0, y = 0, width = 0, height = 0;
  gfloat angle = 0, confidence;

  if (api->get_turned_box)
    api->get_turned_box (handle, &x, &y, &width, &height, &angle, &confidence);
  else
    api->get_box (handle, &x, &y, &width, &height, &confidence);
  return (GstCudaOpsDetection){ gst_cuda_ops_box_enclose (x, y, width, height, angle),
    api->get_type (handle), handle->id };
}

static gboolean
has_video_meta (GstBuffer *buffer, const GstCudaOpsDetection *detection)
{
  const GType api = GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE;
  const GstVideoRegionOfInterestMeta *region;
  gpointer state = NULL;

  while ((region = (gpointer) gst_buffer_iterate_meta_filtered (buffer, &state, api))) {
    const GstCudaOpsBox box = gst_cuda_ops_box_of_region (region);

    if (region->roi_type == detection->type && gst_cuda_ops_box_equal (&box, &detection->box))
      return TRUE;
  }
  return FALSE;
}

gboolean
gst_cuda_ops_analytics_foreach_detection (
    GstBuffer *buffer, GstMeta *meta, GstCudaOpsDetectionFunc func, gpointer data)
{
  static GOnce once = G_ONCE_INIT;
  const Functions *api = g_once (&once, load, meta->info->init_func);
  gpointer state = NULL;
  Handle handle;

  while (api && api->iterate (meta, &state, api->detection_type (), &handle)) {
    const GstCudaOpsDetection detection = read_detection (api, &handle);

    if (!has_video_meta (buffer, &detection))
      func (&detection, data);
  }
  return api != NULL;
}
