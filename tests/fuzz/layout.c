/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Fuzzes the way from caps and GstVideoMeta to plans. Whatever is accepted must compile, and small
 * frames are then computed for ASan to watch.
 *
 * An input is "STREAM;STREAM;STREAM", for sink_0, sink_1 and what downstream takes, and a stream is
 * "name,field=value,...". We read that ourselves, because GStreamer's parser is not under test.
 * Beside the fields of caps:
 *
 *   feature                       a caps feature
 *   size, offset0.., stride0..    the buffer; stride0 gives it a GstVideoMeta
 *   output, alpha                 output-type and process-alpha, on sink_0
 *   raw, mono                     sample-type and channels=1, on a raw sink_1
 */

#include <string.h>

#include "fuzz.h"
#include "gst/backend/backend.h"
#include "gst/format/differences.h"
#include "gst/format/output-caps.h"

#define MAX_COMPUTED_BYTES 20000

static const gchar *const no_memories[] = { NULL };

static void
set_field (GstStructure *structure, const gchar *name, const gchar *text)
{
  g_auto (GStrv) parts = g_strsplit (text, "/", 2);
  gint64 n, d;

  if (!parts[0] || !g_ascii_string_to_signed (parts[0], 10, -G_MAXINT, G_MAXINT, &n, NULL))
    gst_structure_set (structure, name, G_TYPE_STRING, text, NULL);
  else if (parts[1] && g_ascii_string_to_signed (parts[1], 10, 1, G_MAXINT, &d, NULL))
    gst_structure_set (structure, name, GST_TYPE_FRACTION, (gint) n, (gint) d, NULL);
  else
    gst_structure_set (structure, name, G_TYPE_INT, (gint) n, NULL);
}

/* Names live for ever as quarks, and GLib leaks their table when it grows past 2,048. */
#define MAX_QUARK 1900

static gboolean
has_room_for (const gchar *name)
{
  static GQuark newest;

  if (!g_quark_try_string (name) && newest < MAX_QUARK)
    newest = g_quark_from_string (name);
  return g_quark_try_string (name) != 0;
}

static gboolean
is_name (const gchar *text)
{
  return g_ascii_isalpha (text[0]) && strlen (text) <= 24 &&
      text[strspn (text, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "/-_")] == '\0' &&
      has_room_for (text);
}

static GstCaps *
read_caps (const gchar *text)
{
  g_auto (GStrv) parts = g_strsplit (text, ",", -1);
  /* GStreamer itself warns of names like ANY, and of those from version 0.10. */
  gboolean named =
      parts[0] && is_name (parts[0]) && strchr (parts[0], '/') && !strstr (parts[0], "x-raw-");
  GstCaps *caps = gst_caps_new_empty_simple (named ? parts[0] : "other/nameless");

  for (guint i = 1; parts[0] && parts[i]; i++) {
    g_auto (GStrv) field = g_strsplit (parts[i], "=", 2);

    if (!field[0] || !field[1] || !is_name (field[0]))
      continue;
    if (g_str_equal (field[0], "feature") && is_name (field[1]) && !strpbrk (field[1], "/-_")) {
      g_autofree gchar *feature = g_strconcat ("memory:", field[1], NULL);

      if (!has_room_for (feature))
        continue;

      gst_caps_set_features (caps, 0, gst_caps_features_new (feature, NULL));
    }
    set_field (gst_caps_get_structure (caps, 0), field[0], field[1]);
  }
  return caps;
}

static gint64
get_number (const GstCaps *caps, const gchar *name, gint64 fallback)
{
  gint value;

  return gst_structure_get_int (gst_caps_get_structure (caps, 0), name, &value) ? value : fallback;
}

static GstCudaOpsSampleType
get_type (const GstCaps *caps, const gchar *name, GstCudaOpsSampleType fallback)
{
  return (guint64) get_number (caps, name, fallback) % GST_CUDA_OPS_N_SAMPLE_TYPES;
}

