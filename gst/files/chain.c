/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "chain.h"

#include <gst/video/video.h>
#include <unistd.h>

#include "gst/format/formats.h"
#include "packages.h"
#include "suffix.h"

#define ANY_VIDEO "video/x-raw(ANY)"
#define DEFAULT_RATE 25
#define DATA_BLOCKSIZE (1 << 20)

/* Whether rawvideoparse can cut the file into frames. Otherwise its blocks must be frames. */
static gboolean
has_plain_frames (const CudaOpsInput *input, GstVideoInfo *info)
{
  return cudaops_input_has_caps (input, "video/x-raw") && !input->options->blocksize &&
      !g_hash_table_contains (input->options->properties, "packing") &&
      gst_caps_is_fixed (input->caps) && gst_video_info_from_caps (info, input->caps) &&
      GST_VIDEO_INFO_COMP_PSTRIDE (info, 0) > 0;
}

/* Files have dense rows, which GStreamer would take to be padded. */
static void
make_dense (GstVideoInfo *info)
{
  info->size = 0;
  for (guint plane = 0; plane < GST_VIDEO_INFO_N_PLANES (info); plane++) {
    gint stride = 0, rows = 0;

    for (guint i = 0; i < GST_VIDEO_INFO_N_COMPONENTS (info); i++) {
      if (GST_VIDEO_INFO_COMP_PLANE (info, i) == plane) {
        stride = MAX (
            stride, GST_VIDEO_INFO_COMP_WIDTH (info, i) * GST_VIDEO_INFO_COMP_PSTRIDE (info, i));
        rows = GST_VIDEO_INFO_COMP_HEIGHT (info, i);
      }
    }
    info->stride[plane] = stride;
    info->offset[plane] = info->size;
    info->size += (gsize) stride * rows;
  }
}

static gboolean
check_header (const CudaOpsInput *input, GError **error)
{
  if (input->caps || input->is_encoded || input->is_npy ||
      !cudaops_suffix_is_raw_media (input->suffix) ||
      g_hash_table_contains (input->options->properties, "sample-type"))
    return TRUE;
  g_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_TYPE_NOT_FOUND,
      "%s: It has no header. Say what it holds, as with --%c-caps=%s", input->options->name,
      'a' + input->index,
      g_str_equal (input->suffix, "pcm")
          ? "audio/x-raw,format=S16LE,rate=48000,channels=2,layout=interleaved"
          : "video/x-raw,format=I420,width=640,height=480");
  return FALSE;
}

/* A parser would drop what is left over. */
gboolean
cudaops_chain_check (const CudaOpsInput *input, GError **error)
{
  GstVideoInfo info;

  if (!has_plain_frames (input, &info))
    return check_header (input, error);
  make_dense (&info);
  if (info.size > 0 && input->size % info.size == 0)
    return TRUE;
  g_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
      "%s: Its %" G_GOFFSET_FORMAT " bytes are no whole number of frames of %zu. Check its caps.",
      input->options->name, input->size, info.size);
  return FALSE;
}

static void
describe_frames (GstVideoInfo *info, CudaOpsLaunch *launch)
{
  g_autoptr (GString) strides = g_string_new (NULL);
  g_autoptr (GString) offsets = g_string_new (NULL);
  g_autofree gchar *colorimetry = gst_video_colorimetry_to_string (&info->colorimetry);

  make_dense (info);
  for (guint plane = 0; plane < GST_VIDEO_INFO_N_PLANES (info); plane++) {
    g_string_append_printf (strides, "%s%d", plane ? "," : "", info->stride[plane]);
    g_string_append_printf (offsets, "%s%zu", plane ? "," : "", info->offset[plane]);
  }
  cudaops_launch_add (launch,
      "! rawvideoparse format=%d width=%d height=%d framerate=%d/%d pixel-aspect-ratio=%d/%d "
      "plane-strides=<%s> plane-offsets=<%s> frame-size=%zu",
      GST_VIDEO_INFO_FORMAT (info), info->width, info->height,
      info->fps_n ? info->fps_n : DEFAULT_RATE, info->fps_n ? info->fps_d : 1, info->par_n,
      info->par_d, strides->str, offsets->str, info->size);
  if (colorimetry && GST_VIDEO_INFO_IS_YUV (info))
    cudaops_launch_add (launch, "! capssetter caps=video/x-raw,colorimetry=%s", colorimetry);
}

static guint
blocksize (const CudaOpsInput *input)
{
  const gboolean is_one_frame = input->caps && !cudaops_input_has_caps (input, "audio/x-raw") &&
      !has_plain_frames (input, &(GstVideoInfo){ NULL });

  if (input->options->blocksize > 0)
    return input->options->blocksize;
  if (input->picture_decoder || is_one_frame)
    return MIN (input->size, G_MAXINT);
  return input->is_encoded ? 0 : DATA_BLOCKSIZE;
}

static void
describe_source (
    const CudaOpsInput *input, const gchar *name, gboolean by_name, CudaOpsLaunch *launch)
{
  if (input->is_camera) {
    cudaops_launch_add (launch, "v4l2src name=%s", name);
    cudaops_launch_set (launch, name, "device", input->path);
    return;
  }
  if (!input->path) {
    cudaops_launch_add (launch, "%s name=%s", input->uri_source, name);
    cudaops_launch_set (launch, name, input->uri_property, input->options->name);
  } else if (input->fd == STDIN_FILENO || (input->fd >= 0 && !by_name)) {
    cudaops_launch_add (launch, "fdsrc name=%s fd=%d", name, input->fd);
  } else {
    cudaops_launch_add (launch, "filesrc name=%s", name);
    cudaops_launch_set (launch, name, "location", input->path);
  }
  if (blocksize (input) > 0)
    cudaops_launch_add (launch, "blocksize=%u", blocksize (input));
}

