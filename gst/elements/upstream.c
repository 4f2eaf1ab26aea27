/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "upstream.h"

#include <gst/base/gstbasetransform.h>

#include "gst/format/input-caps.h"

/* A longer chain is taken for a loop. */
#define MAX_LINKS 64

/* With GstBaseSrc's default, a file costs more in system calls than in arithmetic. */
#define DEFAULT_BLOCKSIZE 4096
#define LARGE_BLOCKSIZE (1 << 20)

/* The sink pad that feeds @src, or NULL in a source. */
static GstPad *
pad_before (GstPad *src)
{
  GstIterator *links = gst_pad_iterate_internal_links (src);
  GValue item = G_VALUE_INIT;
  GstPad *pad = NULL;

  if (links && gst_iterator_next (links, &item) == GST_ITERATOR_OK) {
    pad = g_value_dup_object (&item);
    g_value_unset (&item);
  }
  g_clear_pointer (&links, gst_iterator_free);
  return pad;
}

/* Whether @caps have the media of @own with another value of @field, or with @or_none without it.
 */
static gboolean
allow_other (const GstCaps *caps, const GstStructure *own, const gchar *field, gboolean or_none)
{
  for (guint i = 0; i < gst_caps_get_size (caps); i++) {
    const GstStructure *structure = gst_caps_get_structure (caps, i);
    const GValue *value = gst_structure_get_value (structure, field);

    if (gst_structure_has_name (structure, gst_structure_get_name (own)) &&
        (value ? gst_value_compare (value, gst_structure_get_value (own, field)) != GST_VALUE_EQUAL
               : or_none))
      return TRUE;
  }
  return FALSE;
}

/* No query tells a converter from a filter behind a decoder, which goes on offering every size. */
static gboolean
converts (GstPad *sink, const GstStructure *own, const gchar *field)
{
  g_autoptr (GstElement) element = gst_pad_get_parent_element (sink);
  g_autoptr (GstPad) src = gst_pad_get_peer (sink);
  g_autoptr (GstCaps) input = src ? gst_pad_get_current_caps (src) : NULL;
  g_autoptr (GstCaps) outputs = NULL;

  if (!input || !GST_IS_BASE_TRANSFORM (element) ||
      !GST_BASE_TRANSFORM_GET_CLASS (element)->transform_caps)
    return FALSE;
  outputs = GST_BASE_TRANSFORM_GET_CLASS (element)->transform_caps (
      GST_BASE_TRANSFORM (element), GST_PAD_SINK, input, NULL);
  return outputs && allow_other (outputs, own, field, TRUE);
}

/* Whether a converter or a source has chosen @field of @own, and nothing after it insists on that.
 */
static gboolean
was_chosen (GstPad *sink, const GstStructure *own, const gchar *field)
{
  g_autoptr (GstPad) pad = gst_object_ref (sink);

  for (guint i = 0; gst_structure_has_field (own, field) && i < MAX_LINKS; i++) {
    g_autoptr (GstPad) src = gst_pad_get_peer (pad);
    g_autoptr (GstCaps) current = src ? gst_pad_get_current_caps (src) : NULL;
    g_autoptr (GstCaps) offer = current ? gst_pad_query_caps (src, NULL) : NULL;

    if (!offer || allow_other (current, own, field, TRUE) ||
        !allow_other (offer, own, field, FALSE))
      return FALSE;
    gst_object_unref (pad);
    pad = pad_before (src);
    if (!pad || converts (pad, own, field))
      return TRUE;
  }
  return FALSE;
}

GstCudaOpsLeeway
gst_cuda_ops_upstream_find_leeway (GstPad *sink, const GstCaps *caps)
{
  const GstStructure *own = gst_caps_get_structure (caps, 0);

  if (gst_structure_has_name (own, "audio/x-raw")) {
    return (was_chosen (sink, own, "rate") ? GST_CUDA_OPS_LEEWAY_RATE : 0) |
        (was_chosen (sink, own, "channels") ? GST_CUDA_OPS_LEEWAY_CHANNELS : 0);
  }
  if (!gst_structure_has_name (own, "video/x-raw"))
    return 0;
  return (was_chosen (sink, own, "format") ? GST_CUDA_OPS_LEEWAY_FORMAT : 0) |
      (was_chosen (sink, own, "width") && was_chosen (sink, own, "height")
              ? GST_CUDA_OPS_LEEWAY_SIZE
              : 0);
}

gboolean
gst_cuda_ops_upstream_turns_upright (GstPad *sink)
{
  g_autoptr (GstPad) pad = gst_object_ref (sink);
  GstVideoOrientationMethod direction = GST_VIDEO_ORIENTATION_IDENTITY;

  for (guint i = 0; pad && direction != GST_VIDEO_ORIENTATION_AUTO && i < MAX_LINKS; i++) {
    g_autoptr (GstPad) src = gst_pad_get_peer (pad);
    g_autoptr (GstElement) element = src ? gst_pad_get_parent_element (src) : NULL;

    if (GST_IS_VIDEO_DIRECTION (element))
      g_object_get (element, "video-direction", &direction, NULL);
    gst_object_unref (pad);
    pad = src ? pad_before (src) : NULL;
  }
  return direction == GST_VIDEO_ORIENTATION_AUTO;
}

static gboolean
are_tensors (const GstCaps *caps)
{
  for (guint i = 0; i < gst_caps_get_size (caps); i++) {
    if (!gst_cuda_ops_structure_is_tensor (gst_caps_get_structure (caps, i)))
      return FALSE;
  }
  return TRUE;
}

