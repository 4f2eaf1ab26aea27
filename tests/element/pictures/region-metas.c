/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Regions from GStreamer's own metas, and the meta of crop-regions as C reads it. */

#include <gmodule.h>

#include "gst/memory/cudaops.h"
#include "tests/support/frames.h"

#define WIDTH 64
#define HEIGHT 32
#define CROPS "output-type=uint8 crop-regions=3 output-width=16 output-height=8"
#define LETTERBOX "expr=a output-width=64 output-height=64 fit=letterbox"

/* No pixel is 0, and each tells its place. */
static guint8
pixel_at (gint x, gint y)
{
  return 1 + x + 6 * y;
}

static GstBuffer *
frame_new (void)
{
  guint8 pixels[HEIGHT][WIDTH];

  for (gint i = 0; i < WIDTH * HEIGHT; i++)
    pixels[i / WIDTH][i % WIDTH] = pixel_at (i % WIDTH, i / WIDTH);
  return buffer_stamp (buffer_new_copy (pixels, sizeof pixels), 0, PERIOD);
}

/* Takes @frame, of which @size is shown. */
static Rig *
play (const gchar *settings, const gchar *size, GstBuffer *frame)
{
  g_autofree gchar *pipeline = g_strconcat ("cudaexpr ", settings, NULL);
  g_autofree gchar *caps = g_strconcat ("video/x-raw,format=GRAY8,framerate=25/1,", size, NULL);
  Rig *rig = rig_new_playing (pipeline, 1);

  feed_start (rig->feeds[0], caps);
  feed_buffer (rig->feeds[0], frame);
  return rig;
}

static Rig *
play_whole (const gchar *settings, GstBuffer *frame)
{
  return play (settings, "width=64,height=32", frame);
}

static void
assert_mask (Rig *rig, guint width, GstVideoRectangle area)
{
  GstBuffer *buffer = rig_wait_buffer (rig, 0);
  GstMapInfo map;

  fail_unless (gst_buffer_map (buffer, &map, GST_MAP_READ));
  for (guint i = 0; i < map.size; i++) {
    const gboolean inside =
        i % width - area.x < (guint) area.w && i / width - area.y < (guint) area.h;

    fail_unless (map.data[i] == inside, "%u at %u, %u", map.data[i], i % width, i / width);
  }
  gst_buffer_unmap (buffer, &map);
}

/* The picture at @index must be the 16 by 8 pixels from @x and @y. */
static const GstCudaOpsCrop *
assert_crop (Rig *rig, guint index, guint x, guint y)
{
  GstBuffer *buffer = rig_wait_buffer (rig, 0);
  const GstCudaOpsCropsMeta *meta = gst_cuda_ops_buffer_get_crops_meta (buffer);
  const GstCudaOpsCrop *crop;
  guint8 pixels[8][16];

  fail_unless (meta && index < meta->n_crops);
  crop = &meta->crops[index];
  fail_unless (crop->x == x && crop->y == y && crop->width == 16 && crop->height == 8);
  fail_unless (crop->matrix[0][0] == 1 && crop->matrix[0][2] == x && crop->matrix[1][2] == y);
  gst_buffer_extract (buffer, index * sizeof pixels, pixels, sizeof pixels);
  for (guint i = 0; i < sizeof pixels; i++)
    fail_unless_equals_int (pixels[i / 16][i % 16], pixel_at (x + i % 16, y + i / 16));
  return crop;
}

static const struct {
  guint x, y, width, height;
  GstVideoRectangle shown;
} strays[] = {
  { 8, 4, 0, 9, { 0 } },
  { WIDTH, 0, 5, 5, { 0 } },
  { 60, 30, 100, 100, { 60, 30, 4, 2 } },
  { -3U, -2U, 8, 8, { 0, 0, 5, 6 } },
  { 5, 6, G_MAXUINT, G_MAXUINT, { 5, 6, 59, 26 } },
  { G_MAXINT, G_MAXINT, G_MAXUINT, G_MAXUINT, { 0 } },
  { G_MININT, G_MININT, G_MAXUINT, G_MAXUINT, { 0, 0, WIDTH, HEIGHT } },
};

GST_START_TEST (only_the_part_in_the_frame_counts)
{
  const GstVideoRectangle shown = strays[__i__].shown;
  GstBuffer *frame = frame_new ();
  const GstCudaOpsCropsMeta *meta;
  Rig *rig;

  gst_buffer_add_video_region_of_interest_meta (
      frame, "face", strays[__i__].x, strays[__i__].y, strays[__i__].width, strays[__i__].height);
  rig = play_whole ("expr=roi", gst_buffer_ref (frame));
  assert_mask (rig, WIDTH, shown);
  rig_finish (rig);

  rig = play_whole (
      "expr=a output-width=128 ! cudaexpr expr=roi output-width=64", gst_buffer_ref (frame));
  assert_mask (rig, WIDTH, shown);
  rig_finish (rig);

  rig = play_whole ("expr=a " CROPS, frame);
  meta = gst_cuda_ops_buffer_get_crops_meta (rig_wait_buffer (rig, 0));
  fail_unless (meta->n_crops == (shown.w > 0) && meta->n_dropped == 0);
  fail_unless (shown.w == 0 || memcmp (meta->crops, &shown, sizeof shown) == 0);
  rig_finish (rig);
}
GST_END_TEST

