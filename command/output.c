/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "output.h"

#include <gst/video/video.h>
#include <string.h>
#include <unistd.h>

#include "messages.h"
#include "gst/files/packages.h"
#include "gst/files/suffix.h"

/* Encoders default to a low, fixed bit rate, so each is set to a constant quality. Caps filters
 * have the element convert to what an encoder assumes, whatever its caps say. */
#define CONVERT_SOUND "audioconvert ! audioresample ! "
#define AAC CONVERT_SOUND "avenc_aac bitrate=192000"
#define OPUS CONVERT_SOUND "opusenc bitrate=128000"
#define VORBIS CONVERT_SOUND "vorbisenc quality=0.6"
#define H264 "x264enc pass=qual quantizer=18 vbv-buf-capacity=0 speed-preset=faster"
/* When it looks ahead, it loses the last frames. */
#define VP9 \
  "vp9enc end-usage=cq cq-level=20 target-bitrate=1000000000 lag-in-frames=0 deadline=1 " \
  "cpu-used=5 threads=8"
/* More channels would become the one that it lists first. */
#define MP3 \
  CONVERT_SOUND "audio/x-raw,channels=2;audio/x-raw,channels=1 " \
                "! lamemp3enc target=quality quality=2 ! xingmux"
#define JPEG "jpegenc quality=95"

#define SUBSAMPLED "video/x-raw,format={I420,I420_10LE}"
#define EVEN ",width=[2,32768,2],height=[2,32768,2]"
#define SRGB_OR_GREY "video/x-raw,format={RGB,RGBA},colorimetry=sRGB;video/x-raw,format={GRAY8,"
#define FULL_RANGE "video/x-raw,format=I420,colorimetry=1:4:0:0"

struct _CudaOpsFormat {
  const gchar *suffixes[4];
  const gchar *video_caps, *video; /* the encoder; NULL if it holds none */
  const gchar *audio; /* likewise */
  const gchar *muxer;
  const gchar *odd_caps; /* for a size that @video_caps cannot have */
  gboolean is_picture;
};

#define H264_VIDEO \
  .video_caps = SUBSAMPLED, .video = H264, .odd_caps = "video/x-raw,format={Y444,Y444_10LE}"
#define PICTURE(caps, encoder) .video_caps = caps, .video = encoder, .is_picture = TRUE

static const CudaOpsFormat npy = { { "npy" } };
static const CudaOpsFormat raw = { { "raw" } };
static const CudaOpsFormat formats[] = {
  { { "png" }, PICTURE (SRGB_OR_GREY "GRAY16_BE}", "pngenc snapshot=false") },
  { { "jpg", "jpeg" }, PICTURE (FULL_RANGE ";video/x-raw,format=GRAY8", JPEG) },
  { { "tif", "tiff" }, PICTURE (SRGB_OR_GREY "GRAY16_LE}", "avenc_tiff") },
  { { "mp4", "m4v" }, H264_VIDEO, .audio = AAC, .muxer = "mp4mux" },
  { { "mov" }, H264_VIDEO, .audio = AAC, .muxer = "qtmux" },
  { { "mkv" }, H264_VIDEO, .audio = OPUS, .muxer = "matroskamux" },
  { { "webm" }, SUBSAMPLED, VP9, OPUS, "webmmux" },
  { { "avi" }, FULL_RANGE, JPEG, "audioconvert ! audio/x-raw,format=S16LE", "avimux" },
  /* y4menc would write the padding of other sizes too. */
  { { "y4m" },
      "video/x-raw,format={I420,Y42B,Y444},colorimetry={bt709,bt601},"
      "width=[8,32768,8],height=[2,32768,2]",
      "y4menc" },
  { { "wav" }, .audio = "wavenc name=" CUDAOPS_WAV_WRITER },
  { { "flac" }, .audio = "audioconvert dithering=none ! flacenc" },
  { { "mp3" }, .audio = MP3 },
  { { "m4a" }, .audio = AAC, .muxer = "mp4mux" },
  { { "ogg" }, .audio = VORBIS, .muxer = "oggmux" },
  { { "opus" }, .audio = OPUS, .muxer = "oggmux" },
};