static void
add_meta (GstBuffer *buffer, const GstCaps *caps, const GstCudaOpsLayout *layout)
{
  GstVideoMeta *meta = gst_buffer_add_video_meta (buffer, 0, GST_VIDEO_FORMAT_GRAY8, 1, 1);

  meta->format = layout->video ? layout->video->format : GST_VIDEO_FORMAT_ENCODED;
  meta->n_planes = layout->video ? layout->video->n_planes : 1;
  meta->width = layout->width;
  meta->height = layout->height;
  for (guint i = 0; i < meta->n_planes; i++) {
    g_autofree gchar *offset = g_strdup_printf ("offset%u", i);
    g_autofree gchar *stride = g_strdup_printf ("stride%u", i);

    meta->offset[i] = get_number (caps, offset, (gint64) layout->offsets[i]);
    meta->stride[i] = get_number (caps, stride, layout->strides[i]);
  }
}

/* Fits @layout to the buffer that @caps describe. Gives its size, or 0 if it is refused. */
static gsize
fit_buffer (GstCudaOpsLayout *layout, const GstCaps *caps)
{
  static guint8 never_read;
  gsize size = ABS (get_number (caps, "size", (gint64) layout->size));
  g_autoptr (GstBuffer) buffer = NULL;
  g_autoptr (GError) error = NULL;

  if (size == 0)
    return 0;
  buffer = gst_buffer_new_wrapped_full (0, &never_read, size, 0, size, NULL, NULL);
  if (get_number (caps, "stride0", 0) != 0)
    add_meta (buffer, caps, layout);
  if (gst_cuda_ops_layout_fit_buffer (layout, buffer, &error))
    return size;
  g_assert_nonnull (error);
  return 0;
}

static gboolean
read_layout (GstCudaOpsLayout *layout, const GstCaps *caps)
{
  g_autoptr (GError) error = NULL;

  if (!gst_cuda_ops_layout_from_caps (layout, caps, &error)) {
    g_assert_nonnull (error);
    return FALSE;
  }
  g_assert_true (layout->size > 0 && layout->size <= GST_CUDA_OPS_MAX_FRAME_BYTES);
  g_free (gst_cuda_ops_layout_describe (layout));
  return TRUE;
}

/* The size of the buffer for @layout, or 0. Audio comes as @width samples of each channel. */
static gsize
take_buffer (GstCudaOpsLayout *layout, const GstCaps *caps, guint64 width)
{
  if (!gst_cuda_ops_layout_has_frames (layout)) {
    layout->width = width;
    return layout->size * width;
  }
  return caps && layout->family != GST_CUDA_OPS_FAMILY_RAW ? fit_buffer (layout, caps)
                                                           : layout->size;
}

static GstCudaOpsFrame *
frame_new (const GstCudaOpsLayout *layout, gsize size)
{
  GstCudaOpsFrame *frame = gst_cuda_ops_frame_new (layout);
  g_autoptr (GstBuffer) buffer = gst_buffer_new_wrapped (g_malloc0 (size), size);

  gst_cuda_ops_region_append (&frame->region, buffer, 0, size);
  return frame;
}

/* @sizes are those of the two inputs and of the output. */
static void
compute (const GstCudaOpsRequest *request, const GstCudaOpsLayout *output, const gsize sizes[3])
{
  static GstCudaOpsBackend *backend;
  g_autoptr (GstCudaOpsPlan) plan = gst_cuda_ops_plan_new (request, output, NULL, NULL);
  g_autoptr (GstCudaOpsFrame) first = NULL;
  g_autoptr (GstCudaOpsFrame) second = NULL;
  g_autoptr (GstCudaOpsFrame) result = NULL;
  GstCudaOpsJob job = { plan,
    .length = gst_cuda_ops_layout_has_frames (output) ? 1 : output->width };
  GstCudaOpsExecutable *executable;
  GstCudaOpsTask task = { 0 };

  g_assert_nonnull (plan);
  if (sizes[0] + sizes[1] + sizes[2] > MAX_COMPUTED_BYTES)
    return;

  if (!backend)
    backend = gst_cuda_ops_cpu_backend_new ();
  first = frame_new (request->inputs[0], sizes[0]);
  second = frame_new (request->inputs[1], sizes[1]);
  job.frames[GST_CUDA_OPS_RESULT_BUFFER] = result = frame_new (output, sizes[2]);
  GST_CUDA_OPS_FOR_EACH_BIT (i, plan->reads)
    job.frames[i] = gst_cuda_ops_buffers_at (plan->buffers, i)->pad == 0 ? first : second;
  executable = backend->prepare (backend, plan, FALSE, NULL);
  g_assert_true (backend->run (backend, executable, &job, &task, NULL));
  gst_cuda_ops_task_clear (&task);
  backend->release (backend, executable);
}

