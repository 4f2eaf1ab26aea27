/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Fuzzes the way from caps and GstVideoMeta to passes. Whatever is accepted must keep every sample
 * inside its buffer, and small frames are then computed for ASan to watch.
 *
 * An input is "STREAM;STREAM", for sink_0 and sink_1, and a stream is "name,field=value,...". We
 * read that ourselves, because GStreamer's parser is not under test. Beside the fields of caps:
 *
 *   feature                       a caps feature
 *   size, offset0.., stride0..    the buffer; stride0 gives it a GstVideoMeta
 *   output, alpha                 output-type and process-alpha, on sink_0
 *   raw, mono                     sample-type and channels=1, on a raw sink_1
 */

#include <string.h>

#include "fuzz.h"
#include "gst/backend/cpu/evaluator.h"
#include "gst/format/caps.h"
#include "gst/backend/passes.h"

#define MAX_COMPUTED_BYTES 20000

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
  gst_caps_unref (gst_cuda_ops_caps_beside (layout, TRUE, TRUE));
  gst_caps_unref (gst_cuda_ops_caps_beside (layout, FALSE, FALSE));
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

static void
assert_inside (const GstCudaOpsPass *pass, const GstCudaOpsView *view, gsize size)
{
  const gint64 sample = gst_cuda_ops_encoding_size (&view->encoding);
  const gboolean listed = !view->dense && pass->lanes <= GST_CUDA_OPS_MAX_LISTED_LANES;

  for (guint i = 0; i < (listed ? pass->lanes : 1); i++) {
    const GstCudaOpsLane *lane = &view->lanes[i];
    gint64 down = (gint64) (pass->rows - 1) * lane->stride;
    gint64 across = view->dense
        ? (gint64) (pass->groups * pass->lanes - 1) * sample
        : (gint64) (pass->groups - 1) * lane->step + (listed ? 0 : (pass->lanes - 1) * view->pitch);

    g_assert_cmpint (lane->offset + MIN (down, 0), >=, 0);
    g_assert_cmpint (lane->offset + MAX (down, 0) + across + sample, <=, size);
  }
}

/* @sizes are those of the two inputs and of the output. */
static void
compute (GstCudaOpsPlan *plan, const gchar *text, const gsize sizes[3])
{
  g_autoptr (GstCudaOpsFormula) formula = gst_cuda_ops_formula_parse (text, NULL);
  g_autoptr (GstCudaOpsEvaluator) evaluator = gst_cuda_ops_evaluator_new (formula);
  g_autoptr (GArray) passes = g_array_new (FALSE, FALSE, sizeof (GstCudaOpsPass));
  const gboolean small = sizes[0] + sizes[1] + sizes[2] <= MAX_COMPUTED_BYTES;
  guint8 *memory[3];

  plan->formula = formula;
  gst_cuda_ops_plan_passes (plan, passes);
  for (guint i = 0; i < 3; i++)
    memory[i] = small ? g_malloc0 (sizes[i]) : NULL;

  for (guint i = 0; i < passes->len; i++) {
    const GstCudaOpsPass *pass = &g_array_index (passes, GstCudaOpsPass, i);

    g_assert_true (pass->output.dense && pass->groups > 0);
    assert_inside (pass, &pass->operands[0], sizes[0]);
    assert_inside (pass, &pass->operands[1], sizes[1]);
    assert_inside (pass, &pass->output, sizes[2]);
    if (small)
      gst_cuda_ops_evaluator_run (evaluator, pass, &(GstCudaOpsParameters){ 0 }, memory, memory[2]);
  }
  for (guint i = 0; i < 3; i++)
    g_free (memory[i]);
}

static void
try_streams (const GstCaps *first, const GstCaps *second, guint64 width)
{
  GstCudaOpsLayout main, other, output;
  GstCudaOpsPlan plan = { NULL, &main, &output, { &main, &other }, TRUE,
    get_number (first, "alpha", 0) != 0 };
  g_autoptr (GstCaps) result = NULL;
  gsize sizes[3];

  if (gst_cuda_ops_caps_are_raw (first) || !read_layout (&main, first))
    return;
  if (gst_cuda_ops_caps_are_raw (second)) {
    gst_cuda_ops_layout_init_raw (
        &other, get_type (second, "raw", 0), get_number (second, "mono", 0) != 0, &main);
  } else if (!read_layout (&other, second)) {
    return;
  }
  if (gst_cuda_ops_layout_mismatch (&other, &main))
    return;

  result = gst_cuda_ops_caps_with_type (
      first, &main, get_type (first, "output", main.encoding.type), NULL);
  if (!result || !read_layout (&output, result))
    return;

  sizes[0] = take_buffer (&main, first, width);
  sizes[1] = take_buffer (&other, second, width);
  sizes[2] = take_buffer (&output, NULL, width);
  /* Planar audio has a pass for each channel. */
  if (sizes[0] > 0 && sizes[1] > 0 && !(output.planar && output.channels > 64))
    compute (&plan, width % 2 ? "a + b" : "a + b * x * ch", sizes);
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
  streams = g_strsplit (g_strchomp (text), ";", 2);
  if (streams[0]) {
    g_autoptr (GstCaps) first = read_caps (streams[0]);
    g_autoptr (GstCaps) second = read_caps (streams[streams[1] ? 1 : 0]);

    try_streams (first, second, 1 + size % 40);
  }
  return 0;
}