gboolean
gst_cuda_ops_upstream_gives_only_tensors (GstPad *sink)
{
  g_autoptr (GstPad) pad = gst_object_ref (sink);

  for (guint i = 0; pad && i < MAX_LINKS; i++) {
    g_autoptr (GstPad) src = gst_pad_get_peer (pad);
    g_autoptr (GstCaps) caps = src ? gst_pad_get_pad_template_caps (src) : NULL;

    if (!caps || !gst_caps_is_any (caps))
      return caps && are_tensors (caps);
    gst_object_unref (pad);
    pad = pad_before (src);
  }
  return FALSE;
}

gboolean
gst_cuda_ops_upstream_is_source (GstPad *sink)
{
  g_autoptr (GstPad) src = gst_pad_get_peer (sink);
  g_autoptr (GstPad) before = src ? pad_before (src) : NULL;

  return src && !before;
}

/* Whether @sink answers a caps query with what several branches have in common, as that of a tee.
 */
static gboolean
forks (GstPad *sink)
{
  g_autoptr (GstElement) element = gst_pad_get_parent_element (sink);
  gboolean has_branches;

  if (!element || !GST_PAD_IS_PROXY_CAPS (sink))
    return FALSE;
  GST_OBJECT_LOCK (element);
  has_branches = element->numsrcpads > element->numsinkpads;
  GST_OBJECT_UNLOCK (element);
  return has_branches;
}

static gboolean
branches_disagree (GstPad *fork)
{
  g_autoptr (GstCaps) offer = gst_pad_peer_query_caps (fork, NULL);
  g_autoptr (GstCaps) common =
      gst_cuda_ops_caps_leave_a_choice (offer) ? gst_pad_query_caps (fork, offer) : NULL;

  return common && gst_caps_is_empty (common);
}

gboolean
gst_cuda_ops_upstream_is_contested (GstPad *sink)
{
  /* The question comes back to this pad and its like, which then give their first choice. */
  static GPrivate asking;
  g_autoptr (GstPad) pad = gst_object_ref (sink);
  gboolean contested = FALSE;

  if (g_private_get (&asking))
    return FALSE;
  g_private_set (&asking, sink);
  for (guint i = 0; pad && !contested && i < MAX_LINKS; i++) {
    g_autoptr (GstPad) src = gst_pad_get_peer (pad);

    gst_object_unref (pad);
    pad = src ? pad_before (src) : NULL;
    contested = pad && forks (pad) && branches_disagree (pad);
  }
  g_private_set (&asking, NULL);
  return contested;
}

GstElement *
gst_cuda_ops_upstream_neighbour (GstPad *sink)
{
  g_autoptr (GstPad) src = gst_pad_get_peer (sink);
  g_autoptr (GstElement) element = src ? gst_pad_get_parent_element (src) : NULL;
  g_autoptr (GstPad) before = NULL;

  if (element && g_str_equal (G_OBJECT_TYPE_NAME (element), "GstCapsFilter"))
    before = pad_before (src);
  return before ? gst_cuda_ops_upstream_neighbour (before) : g_steal_pointer (&element);
}

static gboolean
leaves_format_open (const GstCaps *caps)
{
  const GValue *format = gst_caps_get_size (caps) > 0
      ? gst_structure_get_value (gst_caps_get_structure (caps, 0), "format")
      : NULL;

  return format && !gst_value_is_fixed (format);
}

static gboolean
have_same_media (const GstCaps *caps, const GstCaps *other)
{
  return gst_caps_get_size (other) > 0 &&
      gst_structure_has_name (gst_caps_get_structure (caps, 0),
          gst_structure_get_name (gst_caps_get_structure (other, 0)));
}

GstCaps *
gst_cuda_ops_upstream_source_caps (GstPad *sink)
{
  g_autoptr (GstPad) pad = gst_object_ref (sink);
  g_autoptr (GstCaps) caps = gst_pad_peer_query_caps (pad, NULL);

  for (guint i = 0; leaves_format_open (caps) && i < MAX_LINKS; i++) {
    g_autoptr (GstPad) src = gst_pad_get_peer (pad);
    g_autoptr (GstCaps) earlier = NULL;

    gst_object_unref (pad);
    pad = src ? pad_before (src) : NULL;
    if (!pad)
      break;
    earlier = gst_pad_peer_query_caps (pad, NULL);
    if (!have_same_media (caps, earlier))
      return gst_pad_get_current_caps (src);
    gst_caps_replace (&caps, earlier);
  }
  return g_steal_pointer (&caps);
}

GstBaseSrc *
gst_cuda_ops_upstream_enlarge_blocks (GstPad *sink)
{
  g_autoptr (GstPad) src = gst_pad_get_peer (sink);
  g_autoptr (GstElement) source = src ? gst_pad_get_parent_element (src) : NULL;
  guint blocksize;
  gint n_buffers;

  if (!source || !g_str_equal (G_OBJECT_TYPE_NAME (source), "GstFileSrc"))
    return NULL;
  g_object_get (source, "blocksize", &blocksize, "num-buffers", &n_buffers, NULL);
  if (blocksize != DEFAULT_BLOCKSIZE || n_buffers >= 0)
    return NULL;
  gst_base_src_set_blocksize (GST_BASE_SRC (source), LARGE_BLOCKSIZE);
  return GST_BASE_SRC (g_steal_pointer (&source));
}

void
gst_cuda_ops_upstream_restore_blocks (GstBaseSrc *source)
{
  if (gst_base_src_get_blocksize (source) == LARGE_BLOCKSIZE)
    gst_base_src_set_blocksize (source, DEFAULT_BLOCKSIZE);
  gst_object_unref (source);
}
