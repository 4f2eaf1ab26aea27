/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "arrangement.h"

#include <string.h>

#define refuse gst_cuda_ops_npy_refuse
#define count_of gst_cuda_ops_npy_header_count

/* A load numbers the samples of its three innermost runs of axes in float32. */
#define MAX_MERGED_LENGTH (1 << 24)

/* Shapes */

/* The length of an axis, counted from the last. */
static guint64
length_at (const GstCudaOpsNpyHeader *header, guint axis)
{
  return axis < header->rank ? header->shape[header->rank - 1 - axis] : 1;
}

/* Makes @self the shape that both broadcast to, if there is one. */
static gboolean
broadcast (GstCudaOpsNpyHeader *self, const GstCudaOpsNpyHeader *other)
{
  GstCudaOpsNpyHeader both = *self;

  both.rank = MAX (self->rank, other->rank);
  for (guint i = 0; i < both.rank; i++) {
    const guint64 own = length_at (self, i), wanted = length_at (other, i);

    if (own != wanted && own != 1 && wanted != 1)
      return FALSE;
    both.shape[both.rank - 1 - i] = own == 1 ? wanted : own;
  }
  *self = both;
  return TRUE;
}

/* The axis, counted from the last, that is at @place from the innermost in the walk. */
static guint
axis_at (const GstCudaOpsArrangement *self, guint place)
{
  return self->common.fortran ? self->common.rank - 1 - place : place;
}

static guint32
lacking_axes (const GstCudaOpsArrangement *self, const GstCudaOpsNpyHeader *part)
{
  guint32 axes = 0;

  for (guint i = self->has_channels; i < self->common.rank; i++) {
    const guint axis = axis_at (self, i);

    axes |= (guint32) (length_at (part, axis) != length_at (&self->common, axis)) << i;
  }
  return axes;
}

static gboolean
has_own_channels (
    const GstCudaOpsArrangement *self, const GstCudaOpsNpyHeader *header, guint channels)
{
  return self->channels <= 1 && channels > 1 && header->rank == self->main.rank + 1;
}

/* Where it suits the last axes as well as the first, NumPy's rule holds. */
static gboolean
lacks_channels (const GstCudaOpsArrangement *self, const GstCudaOpsNpyHeader *header)
{
  const gsize size = header->rank * sizeof *header->shape;

  return self->channels > 1 && header->rank + 1 == self->main.rank &&
      memcmp (header->shape, self->main.shape, size) == 0 &&
      memcmp (header->shape, self->main.shape + 1, size) != 0;
}

/* The shape by which @header broadcasts, and its number of channels. An axis that a property has
 * made channels takes no part: it is the formula that has to suit those. */
static GstCudaOpsNpyHeader
align (const GstCudaOpsArrangement *self, const GstCudaOpsNpyHeader *header, guint channels,
    guint64 *n_channels)
{
  GstCudaOpsNpyHeader part = *header;

  *n_channels = self->has_channels || has_own_channels (self, header, channels)
      ? gst_cuda_ops_npy_header_last_axis (header)
      : 1;
  if (has_own_channels (self, header, channels)) {
    part.rank--;
  } else if (channels <= 1 && lacks_channels (self, header)) {
    part.shape[part.rank++] = *n_channels = 1;
  } else if (self->channels > 1 && gst_cuda_ops_npy_header_last_axis (header) != self->channels &&
      header->rank > 0) {
    part.shape[part.rank - 1] = 1;
  }
  return part;
}

static gchar *
advise_on_shape (const GstCudaOpsNpyHeader *header, const GstCudaOpsNpyHeader *other)
{
  g_autofree gchar *shape = gst_cuda_ops_npy_header_print_shape (other);
  GstCudaOpsNpyHeader column = *header;

  if (count_of (header) == count_of (other))
    return g_strdup_printf ("Save np.reshape(x, %s)", shape);
  while (column.rank < other->rank) {
    GstCudaOpsNpyHeader both = *other;

    column.shape[column.rank++] = 1;
    if (broadcast (&both, &column)) {
      g_autofree gchar *text = gst_cuda_ops_npy_header_print_shape (&column);

      return g_strdup_printf ("Axes meet from the last, so save np.reshape(x, %s)", text);
    }
  }
  return g_strdup ("Cut or pad them to one shape");
}