GST_START_TEST (regions_count_from_the_corner_of_a_cropped_buffer)
{
  GstBuffer *frame = frame_new ();
  GstVideoCropMeta *crop = gst_buffer_add_video_crop_meta (frame);
  Rig *rig;

  crop->x = 4;
  crop->y = 2;
  crop->width = 32;
  crop->height = 16;
  gst_buffer_add_video_meta (frame, 0, GST_VIDEO_FORMAT_GRAY8, WIDTH, HEIGHT);
  gst_buffer_add_video_region_of_interest_meta (frame, "face", 20, 0, 40, 10)->id = 7;
  rig = play ("expr=roi", "width=32,height=16", gst_buffer_ref (frame));
  assert_mask (rig, 32, (GstVideoRectangle){ 16, 0, 16, 8 });
  rig_finish (rig);

  rig = play ("expr=a " CROPS, "width=32,height=16", frame);
  fail_unless_equals_int (assert_crop (rig, 0, 20, 2)->id, 7);
  fail_if (gst_buffer_get_video_region_of_interest_meta (rig_wait_buffer (rig, 0)));
  rig_finish (rig);
}
GST_END_TEST

GST_START_TEST (the_first_regions_find_room)
{
  GstBuffer *frame = frame_new ();
  Rig *rig;

  for (guint i = 0; i < 5; i++)
    gst_buffer_add_video_region_of_interest_meta (frame, "face", 7 * i, 3 * i, 16, 8);
  rig = play_whole ("expr=a " CROPS, frame);
  for (guint i = 0; i < 3; i++)
    assert_crop (rig, i, 7 * i, 3 * i);
  fail_unless_equals_int (
      gst_cuda_ops_buffer_get_crops_meta (rig_wait_buffer (rig, 0))->n_dropped, 2);
  rig_expect_warning (rig, "5 regions", "crop-regions");
  rig_finish (rig);
}
GST_END_TEST

/* GstAnalytics is in the "bad" plugins, whose headers few machines have. */
static gpointer
analytics_symbol (const gchar *name)
{
  static GModule *library;
  gpointer symbol = NULL;

  library = library ? library : g_module_open ("libgstanalytics-1.0.so.0", G_MODULE_BIND_LOCAL);
  if (!library || !g_module_symbol (library, name, &symbol))
    test_skip ("this GStreamer has no %s", name);
  return symbol;
}

typedef gpointer (*AddRelations) (GstBuffer *buffer);

GST_START_TEST (detections_of_gst_analytics_are_regions)
{
  gboolean (*add) (gpointer, GQuark, gint, gint, gint, gint, gfloat, gpointer) =
      analytics_symbol ("gst_analytics_relation_meta_add_od_mtd");
  gboolean (*add_class) (gpointer, gfloat, GQuark, gpointer);
  const GQuark face = g_quark_from_static_string ("face");
  GstBuffer *frame;
  gpointer meta, handle[2];
  Rig *rig;

  if (!add)
    return;
  frame = frame_new ();
  meta = ((AddRelations) analytics_symbol ("gst_buffer_add_analytics_relation_meta")) (frame);
  add_class = analytics_symbol ("gst_analytics_relation_meta_add_one_cls_mtd");
  add_class (meta, 1, face, handle);
  add (meta, g_quark_from_static_string ("car"), 30, 20, 16, 8, 1, handle);
  add (meta, face, -4, 3, 20, 8, 1, handle);
  /* The same car, as some detectors tell it twice. */
  gst_buffer_add_video_region_of_interest_meta (frame, "car", 30, 20, 16, 8);

  rig = play_whole ("expr=roi roi-type=face", gst_buffer_ref (frame));
  assert_mask (rig, WIDTH, (GstVideoRectangle){ 0, 3, 16, 8 });
  rig_finish (rig);

  rig = play_whole (
      "expr=a output-width=128 ! cudaexpr expr=roi roi-type=face", gst_buffer_ref (frame));
  assert_mask (rig, 2 * WIDTH, (GstVideoRectangle){ 0, 6, 32, 16 });
  rig_finish (rig);

  /* Before 1.28 their own transform cannot shift them. */
  rig = play_whole (LETTERBOX " ! cudaexpr expr=roi roi-type=face", gst_buffer_ref (frame));
  assert_mask (rig, WIDTH, (GstVideoRectangle){ 0, 19, 16, 8 });
  rig_finish (rig);

  rig = play_whole (LETTERBOX " ! cudaexpr expr=a " CROPS, gst_buffer_ref (frame));
  fail_unless_equals_int (
      gst_cuda_ops_buffer_get_crops_meta (rig_wait_buffer (rig, 0))->n_crops, 2);
  rig_finish (rig);

  rig = play_whole ("expr=a " CROPS, frame);
  assert_crop (rig, 0, 30, 20);
  fail_unless_equals_int (assert_crop (rig, 1, 0, 3)->type, face);
  fail_unless_equals_int (assert_crop (rig, 1, 0, 3)->id, 2);
  fail_unless_equals_int (
      gst_cuda_ops_buffer_get_crops_meta (rig_wait_buffer (rig, 0))->n_crops, 2);
  rig_finish (rig);
}
GST_END_TEST

