/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* NVMM as frames, with no pipeline: the import, real copies, the output pool, and CUDA arrays. */

#include "application.h"
#include "gst/memory/domain.h"
#include "gst/format/nvmm-formats.h"
#include "gst/memory/nvmm/pool.h"
#include "gst/memory/storage.h"
#include "nvmm-pictures.h"
#include "gst/memory/detach.h"

#define WIDTH 38
#define HEIGHT 6

#define CHECK(call) fail_unless (call, "%s", error ? error->message : "no error")

static const gchar *const formats[] = { "NV12", "I420", "RGBA", "GRAY8", "UYVY", "P010_10LE" };

static GstCaps *
caps_of (const Picture *picture)
{
  g_autofree gchar *text = picture_caps (picture);

  return gst_caps_from_string (text);
}

static GstCudaOpsFrame *
frame_like (const Picture *picture)
{
  g_autoptr (GstCaps) caps = caps_of (picture);
  GstCudaOpsLayout layout;

  fail_unless (gst_cuda_ops_layout_from_caps (&layout, caps, NULL));
  return gst_cuda_ops_frame_new (&layout);
}

static const GstCudaOpsDomain *
nvmm_domain (void)
{
  g_autoptr (GstCaps) caps = gst_caps_from_string ("video/x-raw(memory:NVMM)");

  return gst_cuda_ops_domain_for_caps (caps);
}

/* Takes @buffer. */
static GstCudaOpsFrame *
import (const Picture *like, GstBuffer *buffer)
{
  GstCudaOpsFrame *frame = frame_like (like);
  g_autoptr (GError) error = NULL;

  frame->source = buffer;
  CHECK (gst_cuda_ops_domain_fill_frame (nvmm_domain (), frame, buffer, &error));
  return frame;
}

/* More frames are kept than the pool has buffers, and each overwrites an earlier one. */
static void
check_copies (const NvmmKind *kind, const gchar *format)
{
  g_autoptr (Picture) like = picture_new (format, WIDTH, HEIGHT);
  g_autoptr (NvmmPool) pool = nvmm_pool_new (like, &kind->options);
  g_autoptr (GstCudaOpsDevice) device =
      nvmm_suits_cpu (&kind->options) ? NULL : gst_cuda_ops_device_get (0, NULL);
  GstCudaOpsFrame *frames[6];
  Picture *pictures[G_N_ELEMENTS (frames)];

  for (guint i = 0; i < G_N_ELEMENTS (frames); i++) {
    pictures[i] = picture_new_random (format, WIDTH, HEIGHT, i);
    frames[i] = import (like, nvmm_pack (pool, &pictures[i], NULL, 1));
    fail_unless (gst_cuda_ops_frame_check_reach (frames[i], device, FALSE, NULL));
    gst_cuda_ops_frame_detach (frames[i]);
  }
  for (guint i = 0; i < G_N_ELEMENTS (frames); i++) {
    picture_assert_buffer (pictures[i], frames[i]->region.pieces[0].buffer, kind->name);
    gst_cuda_ops_frame_unref (frames[i]);
    picture_free (pictures[i]);
  }
}

GST_START_TEST (test_detached_frames_are_real_copies)
{
  if (!nvmm_exists (&nvmm_kinds[__i__].options)) {
    test_skip ("this library has no %s memory", nvmm_kinds[__i__].name);
    return;
  }
  for (guint i = 0; i < G_N_ELEMENTS (formats); i++)
    check_copies (&nvmm_kinds[__i__], formats[i]);
}
GST_END_TEST;

GST_START_TEST (test_batch_has_its_filled_slots_and_their_sources)
{
  static const guint sources[] = { 9, 2, 5 };
  g_autoptr (Picture) a = picture_new_random ("NV12", WIDTH, HEIGHT, 1);
  g_autoptr (Picture) b = picture_new_random ("NV12", WIDTH, HEIGHT, 2);
  g_autoptr (NvmmPool) pool =
      nvmm_pool_new (a, &(SurfaceOptions){ nvmm_usual ().type, .batch_size = 4 });
  Picture *pictures[] = { a, b, a };
  g_autoptr (GstCudaOpsFrame) batch = import (a, nvmm_pack (pool, pictures, sources, 3));

  fail_unless_equals_int (gst_cuda_ops_frame_n_items (batch), 3);
  fail_unless_equals_int (batch->batch_size, 4);
  fail_unless (gst_cuda_ops_domain_weigh (nvmm_domain (), batch->source) >= 3 * batch->layout.size);

  gst_cuda_ops_frame_detach (batch);
  for (guint i = 0; i < 3; i++) {
    const GstCudaOpsFrame *item = gst_cuda_ops_frame_item (batch, i);

    fail_unless_equals_uint64 (item->source_id, sources[i]);
    fail_unless_equals_int (surfaces_source_of (batch->source, i), sources[i]);
    picture_assert_buffer (pictures[i], item->region.pieces[0].buffer, "item");
  }
}
GST_END_TEST;

