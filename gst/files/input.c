/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "input.h"

#include <errno.h>
#include <fcntl.h>
#include <gst/base/gsttypefindhelper.h>
#include <gst/video/video.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "chain.h"
#include "gst/format/file-type.h"
#include "gst/format/npy.h"
#include "packages.h"
#include "peek.h"
#include "suffix.h"

#define VIDEO4LINUX_MAJOR 81
#define CAMERA_SCHEME "v4l2://"
#define PIXBUF "gdkpixbufdec"

#define PATIENCE (2 * G_TIME_SPAN_SECOND)

static gboolean
fail (GError **error, const gchar *message)
{
  g_set_error_literal (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_OPEN_READ, message);
  return FALSE;
}

gboolean
cudaops_input_has_caps (const CudaOpsInput *self, const gchar *media_type)
{
  return self->caps && gst_structure_has_name (gst_caps_get_structure (self->caps, 0), media_type);
}

static gboolean
is_media_type (const gchar *type)
{
  static const gchar *const containers[] = { "application/mxf", "application/ogg",
    "application/x-3gp", "application/x-apetag", "application/x-id3", "application/x-yuv4mpeg",
    NULL };

  return g_str_has_prefix (type, "audio/") || g_str_has_prefix (type, "video/") ||
      g_str_has_prefix (type, "image/") || g_strv_contains (containers, type);
}

/* Takes @caps. */
static const gchar *
media_type_of (GstCaps *caps)
{
  g_autoptr (GstCaps) owned = caps;
  const gchar *type = caps && gst_caps_get_size (caps) > 0
      ? g_intern_string (gst_structure_get_name (gst_caps_get_structure (caps, 0)))
      : NULL;

  return type && is_media_type (type) ? type : NULL;
}

static gboolean
is_npy (GBytes *opening)
{
  return g_bytes_get_size (opening) >= GST_CUDA_OPS_NPY_MAGIC_SIZE &&
      !memcmp (
          g_bytes_get_data (opening, NULL), GST_CUDA_OPS_NPY_MAGIC, GST_CUDA_OPS_NPY_MAGIC_SIZE);
}

/* The size of an array's pictures, if the formula should take it for such. */
static GstCaps *
guess_pictures (GBytes *opening)
{
  gsize size;
  const guint8 *data = g_bytes_get_data (opening, &size);
  const gsize length =
      size >= GST_CUDA_OPS_NPY_PREFIX_SIZE ? gst_cuda_ops_npy_header_size (data, NULL) : 0;
  GstCudaOpsNpyHeader header;
  guint rank;

  if (length == 0 || length > size || !gst_cuda_ops_npy_header_parse (&header, data, length, NULL))
    return NULL;
  rank = header.rank - (header.rank > 2 && header.shape[header.rank - 1] <= 4);
  return rank < 2
      ? NULL
      : gst_caps_new_simple ("video/x-raw", "width", G_TYPE_INT, (gint) header.shape[rank - 1],
            "height", G_TYPE_INT, (gint) header.shape[rank - 2], NULL);
}

/* Raw samples may hold anything, so a doubtful opening counts only with a name to match. A name
 * alone counts too, so that a damaged film is not read as floats. */
static const gchar *
find_type (GBytes *opening, const gchar *suffix)
{
  gsize size;
  const guint8 *data = g_bytes_get_data (opening, &size);
  const gchar *by_name, *by_content = NULL;

  by_name = *suffix ? media_type_of (gst_type_find_helper_for_extension (NULL, suffix)) : NULL;
  if (size > 0 && (by_name || !gst_cuda_ops_check_opening (data, size, GST_CUDA_OPS_UINT8, NULL)))
    by_content = media_type_of (gst_type_find_helper_for_data (NULL, data, size, NULL));
  return by_content ? by_content : by_name;
}

/* The elements that decodebin picks fail on TIFF, PGM and BMP, and may never end on GIF. */
static const gchar *
choose_picture_decoder (const CudaOpsInput *self)
{
  /* Only jpegdec reads one picture after another. */
  if (self->quirks.has_deep_colour ||
      (self->quirks.has_chroma && g_str_has_prefix (self->suffix, "jp") &&
          cudaops_require_element (PIXBUF, NULL)))
    return PIXBUF;
  if (g_str_equal (self->type, "image/jpeg"))
    return "jpegdec idct-method=islow";
  if (g_str_equal (self->type, "image/png"))
    return "pngdec";
  if (g_str_equal (self->type, "image/tiff"))
    return "image/tiff,framerate=0/1 ! avdec_tiff";
  if (g_str_equal (self->type, "image/x-portable-graymap"))
    return "image/x-portable-graymap,framerate=0/1 ! avdec_pgm";
  return g_str_equal (self->type, "image/bmp") || g_str_equal (self->type, "image/gif") ? PIXBUF
                                                                                        : NULL;
}