static gboolean
refuse_pair (const GstCudaOpsNpyHeader *header, const GstCudaOpsNpyHeader *other,
    const gchar *whose, GError **error)
{
  g_autofree gchar *shape = gst_cuda_ops_npy_header_print_shape (other);
  g_autofree gchar *advice = advise_on_shape (header, other);

  return refuse (
      error, header, ", which does not broadcast with the %s of %s. %s", shape, whose, advice);
}

/* Samples */

/* Names the first of the earlier arrays that the one on @pad does not suit. */
static gboolean
refuse_pad (
    const GstCudaOpsArrayInput *arrays, const GstCudaOpsNpyHeader *parts, guint pad, GError **error)
{
  g_autofree gchar *name = NULL;
  guint other = 0;

  while (!arrays[other].header || broadcast ((GstCudaOpsNpyHeader[]){ parts[other] }, &parts[pad]))
    other++;
  name = g_strdup_printf ("sink_%u", other);
  refuse_pair (arrays[pad].header, arrays[other].header, name, error);
  g_prefix_error (error, "sink_%u ", pad);
  return FALSE;
}

static gboolean
broadcast_all (GstCudaOpsArrangement *self, const GstCudaOpsArrayNeeds *needs,
    const GstCudaOpsArrayInput *arrays, GError **error)
{
  GstCudaOpsNpyHeader parts[GST_CUDA_OPS_MAX_INPUTS];
  guint64 channels;

  self->result.rank = 0;
  for (guint pad = 0; pad < GST_CUDA_OPS_MAX_INPUTS; pad++) {
    const GstCudaOpsArrayInput *array = &arrays[pad];

    parts[pad] = pad > 0 && array->header ? align (self, array->header, array->channels, &channels)
                                          : self->main;
    if (!broadcast (&self->common, &parts[pad]))
      return refuse_pad (arrays, parts, pad, error);
    if (!needs->statistic || needs->result_pads >> pad & 1)
      broadcast (&self->result, &parts[pad]);
  }
  return TRUE;
}

/* The arrays in the other order have to be transposed, so those are to be the smaller ones. */
static gboolean
prefers_fortran (const GstCudaOpsArrayInput *arrays)
{
  guint64 bytes[2] = { 0 };

  for (guint pad = 0; pad < GST_CUDA_OPS_MAX_INPUTS; pad++) {
    const GstCudaOpsNpyHeader *header = arrays[pad].header;

    if (header && arrays[pad].channels > 1)
      return FALSE;
    if (header && gst_cuda_ops_npy_header_has_order (header))
      bytes[header->fortran] += MAX (gst_cuda_ops_npy_header_bytes (header), 1);
  }
  return bytes[TRUE] > bytes[FALSE];
}

static gboolean
check_size (const GstCudaOpsArrangement *self, GError **error)
{
  gdouble count = 1;

  for (guint i = 0; i < self->common.rank; i++)
    count *= (gdouble) MAX (self->common.shape[i], 1);
  if (count > GST_CUDA_OPS_NPY_MAX_BYTES) {
    return refuse (error, &self->main,
        ", and with the others it broadcasts to more than 2^50 values. Check their shapes");
  }
  if (self->kind != GST_CUDA_OPS_ARRANGED_AS_WHOLE)
    return TRUE;
  if (count_of (&self->common) > GST_CUDA_OPS_MAX_WHOLE_VALUES) {
    return refuse (error, &self->main,
        ", but a statistic in expr takes arrays that broadcast to at most 2^30 "
        "values. " GST_CUDA_OPS_STATISTIC_REMEDY);
  }
  return count_of (&self->common) > 0 || count_of (&self->result) == 0 ||
      refuse (error, &self->main,
          ", and the result would be a statistic of an array that is empty. Check its source");
}