static const CudaOpsFormat *
find_format (const gchar *suffix)
{
  for (guint i = 0; i < G_N_ELEMENTS (formats); i++) {
    if (g_strv_contains (formats[i].suffixes, suffix))
      return &formats[i];
  }
  return g_str_equal (suffix, "npy") ? &npy : cudaops_suffix_is_raw (suffix) ? &raw : NULL;
}

static gboolean
refuse_format (const gchar *name, GError **error)
{
  g_autoptr (GString) known = g_string_new ("npy, raw");

  for (guint i = 0; i < G_N_ELEMENTS (formats); i++)
    g_string_append_printf (known, ", %s", formats[i].suffixes[0]);
  g_set_error (error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
      "'%s' names no format. End the output's name with one of these, or give it as --format: %s.",
      name, known->str);
  return FALSE;
}

/* As /dev/null is. */
static gboolean
is_special_file (const gchar *path)
{
  return g_file_test (path, G_FILE_TEST_EXISTS) && !g_file_test (path, G_FILE_TEST_IS_REGULAR);
}

gboolean
cudaops_output_init (CudaOpsOutput *self, const CudaOpsOptions *options, GError **error)
{
  const gchar *name = options->output;
  g_autofree gchar *suffix = NULL;

  *self = (CudaOpsOutput){ options, CUDAOPS_OUTPUT_FILE };
  if (!name && options->format) {
    g_set_error_literal (error, G_OPTION_ERROR, G_OPTION_ERROR_FAILED,
        "--format needs an output. For standard output, add -o -");
  }
  if (!name)
    return !options->format;

  suffix = options->format ? g_ascii_strdown (options->format, -1) : cudaops_suffix_of (name);
  self->format = find_format (suffix);
  self->sample_type = cudaops_suffix_sample_type (suffix);
  self->is_stdout = g_str_equal (name, "-") || g_str_equal (name, "/dev/stdout");
  if (self->is_stdout && !options->print_pipeline && isatty (STDOUT_FILENO)) {
    g_set_error_literal (error, G_OPTION_ERROR, G_OPTION_ERROR_FAILED,
        "Standard output is a terminal. Redirect it, or leave out -o to see the result.");
    return FALSE;
  }
  if (!self->format && (options->format || !(self->is_stdout || is_special_file (name))))
    return refuse_format (options->format ? options->format : name, error);
  self->is_sequence = self->format && self->format->is_picture &&
      g_regex_match_simple ("(^|/)[^%/]*%(0[1-9])?d[^%/]*$", name, G_REGEX_RAW, 0);
  return TRUE;
}

CudaOpsMedia
cudaops_output_get_preferred_media (const CudaOpsOutput *self)
{
  return self->options->audio || (self->format && self->format->audio && !self->format->video)
      ? CUDAOPS_MEDIA_AUDIO
      : CUDAOPS_MEDIA_VIDEO;
}

static gboolean
refuse (const CudaOpsInput *main, const gchar *why, GError **error)
{
  g_set_error (
      error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT, "%s: %s", main->options->name, why);
  return FALSE;
}

static gboolean
fit_without_file (CudaOpsOutput *self, const CudaOpsInput *main, GError **error)
{
  const CudaOpsOptions *options = self->options;

  if (!cudaops_options_get (options, "expr") && !cudaops_options_get (options, "location")) {
    self->kind = CUDAOPS_OUTPUT_NONE;
  } else if (main->media == CUDAOPS_MEDIA_DATA || options->json) {
    self->kind = CUDAOPS_OUTPUT_VALUES;
    self->format = &npy;
    if (options->print_pipeline)
      return refuse (main, "gst-launch-1.0 cannot print values. Name an output with -o.", error);
  } else {
    self->kind = CUDAOPS_OUTPUT_PLAYER;
    if (main->media == CUDAOPS_MEDIA_VIDEO && !options->print_pipeline && !g_getenv ("DISPLAY") &&
        !g_getenv ("WAYLAND_DISPLAY"))
      return refuse (main, "There is no display to show it on. Name an output with -o.", error);
  }
  return TRUE;
}