static gboolean
find_quirks (CudaOpsInput *self, gint fd, GBytes *opening, GError **error)
{
  g_autoptr (GMappedFile) file = self->size ? g_mapped_file_new_from_fd (fd, FALSE, NULL) : NULL;
  g_autoptr (GBytes) whole = file ? g_mapped_file_get_bytes (file) : NULL;

  self->quirks = cudaops_find_quirks (self->type, whole ? whole : opening, whole != NULL);
  if (self->quirks.ends_in_header)
    return fail (error, "It ends within its header.");
  if (self->quirks.is_cut_short) {
    self->warning = "is cut short, and is read as far as it goes.";
  } else if (self->quirks.has_deep_colour) {
    self->warning = "has 16-bit colour, of which GStreamer reads only 8 bits right. For all, save "
                    "it as .npy.";
  }
  return !self->quirks.has_more_pictures ||
      fail (error,
          "It has several pictures, of which GStreamer reads only the first. Convert it to a film "
          "or to .npy.");
}

static void
correct_range (CudaOpsInput *self)
{
  GstVideoInfo info;

  if (self->quirks.is_full_range && self->streams.video &&
      gst_video_info_from_caps (&info, self->streams.video) &&
      info.colorimetry.range != GST_VIDEO_COLOR_RANGE_0_255) {
    info.colorimetry.range = GST_VIDEO_COLOR_RANGE_0_255;
    self->colorimetry = gst_video_colorimetry_to_string (&info.colorimetry);
  }
}

static gboolean
probe_file (CudaOpsInput *self, GError **error)
{
  g_autoptr (CudaOpsLaunch) launch = cudaops_launch_new ();

  cudaops_chain_add_decoder (self, CUDAOPS_PROBE_SOURCE, CUDAOPS_PROBE_DECODER, FALSE, launch);
  return cudaops_streams_probe (&self->streams, launch, NULL, error);
}

/* What waits in a pipe may end before the first picture does. The run itself then tells more. */
static gboolean
probe_pipe (CudaOpsInput *self, GError **error)
{
  g_autoptr (CudaOpsLaunch) launch = cudaops_launch_new ();
  g_autoptr (GBytes) data = cudaops_peek (self->fd, CUDAOPS_MAX_PEEK_SIZE, PATIENCE);

  cudaops_launch_add (
      launch, "appsrc name=" CUDAOPS_PROBE_SOURCE " ! decodebin name=" CUDAOPS_PROBE_DECODER);
  if (cudaops_streams_probe (&self->streams, launch, data, NULL) || self->streams.has_video)
    return TRUE;
  if (self->streams.undecodable)
    return fail (error, self->streams.undecodable->message);
  self->streams.has_video = g_str_equal (self->type, "application/x-yuv4mpeg");
  return self->streams.has_video ||
      fail (error,
          "Its opening does not tell its streams, as that of most MP4 files does not. Give it as a "
          "file.");
}

static gboolean
examine_media (CudaOpsInput *self, gint fd, GBytes *opening, GError **error)
{
  self->is_encoded = TRUE;
  if (!find_quirks (self, fd, opening, error))
    return FALSE;
  self->picture_decoder = choose_picture_decoder (self);
  self->streams.has_video = self->picture_decoder != NULL;
  if (!self->picture_decoder && !(self->fd >= 0 ? probe_pipe : probe_file) (self, error))
    return FALSE;
  correct_range (self);
  return TRUE;
}

static gboolean
examine (CudaOpsInput *self, gint fd, GError **error)
{
  g_autoptr (GBytes) opening =
      cudaops_peek (fd, self->size ? CUDAOPS_MAX_PEEK_SIZE : GST_CUDA_OPS_OPENING_SIZE, PATIENCE);

  self->is_npy = is_npy (opening) && !cudaops_input_has_caps (self, "application/octet-stream");
  if (self->is_npy) {
    self->streams.video = guess_pictures (opening);
    return !self->caps || fail (error, "It is a .npy file, and caps are for bare samples.");
  }
  if (self->caps || cudaops_suffix_is_raw (self->suffix) ||
      cudaops_suffix_is_raw_media (self->suffix) ||
      g_hash_table_contains (self->options->properties, "sample-type"))
    return TRUE;
  if (g_str_equal (self->suffix, "npy"))
    return fail (error, "It does not open as a .npy file does. Write it with np.save().");
  self->type = find_type (opening, self->suffix);
  return !self->type || examine_media (self, fd, opening, error);
}

static gboolean
open_path (CudaOpsInput *self, GError **error)
{
  const gboolean is_stdin = g_str_equal (self->options->name, "-");
  struct stat status;
  gboolean is_good;
  gint fd;

  if (stat (self->path, &status) != 0)
    return fail (error, g_strerror (errno));
  if (S_ISDIR (status.st_mode))
    return fail (error, "It is a folder; name a file.");
  if (S_ISCHR (status.st_mode) && major (status.st_rdev) == VIDEO4LINUX_MAJOR) {
    self->is_camera = self->is_encoded = self->streams.has_video = TRUE;
    return TRUE;
  }
  if (S_ISREG (status.st_mode) && status.st_size == 0)
    return fail (error, "It is empty.");

  fd = is_stdin ? STDIN_FILENO : open (self->path, O_RDONLY | O_CLOEXEC);
  if (fd < 0)
    return fail (error, g_strerror (errno));
  if (S_ISREG (status.st_mode) && lseek (fd, 0, SEEK_CUR) == 0)
    self->size = status.st_size;
  else
    self->fd = fd;
  is_good = examine (self, fd, error);
  if (self->fd < 0 && !is_stdin)
    close (fd);
  return is_good;
}