static GstBuffer *
copy_to_pool (GstBufferPool *pool, const Picture *like, const GstCudaOpsFrame *input)
{
  g_autoptr (GstCudaOpsFrame) output = frame_like (like);
  g_auto (GstCudaOpsStorage) from = { 0 }, to = { 0 };
  g_autoptr (GError) error = NULL;
  GstBuffer *buffer = gst_cuda_ops_domain_alloc_frame (nvmm_domain (), pool, input, output, &error);

  CHECK (buffer && gst_cuda_ops_storage_map (&from, input, GST_MAP_READ, NULL, &error) &&
      gst_cuda_ops_storage_map (&to, output, GST_MAP_WRITE, NULL, &error));
  for (guint i = 0; i < to.n_items; i++) {
    gst_cuda_ops_planes_copy_on_cpu (
        &input->layout, gst_cuda_ops_storage_item (&to, i), gst_cuda_ops_storage_item (&from, i));
  }
  return buffer;
}

GST_START_TEST (test_pool_recycles_frames_like_the_input)
{
  SurfaceOptions options = nvmm_usual ();
  g_autoptr (Picture) like = picture_new ("NV12", WIDTH, HEIGHT);
  g_autoptr (GstCaps) caps = caps_of (like);
  g_autoptr (NvmmPool) ours = gst_cuda_ops_nvmm_pool_new (NULL, caps, NULL), theirs = NULL;
  gpointer earliest = NULL;

  options.batch_size = 3;
  if (!nvmm_suits_cpu (&options))
    options.type = GST_NVBUF_MEM_CUDA_UNIFIED;
  theirs = nvmm_pool_new (like, &options);

  for (guint n = 3; n > 0; n--) {
    g_autoptr (Picture) picture = picture_new_random ("NV12", WIDTH, HEIGHT, n);
    g_autoptr (GstCudaOpsFrame) input =
        import (like, nvmm_pack (theirs, (Picture *[]){ picture, picture, picture }, NULL, n));
    g_autoptr (GstBuffer) buffer = copy_to_pool (ours, like, input);
    const GstCudaOpsNvBufSurface *descriptor = surfaces_peek (buffer);

    nvmm_assert_slot (picture, buffer, n - 1, "output");
    fail_unless_equals_int (descriptor->n_filled, n);
    fail_unless_equals_int (descriptor->batch_size, 3);
    fail_unless_equals_int (descriptor->mem_type, options.type);
    earliest = earliest ? earliest : (gpointer) descriptor;
    fail_unless (descriptor == earliest);
  }
}
GST_END_TEST;

GST_START_TEST (test_format_numbers_carry_matrix_and_range)
{
  static const struct {
    const gchar *fields;
    guint number;
  } rows[] = {
    { "format=NV12,colorimetry=bt601", 6 },
    { "format=NV12,colorimetry=(string)1:4:5:4", 7 },
    { "format=NV12,colorimetry=bt709", 33 },
    { "format=I420,colorimetry=bt2020", 35 },
    { "format=YUY2,colorimetry=bt709", 14 },
    { "format=GRAY8", 1 },
    { "format=RGBA", 19 },
    { "format=GBR", 0 },
  };

  for (guint i = 0; i < G_N_ELEMENTS (rows); i++) {
    g_autofree gchar *text = g_strconcat ("video/x-raw,width=8,height=8,", rows[i].fields, NULL);
    g_autoptr (GstCaps) caps = gst_caps_from_string (text);
    GstCudaOpsLayout layout;

    fail_unless (gst_cuda_ops_layout_from_caps (&layout, caps, NULL));
    fail_unless_equals_int (gst_cuda_ops_nvmm_format_number (&layout), rows[i].number);
  }
}
GST_END_TEST;