GST_START_TEST (a_turned_detection_is_enclosed)
{
  gboolean (*add) (gpointer, GQuark, gint, gint, gint, gint, gfloat, gfloat, gpointer) =
      analytics_symbol ("gst_analytics_relation_meta_add_oriented_od_mtd");
  GstBuffer *frame;
  gpointer handle[2];
  Rig *rig;

  if (!add)
    return;
  frame = frame_new ();
  /* About (30, 16), its corners come to lie 9.9 away along each axis. */
  add (((AddRelations) analytics_symbol ("gst_buffer_add_analytics_relation_meta")) (frame), 0, 20,
      12, 20, 8, G_PI_4, 1, handle);
  rig = play_whole ("expr=roi", frame);
  assert_mask (rig, WIDTH, (GstVideoRectangle){ 20, 6, 20, 20 });
  rig_finish (rig);
}
GST_END_TEST

GST_START_TEST (a_new_type_holds_for_the_next_frame)
{
  GstBuffer *frames[] = { frame_new (), buffer_stamp (frame_new (), PERIOD, PERIOD) };
  guint64 compiles;
  Rig *rig;

  for (guint i = 0; i < G_N_ELEMENTS (frames); i++) {
    gst_buffer_add_video_region_of_interest_meta (frames[i], "face", 1, 2, 3, 4);
    gst_buffer_add_video_region_of_interest_meta (frames[i], "plate", 20, 10, 8, 2);
  }
  rig = play_whole ("expr=roi roi-type=face", frames[0]);
  assert_mask (rig, WIDTH, (GstVideoRectangle){ 1, 2, 3, 4 });
  compiles = rig_stat (rig, "compiles");
  rig_clear_output (rig);
  rig_set (rig, "roi-type", "plate");
  feed_buffer (rig->feeds[0], frames[1]);
  assert_mask (rig, WIDTH, (GstVideoRectangle){ 20, 10, 8, 2 });
  fail_unless_equals_uint64 (rig_stat (rig, "compiles"), compiles);
  rig_finish (rig);
}
GST_END_TEST

GST_START_TEST (a_filter_stays_near_its_regions)
{
  GstBuffer *frame = frame_new ();
  guint8 pixels[HEIGHT][WIDTH];
  Rig *rig;

  gst_buffer_add_video_region_of_interest_meta (frame, "face", 50, 25, 30, 30);
  rig = play_whole ("expr=\"roi ? erode(a, 6) : a\"", frame);
  gst_buffer_extract (rig_wait_buffer (rig, 0), 0, pixels, sizeof pixels);
  for (gint y = 0; y < HEIGHT; y++) {
    for (gint x = 0; x < WIDTH; x++) {
      fail_unless_equals_int (
          pixels[y][x], x >= 50 && y >= 25 ? pixel_at (x - 6, y - 6) : pixel_at (x, y));
    }
  }
  rig_finish (rig);
}
GST_END_TEST

static Suite *
region_metas_suite (void)
{
  Suite *suite = suite_create ("region-metas");
  TCase *tc = test_case_new (suite, "general");

  tcase_add_loop_test (tc, only_the_part_in_the_frame_counts, 0, G_N_ELEMENTS (strays));
  tcase_add_test (tc, regions_count_from_the_corner_of_a_cropped_buffer);
  tcase_add_test (tc, the_first_regions_find_room);
  tcase_add_test (tc, detections_of_gst_analytics_are_regions);
  tcase_add_test (tc, a_turned_detection_is_enclosed);
  tcase_add_test (tc, a_new_type_holds_for_the_next_frame);
  tcase_add_test (tc, a_filter_stays_near_its_regions);
  return suite;
}

GST_CHECK_MAIN (region_metas);