static gboolean
open_uri (CudaOpsInput *self, GError **error)
{
  const gchar *suffix = self->suffix;
  g_autoptr (GstElement) source = NULL;

  self->is_npy = g_str_equal (suffix, "npy");
  self->is_encoded = !self->is_npy && !self->caps && !cudaops_suffix_is_raw (suffix) &&
      !g_str_equal (suffix, "cube");
  if (self->is_encoded)
    return probe_file (self, error);

  source = gst_element_make_from_uri (GST_URI_SRC, self->options->name, NULL, error);
  if (!source)
    return FALSE;
  gst_object_ref_sink (source);
  self->uri_source = GST_OBJECT_NAME (gst_element_get_factory (source));
  self->uri_property =
      g_object_class_find_property (G_OBJECT_GET_CLASS (source), "uri") ? "uri" : "location";
  return g_object_class_find_property (G_OBJECT_GET_CLASS (source), self->uri_property) ||
      fail (error, "Raw data cannot be read from such a URI. Save it as a file.");
}

static gchar *
path_of (const gchar *name)
{
  if (g_str_equal (name, "-"))
    return g_strdup ("/dev/stdin");
  if (!strstr (name, "://") || !gst_uri_is_valid (name) || g_file_test (name, G_FILE_TEST_EXISTS))
    return g_strdup (name);
  if (g_str_has_prefix (name, CAMERA_SCHEME))
    return g_strdup (name + strlen (CAMERA_SCHEME));
  return g_filename_from_uri (name, NULL, NULL);
}

static gboolean
locate (CudaOpsInput *self, GError **error)
{
  const gchar *name = self->options->name;
  g_autofree gchar *plain = NULL;

  self->path = path_of (name);
  plain = self->path ? g_strdup (self->path) : g_strndup (name, strcspn (name, "?#"));
  self->suffix = cudaops_suffix_of (plain);
  return (self->path ? open_path : open_uri) (self, error);
}

static gboolean
parse_caps (CudaOpsInput *self, GError **error)
{
  if (!self->options->caps)
    return TRUE;
  self->caps = gst_caps_from_string (self->options->caps);
  return (self->caps && gst_caps_get_size (self->caps) > 0) ||
      fail (error,
          "Its caps are not valid. Write them like video/x-raw,format=GRAY8,width=640,height=480.");
}

static gboolean
choose_media (CudaOpsInput *self, CudaOpsMedia preferred, GError **error)
{
  const gboolean has_sound = self->streams.sounds->len > 0;

  if (!self->is_encoded) {
    self->media = cudaops_input_has_caps (self, "audio/x-raw") ? CUDAOPS_MEDIA_AUDIO
        : cudaops_input_has_caps (self, "video/x-raw") ||
            cudaops_input_has_caps (self, "video/x-bayer")
        ? CUDAOPS_MEDIA_VIDEO
        : CUDAOPS_MEDIA_DATA;
  } else if (has_sound && preferred == CUDAOPS_MEDIA_AUDIO) {
    self->media = CUDAOPS_MEDIA_AUDIO;
  } else if (self->streams.undecodable) {
    g_propagate_error (error, g_error_copy (self->streams.undecodable));
    return FALSE;
  } else if (self->streams.has_video || has_sound) {
    self->media = self->streams.has_video ? CUDAOPS_MEDIA_VIDEO : CUDAOPS_MEDIA_AUDIO;
  } else {
    return fail (error, "It has neither pictures nor sound.");
  }
  return TRUE;
}

CudaOpsInput *
cudaops_input_open (
    const CudaOpsInputOptions *options, guint index, CudaOpsMedia preferred, GError **error)
{
  g_autoptr (CudaOpsInput) self = g_new (CudaOpsInput, 1);

  *self = (CudaOpsInput){ options, index, .fd = -1,
    .streams.sounds = g_ptr_array_new_with_free_func ((GDestroyNotify) gst_mini_object_unref) };
  if (parse_caps (self, error) && locate (self, error) && choose_media (self, preferred, error))
    return g_steal_pointer (&self);
  g_prefix_error (error, "%s: ", self->options->name);
  return NULL;
}

void
cudaops_input_free (CudaOpsInput *self)
{
  if (self->fd > STDIN_FILENO)
    close (self->fd);
  cudaops_streams_clear (&self->streams);
  gst_caps_replace (&self->caps, NULL);
  g_free (self->colorimetry);
  g_free (self->suffix);
  g_free (self->path);
  g_free (self);
}

gboolean
cudaops_input_is_picture (const CudaOpsInput *self)
{
  return self->type && g_str_has_prefix (self->type, "image/");
}