/* As EGL gives a plane: an array of as many channels as a pixel has there. */
static gpointer
array_of_plane (gpointer driver, const GstCudaOpsLayout *layout, guint plane, guint8 *bytes)
{
  int (*create) (gpointer *, gconstpointer) = dlsym (driver, "cuArray3DCreate_v2");
  GstCudaOpsPlaneExtent extent = gst_cuda_ops_plane_extent (layout, plane);
  guint channels = layout->video->pixel_stride[plane];
  struct {
    size_t width, height, depth;
    unsigned format, channels, flags;
  } descriptor = { extent.row_bytes / channels, extent.rows, 0, 1, channels };
  GstCudaOpsCopy2D copy = { .row_bytes = extent.row_bytes, .rows = extent.rows };

  copy.from = (GstCudaOpsCopySide){ .memory_type = GST_CU_MEMORYTYPE_HOST,
    .host = bytes + layout->offsets[plane],
    .pitch = layout->strides[plane] };
  copy.to.memory_type = GST_CU_MEMORYTYPE_ARRAY;
  fail_unless_equals_int (create (&copy.to.array, &descriptor), 0);
  CU (cuMemcpy2DAsync_v2 ((gconstpointer) &copy, NULL));
  CU (cuStreamSynchronize (NULL));
  return copy.to.array;
}

static void
check_array_copy (gpointer driver, GstCudaOpsDevice *device, const gchar *format)
{
  int (*destroy) (GstCudaOpsAddress) = dlsym (driver, "cuArrayDestroy");
  g_autoptr (Picture) picture = picture_new_random (format, 1918, 1080, 1);
  g_autoptr (GstBuffer) packed = picture_pack (picture, PACKING_DEFAULT), copied = NULL;
  g_autoptr (GstCudaOpsFrame) frame = frame_like (picture);
  const GstCudaOpsLayout *layout = &frame->layout;
  GstCudaOpsPlanes from = { GST_CUDA_OPS_REACH_ARRAY }, to = { GST_CUDA_OPS_REACH_DEVICE };
  g_autofree guint8 *bytes = g_malloc (layout->size);
  g_autoptr (GError) error = NULL;
  GstCudaOpsAddress address;

  gst_buffer_extract (packed, 0, bytes, layout->size);
  for (guint i = 0; i < layout->video->n_planes; i++)
    from.item.planes[i].address = (guintptr) array_of_plane (driver, layout, i, bytes);
  CU (cuMemAlloc_v2 (&address, layout->size));
  to.item = gst_cuda_ops_item_at (layout, address);

  CHECK (gst_cuda_ops_planes_copy (layout, &to, &from, device, device->transfers, &error));
  copied = gst_buffer_new_wrapped (
      application_download (address, layout->size, device->transfers), layout->size);
  picture_assert_buffer (picture, copied, "copy of arrays");

  for (guint i = 0; i < layout->video->n_planes; i++)
    destroy (from.item.planes[i].address);
  CU (cuMemFree_v2 (address));
}

GST_START_TEST (test_block_linear_copy_on_real_arrays)
{
  g_autoptr (GstCudaOpsDevice) device = standin_get () ? NULL : gst_cuda_ops_device_get (0, NULL);

  if (!device) {
    test_skip ("real CUDA arrays need a real GPU");
    return;
  }
  application_open (0);
  for (guint i = 0; i < 4; i++)
    check_array_copy (dlopen ("libcuda.so.1", RTLD_NOW), device, formats[i]);
  application_close (0);
}
GST_END_TEST;

static Suite *
nvmm_frames_suite (void)
{
  Suite *suite = suite_create ("nvmm-frames");
  TCase *tcase = test_case_new (suite, "frames");

  tcase_add_test (tcase, test_format_numbers_carry_matrix_and_range);
  tcase_add_test (tcase, test_block_linear_copy_on_real_arrays);
  if (!surfaces_available ()) {
    g_print ("SKIP: frames in NVMM need a libnvbufsurface\n");
    return suite;
  }
  tcase_add_loop_test (tcase, test_detached_frames_are_real_copies, 0, N_NVMM_KINDS);
  tcase_add_test (tcase, test_batch_has_its_filled_slots_and_their_sources);
  tcase_add_test (tcase, test_pool_recycles_frames_like_the_input);
  return suite;
}

GST_CHECK_MAIN (nvmm_frames);