static void
try_output (const GstCudaOpsRequest *request, GstCaps *const caps[3], gsize sizes[3])
{
  g_auto (GstCudaOpsOutputFormat) output = { NULL };
  GstCudaOpsResultInfo result = { caps[0], request->inputs[0],
    .type_is_set = request->output_type >= 0, .memories = no_memories };

  if (!gst_cuda_ops_request_shape (request, &result.shape, NULL) ||
      !gst_cuda_ops_output_format_choose (&output, &result, caps[2], NULL))
    return;
  /* Video may add or drop alpha, and show grey as colour. */
  g_assert_true (output.layout.video || output.layout.channels == result.shape.channels ||
      output.layout.channels == result.shape.array_channels);
  sizes[2] = take_buffer (&output.layout, NULL, request->inputs[0]->width);
  compute (request, &output.layout, sizes);
}

static void
try_streams (GstCaps *const caps[3], guint64 width)
{
  g_autoptr (GstCudaOpsFormula) formula = gst_cuda_ops_source_parse (
      &(GstCudaOpsSource){ width % 2 ? "a + b" : "a + b * x * ch" }, NULL);
  GstCudaOpsLayout main, other;
  GstCudaOpsRequest request = { formula, { &main, &other },
    .output_type =
        get_number (caps[0], "output", -1) < 0 ? -1 : (gint) get_type (caps[0], "output", 0),
    .process_alpha = get_number (caps[0], "alpha", 0) != 0 };
  GstCudaOpsCapsQuery query = { caps[1], caps[1], caps[2], no_memories, no_memories };
  gsize sizes[3];

  if (gst_cuda_ops_caps_are_raw (caps[0]) || !read_layout (&main, caps[0]))
    return;
  gst_caps_unref (gst_cuda_ops_caps_for_secondary (&query, caps[0], width % 32));
  g_free (gst_cuda_ops_caps_find_difference ("sink_1", caps[1], caps[0], 0, G_MAXUINT));

  if (gst_cuda_ops_caps_are_raw (caps[1])) {
    gst_cuda_ops_layout_init_raw (
        &other, get_type (caps[1], "raw", 0), get_number (caps[1], "mono", 0) != 0, &main);
  } else if (!read_layout (&other, caps[1])) {
    return;
  }
  if (gst_cuda_ops_layout_mismatch (&other, &main, FALSE))
    return;

  sizes[0] = take_buffer (&main, caps[0], width);
  sizes[1] = take_buffer (&other, caps[1], width);
  if (sizes[0] > 0 && sizes[1] > 0)
    try_output (&request, caps, sizes);
}

int
LLVMFuzzerTestOneInput (const uint8_t *data, size_t size)
{
  g_autofree gchar *text = g_strndup ((const gchar *) data, size);
  g_auto (GStrv) streams = NULL;

  if (!gst_is_initialized ()) {
    g_setenv ("GST_REGISTRY_DISABLE", "yes", TRUE);
    gst_init (NULL, NULL);
  }

  /* A string in caps is always UTF-8. */
  if (!text || !g_utf8_validate (text, -1, NULL))
    return 0;
  streams = g_strsplit (g_strchomp (text), ";", 3);
  if (streams[0]) {
    g_autoptr (GstCaps) first = read_caps (streams[0]);
    g_autoptr (GstCaps) second = read_caps (streams[streams[1] ? 1 : 0]);
    g_autoptr (GstCaps) third =
        streams[1] && streams[2] ? read_caps (streams[2]) : gst_caps_new_any ();

    try_streams ((GstCaps *[]){ first, second, third }, 1 + size % 40);
  }
  return 0;
}