static gboolean
arrange_samples (GstCudaOpsArrangement *self, const GstCudaOpsArrayNeeds *needs,
    const GstCudaOpsArrayInput *arrays, GError **error)
{
  GstCudaOpsNpyHeader *common = &self->common, *result = &self->result;

  self->kind = needs->statistic && !needs->beside_audio ? GST_CUDA_OPS_ARRANGED_AS_WHOLE
                                                        : GST_CUDA_OPS_ARRANGED_AS_SAMPLES;
  if (!broadcast_all (self, needs, arrays, error))
    return FALSE;

  self->has_channels = self->channels
      ? self->channels > 1
      : (needs->beside_audio && count_of (common) > gst_cuda_ops_npy_header_last_axis (common)) ||
          gst_cuda_ops_last_axis_is_meant (
              needs->last_axis, common->rank, gst_cuda_ops_npy_header_last_axis (common));
  if (self->has_channels) {
    result->rank = MAX (result->rank, 1);
    result->shape[result->rank - 1] = gst_cuda_ops_npy_header_last_axis (common);
  }
  common->fortran = !needs->c_order && !needs->last_axis && !needs->history && !needs->signal &&
      !needs->beside_audio && prefers_fortran (arrays);
  result->fortran = common->fortran && gst_cuda_ops_npy_header_has_order (result);
  if (check_size (self, error))
    return TRUE;
  g_prefix_error (error, "sink_0 ");
  return FALSE;
}

/* Whether a load can count the places of an array that lacks those @axes. */
static gboolean
is_countable (const GstCudaOpsArrangement *self, const GstCudaOpsArrayPlace *place)
{
  guint64 period = self->has_channels ? GST_CUDA_OPS_MAX_CHANNELS : 1;
  guint64 inner[GST_CUDA_OPS_MAX_RANK + 1] = { place->channels }, own = place->channels;
  guint n_runs = place->channels > 1;
  gboolean in_run = FALSE;

  period = MIN (period, gst_cuda_ops_npy_header_last_axis (&self->common));
  for (guint i = self->has_channels; i < self->common.rank; i++) {
    const guint64 length = length_at (&self->common, axis_at (self, i));

    if (length > 1 && place->broadcast_axes >> i & 1) {
      in_run = FALSE;
    } else if (length > 1) {
      if (!in_run && period > G_MAXUINT)
        return FALSE;
      n_runs += !in_run;
      inner[n_runs - 1] = own *= length;
      in_run = TRUE;
    }
    period *= length;
  }
  return own <= G_MAXINT && (n_runs <= 3 || inner[n_runs - 3] <= MAX_MERGED_LENGTH);
}

gboolean
gst_cuda_ops_arrangement_place (const GstCudaOpsArrangement *self,
    const GstCudaOpsNpyHeader *header, guint channels, GstCudaOpsArrayPlace *place, GError **error)
{
  const GstCudaOpsNpyHeader part = align (self, header, channels, &place->channels);
  GstCudaOpsNpyHeader both = self->common;

  if (self->has_channels && has_own_channels (self, header, channels)) {
    return refuse (error, header,
        " with channels of its own, but the formula takes the last axis of sink_0 for channels "
        "too. Set channels=1 on sink_0, if that is none");
  }
  if (!broadcast (&both, &part))
    return refuse_pair (header, &self->common, "the result", error);
  if (!gst_cuda_ops_npy_header_equal (&both, &self->common)) {
    return refuse (error, header,
        ", which would make the result larger than it has begun. Link it before the start");
  }
  place->broadcast_axes = lacking_axes (self, &part);
  return !place->broadcast_axes || is_countable (self, place) ||
      refuse (error, header,
          ", which is past the limits of one that is broadcast. Save the arrays that "
          "np.broadcast_arrays() gives");
}

void
gst_cuda_ops_arrangement_dimensions (
    const GstCudaOpsArrangement *self, guint dimensions[GST_CUDA_OPS_MAX_RANK])
{
  for (guint i = 0; i < GST_CUDA_OPS_MAX_RANK; i++) {
    dimensions[i] =
        i < self->common.rank ? MIN (length_at (&self->common, axis_at (self, i)), G_MAXUINT) : 1;
  }
}

guint32
gst_cuda_ops_arrangement_reduced_axes (const GstCudaOpsArrangement *self)
{
  return lacking_axes (self, &self->result);
}

guint64
gst_cuda_ops_arrangement_length (const GstCudaOpsArrangement *self)
{
  return count_of (&self->result) /
      (self->has_channels ? MAX (gst_cuda_ops_npy_header_last_axis (&self->result), 1) : 1);
}