gboolean
cudaops_output_fit (CudaOpsOutput *self, const CudaOpsInput *main, GError **error)
{
  if (!self->options->output)
    return fit_without_file (self, main, error);
  if (!self->format)
    self->format = main->is_npy ? &npy : &raw;
  if (!self->format->video && !self->format->audio)
    return TRUE;
  if (main->media == CUDAOPS_MEDIA_AUDIO && !self->format->audio)
    return refuse (main, "It is sound, and the output's format holds only pictures.", error);
  if (main->media == CUDAOPS_MEDIA_AUDIO && self->format->video && main->streams.has_video)
    return refuse (main, "With --audio its pictures would be lost. Write a file of sound.", error);
  if (main->media == CUDAOPS_MEDIA_VIDEO && !self->format->video)
    return refuse (main, "It has no sound, and the output's format holds nothing else.", error);
  if (cudaops_input_is_picture (main) && !self->format->is_picture)
    return refuse (main,
        "It is one picture, and the output is a film. Give a film as the first input.", error);
  if (main->media == CUDAOPS_MEDIA_DATA && !self->format->video) {
    return refuse (main,
        "It has no sample rate. Give bare samples, such as those of -o x.f32, with an option like "
        "--a-caps=audio/x-raw,format=F32LE,rate=48000,channels=1,layout=interleaved",
        error);
  }
  return TRUE;
}

static gboolean
is_mp4 (const CudaOpsFormat *format)
{
  return format->muxer && g_str_equal (format->audio, AAC);
}

/* mp4mux and qtmux may swap the bytes of Opus's header, and players then skip 0.3 s. */
static gboolean
can_copy (const CudaOpsFormat *format, const GstCaps *sound)
{
  return cudaops_element_takes (format->muxer, sound) &&
      !(is_mp4 (format) &&
          gst_structure_has_name (gst_caps_get_structure (sound, 0), "audio/x-opus"));
}

static CudaOpsSound
choose_sound (const CudaOpsOutput *self, const CudaOpsInput *main)
{
  const GPtrArray *sounds = main->streams.sounds;

  if (main->media != CUDAOPS_MEDIA_VIDEO || sounds->len == 0 || self->options->mute ||
      !g_strcmp0 (cudaops_options_get (self->options, "emit"), "last"))
    return CUDAOPS_SOUND_NONE;
  if (self->kind == CUDAOPS_OUTPUT_PLAYER)
    return CUDAOPS_SOUND_DECODED;
  if (!self->format || !self->format->muxer)
    return CUDAOPS_SOUND_NONE;
  for (guint i = 0; i < sounds->len; i++) {
    if (!can_copy (self->format, sounds->pdata[i]))
      return CUDAOPS_SOUND_DECODED;
  }
  return CUDAOPS_SOUND_COPIED;
}

CudaOpsDemands
cudaops_output_get_demands (const CudaOpsOutput *self, const CudaOpsInput *main)
{
  return (CudaOpsDemands){ choose_sound (self, main), self->format != &npy,
    self->options->print_pipeline };
}

gboolean
cudaops_output_is_one_picture (const CudaOpsOutput *self)
{
  return self->format && self->format->is_picture && !self->is_sequence && !self->is_stdout;
}

void
cudaops_output_warn_of_size (const CudaOpsOutput *self, const GstCaps *caps)
{
  GstVideoInfo info;

  if (self->format && self->format->odd_caps && caps && gst_caps_is_fixed (caps) &&
      gst_structure_has_field (gst_caps_get_structure (caps, 0), "width") &&
      gst_video_info_from_caps (&info, caps) && (info.width | info.height) % 2) {
    cudaops_warn ("H.264 has %dx%d only in 4:4:4, which few players show. For 4:2:0, add "
                  "--output-width=%d --output-height=%d.",
        info.width, info.height, GST_ROUND_UP_2 (info.width), GST_ROUND_UP_2 (info.height));
  }
}

static gint
get_side (const CudaOpsOutput *self, const gchar *property)
{
  const gchar *text = cudaops_options_get (self->options, property);

  return text ? (gint) g_ascii_strtoll (text, NULL, 0) : 0;
}

static gboolean
has_even_size (const CudaOpsOutput *self, const CudaOpsInput *main)
{
  gint width = get_side (self, "output-width"), height = get_side (self, "output-height");

  if (!width && !height && main->streams.video) {
    gst_structure_get (gst_caps_get_structure (main->streams.video, 0), "width", G_TYPE_INT, &width,
        "height", G_TYPE_INT, &height, NULL);
  } else if (!width && !height) {
    return main->is_camera;
  }
  return width && height && (width | height) % 2 == 0;
}