static void
describe_caps (const CudaOpsInput *input, CudaOpsLaunch *launch)
{
  g_autofree gchar *name = g_strdup_printf ("%c_caps", 'a' + input->index);
  GstVideoInfo info;

  if (!input->is_camera && has_plain_frames (input, &info)) {
    describe_frames (&info, launch);
    return;
  }
  cudaops_launch_add (launch, "! capsfilter name=%s", name);
  cudaops_launch_set (launch, name, "caps", input->options->caps);
  /* Without the queue it would pull its data, and miss the caps. */
  if (cudaops_input_has_caps (input, "audio/x-raw"))
    cudaops_launch_add (launch, "! queue ! rawaudioparse use-sink-caps=true");
}

void
cudaops_chain_add_decoder (const CudaOpsInput *input, const gchar *source, const gchar *decoder,
    gboolean by_name, CudaOpsLaunch *launch)
{
  if (!input->path) {
    cudaops_launch_add (launch, "uridecodebin name=%s", decoder);
    cudaops_launch_set (launch, decoder, "uri", input->options->name);
    return;
  }
  describe_source (input, source, by_name, launch);
  if (input->caps)
    describe_caps (input, launch);
  cudaops_launch_add (launch, "! %s name=%s",
      input->picture_decoder ? input->picture_decoder : "decodebin", decoder);
}

static const gchar *
track_type (const CudaOpsInput *input, CudaOpsSound sound, guint track)
{
  return sound == CUDAOPS_SOUND_COPIED
      ? gst_structure_get_name (gst_caps_get_structure (input->streams.sounds->pdata[track], 0))
      : "audio/x-raw";
}

/* Streams that nothing takes are not decoded. */
static void
describe_choice (const CudaOpsInput *input, CudaOpsSound sound, CudaOpsLaunch *launch)
{
  const gchar *wanted = input->media == CUDAOPS_MEDIA_VIDEO ? ANY_VIDEO : "audio/x-raw";
  g_autoptr (GString) caps = g_string_new (wanted);

  for (guint i = 0; sound != CUDAOPS_SOUND_NONE && i < input->streams.sounds->len; i++)
    g_string_append_printf (caps, ";%s", track_type (input, sound, i));
  if (!input->picture_decoder)
    cudaops_launch_add (launch, "expose-all-streams=false caps=%s ! %s", caps->str, wanted);
}

static gboolean
needs_converter (const CudaOpsInput *input)
{
  GstVideoInfo info;

  return input->streams.video && gst_video_info_from_caps (&info, input->streams.video) &&
      !gst_cuda_ops_video_format_find (GST_VIDEO_INFO_NAME (&info));
}

static void
describe_video (const CudaOpsInput *input, gboolean upright, CudaOpsLaunch *launch)
{
  if (input->colorimetry)
    cudaops_launch_add (launch, "! capssetter caps=video/x-raw,colorimetry=%s", input->colorimetry);
  if (input->quirks.orientation)
    cudaops_launch_add (launch, "! taginject tags=image-orientation=%s", input->quirks.orientation);
  if (needs_converter (input))
    cudaops_launch_add (launch, "! videoconvert ! video/x-raw,format={AYUV,AYUV64,RGBA}");
  if (!upright || !(input->quirks.orientation || input->streams.is_turned))
    return;
  /* Where it need not convert, videoconvert may change the label of the range, and not the range.
   */
  if (input->streams.video && !cudaops_element_takes ("videoflip", input->streams.video))
    cudaops_launch_add (launch, "! videoconvert");
  cudaops_launch_add (launch, "! videoflip video-direction=auto");
}

/* The other inputs follow the first, whose layout the output takes. Some decoders give planes. */
static void
describe_audio (const CudaOpsInput *input, CudaOpsLaunch *launch)
{
  if (input->index > 0)
    cudaops_launch_add (launch, "! audioconvert dithering=none ! audioresample");
  else if (input->is_encoded && g_strcmp0 (input->type, "audio/x-wav") != 0)
    cudaops_launch_add (launch, "! audioconvert dithering=none ! audio/x-raw,layout=interleaved");
}

void
cudaops_chain_add (const CudaOpsInput *input, const CudaOpsDemands *demands, CudaOpsLaunch *launch)
{
  const gchar source[] = { 'a' + input->index, '\0' };
  g_autofree gchar *decoder = g_strconcat (source, "_streams", NULL);

  if (input->is_encoded) {
    cudaops_chain_add_decoder (input, source, decoder, demands->by_name, launch);
    describe_choice (input, demands->sound, launch);
  } else {
    describe_source (input, source, demands->by_name, launch);
    if (input->caps)
      describe_caps (input, launch);
  }
  if (input->media == CUDAOPS_MEDIA_VIDEO)
    describe_video (input, demands->upright, launch);
  else if (input->media == CUDAOPS_MEDIA_AUDIO)
    describe_audio (input, launch);
  cudaops_launch_add (launch, "! " CUDAOPS_ELEMENT ".sink_%u", input->index);
}

/* The queue has no bound, since an encoder may hold back any number of frames. */
void
cudaops_chain_add_sound (
    const CudaOpsInput *input, CudaOpsSound sound, guint track, CudaOpsLaunch *launch)
{
  const gchar *type = track_type (input, sound, track);

  cudaops_launch_add (launch,
      "%c_streams. ! %s ! queue max-size-buffers=0 max-size-bytes=0 max-size-time=0",
      'a' + input->index, type);
  /* A muxer needs other headers than a demuxer gives. */
  if (g_str_equal (type, "audio/x-flac"))
    cudaops_launch_add (launch, "! flacparse");
}
