/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Writes IDR pictures of I_PCM macroblocks, which hold their samples as they are. The comments
 * give the names of the syntax elements in ITU-T H.264. */

#include "h264.h"

#define MACROBLOCK 16
#define I_PCM 25

enum {
  NAL_IDR_SLICE = 5,
  NAL_SPS = 7,
  NAL_PPS = 8
};

typedef struct {
  GByteArray *bytes;
  guint byte, n_bits; /* the byte being filled */
  guint n_zeros; /* how many zero bytes came last */
} Writer;

static void
append (Writer *writer, guint8 byte)
{
  g_byte_array_append (writer->bytes, &byte, 1);
  writer->n_zeros = byte == 0 ? writer->n_zeros + 1 : 0;
}

static void
put (Writer *writer, guint value, guint n_bits)
{
  while (n_bits-- > 0) {
    writer->byte = writer->byte << 1 | (value >> n_bits & 1);
    if (++writer->n_bits < 8)
      continue;
    /* Nothing inside a NAL unit may look like a start code. */
    if (writer->n_zeros >= 2 && writer->byte <= 3)
      append (writer, 3);
    append (writer, writer->byte);
    writer->byte = writer->n_bits = 0;
  }
}

/* Exp-Golomb. A signed element of 0 has the same code as an unsigned one. */
static void
put_golomb (Writer *writer, guint value)
{
  put (writer, value + 1, 2 * g_bit_storage (value + 1) - 1);
}

static void
align (Writer *writer)
{
  put (writer, 0, (8 - writer->n_bits) % 8);
}

static void
begin_nal (Writer *writer, guint type)
{
  for (guint i = 0; i < 4; i++)
    append (writer, i == 3);
  put (writer, 3, 3); /* forbidden_zero_bit, nal_ref_idc */
  put (writer, type, 5);
}

static void
end_nal (Writer *writer)
{
  put (writer, 1, 1);
  align (writer);
}

static void
put_sps (Writer *writer, const Picture *picture)
{
  guint width = GST_ROUND_UP_16 (picture->width), height = GST_ROUND_UP_16 (picture->height);

  begin_nal (writer, NAL_SPS);
  put (writer, 66, 8); /* profile_idc: Baseline */
  put (writer, 0xc0, 8); /* constraint flags: Constrained Baseline */
  put (writer, 41, 8); /* level_idc */
  put_golomb (writer, 0); /* seq_parameter_set_id */
  put_golomb (writer, 0); /* log2_max_frame_num_minus4 */
  put_golomb (writer, 2); /* pic_order_cnt_type: shown in decoding order */
  put_golomb (writer, 1); /* max_num_ref_frames */
  put (writer, 0, 1); /* gaps_in_frame_num_value_allowed_flag */
  put_golomb (writer, width / MACROBLOCK - 1);
  put_golomb (writer, height / MACROBLOCK - 1);
  put (writer, 1, 1); /* frame_mbs_only_flag */
  put (writer, 1, 1); /* direct_8x8_inference_flag */
  put (writer, 1, 1); /* frame_cropping_flag, then left, right, top and bottom */
  put_golomb (writer, 0);
  put_golomb (writer, (width - picture->width) / 2);
  put_golomb (writer, 0);
  put_golomb (writer, (height - picture->height) / 2);
  put (writer, 0, 1); /* vui_parameters_present_flag */
  end_nal (writer);
}

static void
put_pps (Writer *writer)
{
  begin_nal (writer, NAL_PPS);
  put_golomb (writer, 0); /* pic_parameter_set_id */
  put_golomb (writer, 0); /* seq_parameter_set_id */
  put (writer, 0, 2); /* entropy_coding_mode_flag, bottom_field_pic_order_in_frame_present_flag */
  put_golomb (writer, 0); /* num_slice_groups_minus1 */
  put_golomb (writer, 0); /* num_ref_idx_l0_default_active_minus1 */
  put_golomb (writer, 0); /* num_ref_idx_l1_default_active_minus1 */
  put (writer, 0, 3); /* weighted_pred_flag, weighted_bipred_idc */
  put_golomb (writer, 0); /* pic_init_qp_minus26 */
  put_golomb (writer, 0); /* pic_init_qs_minus26 */
  put_golomb (writer, 0); /* chroma_qp_index_offset */
  put (writer, 1, 1); /* deblocking_filter_control_present_flag */
  put (writer, 0, 2); /* constrained_intra_pred_flag, redundant_pic_cnt_present_flag */
  end_nal (writer);
}

static void
put_macroblock (Writer *writer, const Picture *picture, guint left, guint top)
{
  put_golomb (writer, I_PCM);
  align (writer);
  for (guint ch = 0; ch < 3; ch++) {
    guint step = ch == 0 ? 1 : 2;

    for (guint y = top; y < top + MACROBLOCK; y += step) {
      for (guint x = left; x < left + MACROBLOCK; x += step) {
        gboolean cropped = x >= picture->width || y >= picture->height;

        put (writer, cropped ? 128 : picture_get (picture, x, y, ch), 8);
      }
    }
  }
}

static void
put_slice (Writer *writer, const Picture *picture, guint index)
{
  begin_nal (writer, NAL_IDR_SLICE);
  put_golomb (writer, 0); /* first_mb_in_slice */
  put_golomb (writer, 7); /* slice_type: I */
  put_golomb (writer, 0); /* pic_parameter_set_id */
  put (writer, 0, 4); /* frame_num */
  put_golomb (writer, index % 2); /* idr_pic_id, which neighbours must not share */
  put (writer, 0, 2); /* no_output_of_prior_pics_flag, long_term_reference_flag */
  put_golomb (writer, 0); /* slice_qp_delta */
  put_golomb (writer, 1); /* disable_deblocking_filter_idc */
  for (guint top = 0; top < picture->height; top += MACROBLOCK)
    for (guint left = 0; left < picture->width; left += MACROBLOCK)
      put_macroblock (writer, picture, left, top);
  end_nal (writer);
}

GstBuffer *
h264_encode (const Picture *picture, guint index)
{
  Writer writer = { .bytes = g_byte_array_new () };

  put_sps (&writer, picture);
  put_pps (&writer);
  put_slice (&writer, picture, index);

  gsize size = writer.bytes->len;
  return gst_buffer_new_wrapped (g_byte_array_free (writer.bytes, FALSE), size);
}