/* Given both, the element takes 4:4:4 for any RGB, and few players show that. */
static void
describe_video_encoder (const CudaOpsOutput *self, const CudaOpsInput *main, CudaOpsLaunch *launch)
{
  const CudaOpsFormat *format = self->format;

  /* An array becomes only RGB or grey. */
  if (main->media == CUDAOPS_MEDIA_DATA)
    cudaops_launch_add (launch, "! video/x-raw ! cudaexpr expr=a backend=cpu");
  if (format->odd_caps && !has_even_size (self, main))
    cudaops_launch_add (launch, "! %s" EVEN ";%s", format->video_caps, format->odd_caps);
  else
    cudaops_launch_add (launch, "! %s", format->video_caps);
  cudaops_launch_add (launch, "! %s", format->video);
}

static void
describe_sink (const CudaOpsOutput *self, const gchar *location, CudaOpsLaunch *launch)
{
  if (self->is_stdout) {
    cudaops_launch_add (launch, "! fdsink name=" CUDAOPS_SINK " sync=false");
    return;
  }
  cudaops_launch_add (
      launch, "! %s name=" CUDAOPS_SINK, self->is_sequence ? "multifilesink" : "filesink");
  cudaops_launch_set (launch, CUDAOPS_SINK, "location", location);
}

static void
describe_file (const CudaOpsOutput *self, const CudaOpsInput *main, const gchar *location,
    CudaOpsLaunch *launch)
{
  const CudaOpsFormat *format = self->format;
  const CudaOpsSound sound = choose_sound (self, main);
  /* An index would have to go back to the start. */
  const gboolean has_fragments =
      is_mp4 (format) && (self->is_stdout || is_special_file (self->options->output));

  if (format == &npy)
    cudaops_launch_add (launch, "! application/x-npy");
  else if (format == &raw)
    cudaops_launch_add (launch, "! application/octet-stream");
  else if (main->media == CUDAOPS_MEDIA_AUDIO)
    cudaops_launch_add (launch, "! %s", format->audio);
  else
    describe_video_encoder (self, main, launch);

  /* Fragments have no edit list to make up for the delay of B-frames. */
  if (has_fragments && main->media != CUDAOPS_MEDIA_AUDIO)
    cudaops_launch_add (launch, "bframes=0");
  if (format->muxer)
    cudaops_launch_add (launch, "! %s name=" CUDAOPS_MUXER, format->muxer);
  if (has_fragments)
    cudaops_launch_add (launch, "fragment-duration=1000 streamable=true");
  describe_sink (self, location, launch);

  for (guint i = 0; sound != CUDAOPS_SOUND_NONE && i < main->streams.sounds->len; i++) {
    cudaops_chain_add_sound (main, sound, i, launch);
    if (sound == CUDAOPS_SOUND_DECODED)
      cudaops_launch_add (launch, "! %s", format->audio);
    cudaops_launch_add (launch, "! " CUDAOPS_MUXER ".audio_%u", i);
  }
}

static void
describe_player (const CudaOpsOutput *self, const CudaOpsInput *main, CudaOpsLaunch *launch)
{
  const gboolean is_still = cudaops_input_is_picture (main) ||
      !g_strcmp0 (cudaops_options_get (self->options, "emit"), "last");

  if (main->media == CUDAOPS_MEDIA_AUDIO) {
    cudaops_launch_add (launch, "! " CONVERT_SOUND "autoaudiosink name=" CUDAOPS_SINK);
    return;
  }
  cudaops_launch_add (launch, "%s! videoconvert ! videoscale ! autovideosink name=" CUDAOPS_SINK,
      is_still ? "! videoconvert ! imagefreeze " : "");
  if (choose_sound (self, main) != CUDAOPS_SOUND_NONE) {
    cudaops_chain_add_sound (main, CUDAOPS_SOUND_DECODED, 0, launch);
    cudaops_launch_add (launch, "! " CONVERT_SOUND "autoaudiosink");
  }
}

void
cudaops_output_describe (const CudaOpsOutput *self, const CudaOpsInput *main, const gchar *location,
    CudaOpsLaunch *launch)
{
  if (self->kind == CUDAOPS_OUTPUT_NONE)
    cudaops_launch_add (launch, "! fakesink name=" CUDAOPS_SINK);
  else if (self->kind == CUDAOPS_OUTPUT_PLAYER)
    describe_player (self, main, launch);
  else
    describe_file (self, main, location, launch);
}