/* Pictures */

static gboolean
picture_has_channels (const GstCudaOpsArrayNeeds *needs, const GstCudaOpsArrayInput *main)
{
  const guint64 last = gst_cuda_ops_npy_header_last_axis (main->header);

  if (main->header->rank < 3 || main->planar)
    return main->header->rank >= 3;
  if (main->channels)
    return last == main->channels;
  return last <= GST_CUDA_OPS_MAX_GUESSED_CHANNELS ||
      (needs->counts_channels &&
          (needs->last_axis == GST_CUDA_OPS_ANY_LENGTH || needs->last_axis == last));
}

guint64
gst_cuda_ops_arrangement_n_pictures (const GstCudaOpsArrangement *self)
{
  return self->main.rank > 2U + self->has_channels ? self->main.shape[0] : 1;
}

static gboolean
stretches_any (const GstCudaOpsArrayInput *arrays)
{
  for (guint pad = 1; pad < GST_CUDA_OPS_MAX_INPUTS; pad++) {
    if (arrays[pad].header && arrays[pad].scale)
      return TRUE;
  }
  return FALSE;
}

static gboolean
is_pictures (GstCudaOpsArrangement self, const GstCudaOpsArrayNeeds *needs,
    const GstCudaOpsArrayInput *arrays)
{
  const GstCudaOpsArrayInput *main = &arrays[0];

  if (self.main.rank < 2 || needs->beside_audio)
    return FALSE;
  self.has_channels = picture_has_channels (needs, main);
  return needs->picture || main->planar || stretches_any (arrays) ||
      (needs->colours && self.has_channels) ||
      (needs->history && !needs->signal && !main->channels &&
          self.main.rank > 2U + self.has_channels);
}

static gboolean
arrange_pictures (GstCudaOpsArrangement *self, const GstCudaOpsArrayNeeds *needs,
    const GstCudaOpsArrayInput *main, GError **error)
{
  const GstCudaOpsNpyHeader *header = main->header;
  guint n_counts;

  self->kind = GST_CUDA_OPS_ARRANGED_AS_PICTURES;
  self->has_channels = picture_has_channels (needs, main);
  self->common.fortran = self->result.fortran = FALSE;
  n_counts = header->rank - 2 - self->has_channels;

  /* A model gives N×1×H×W for grey. */
  if (header->rank > 4) {
    refuse (error, header,
        ", and is taken for pictures, which have at most four axes. Save x.reshape(-1, height, "
        "width, channels)");
  } else if (n_counts > 1 && header->shape[1] != 1) {
    refuse (error, header,
        ", and is taken for pictures, but its last axis may be channels or the width. Set "
        "channels=%" G_GUINT64_FORMAT " on its pad for (frames, height, width, channels), or "
        "layout=planar for (frames, channels, height, width)",
        gst_cuda_ops_npy_header_last_axis (header));
  } else if (needs->statistic && !main->channels &&
      gst_cuda_ops_arrangement_n_pictures (self) > 1) {
    refuse (error, header,
        ", and is taken for frames, but a statistic would cover all of them. Set "
        "channels=%" G_GUINT64_FORMAT " on its pad for one of each frame and channel, or take it "
        "in an element of its own",
        self->has_channels ? length_at (header, main->planar ? 2 : 0) : 1);
  } else {
    return TRUE;
  }
  g_prefix_error (error, "sink_0 ");
  return FALSE;
}

gboolean
gst_cuda_ops_arrangement_init (GstCudaOpsArrangement *self, const GstCudaOpsArrayNeeds *needs,
    const GstCudaOpsArrayInput arrays[GST_CUDA_OPS_MAX_INPUTS], GError **error)
{
  const GstCudaOpsNpyHeader *main = arrays[0].header;
  GstCudaOpsArrangement made = { GST_CUDA_OPS_ARRANGED_NOT_YET, *main, *main, *main,
    arrays[0].channels, .beside_audio = needs->beside_audio, .rate_d = 1 };

  if (!(is_pictures (made, needs, arrays) ? arrange_pictures : arrange_samples) (
          &made, needs, arrays, error))
    return FALSE;
  *self = made;
  return TRUE;
}
