/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* All that a plan is compiled from, and what follows from it for the output. */

#pragma once

#include "gst/format/layout.h"
#include "gst/formula/formula.h"
#include "kernels/spans.h"

G_BEGIN_DECLS

/* What a bare input and the result mean. */
typedef enum {
  GST_CUDA_OPS_COLORSPACE_AUTO,
  GST_CUDA_OPS_COLORSPACE_RGB,
  GST_CUDA_OPS_COLORSPACE_YUV,
} GstCudaOpsColorspace;

/* How a picture takes another size. */
typedef enum {
  GST_CUDA_OPS_FIT_STRETCH,
  GST_CUDA_OPS_FIT_LETTERBOX,
  GST_CUDA_OPS_FIT_CROP,
} GstCudaOpsFit;

static inline gboolean
gst_cuda_ops_filter_is_plain (GstCudaOpsFilter self)
{
  return self.interpolation == GST_CUDA_OPS_INTERPOLATION_BILINEAR && !self.antialias;
}

#define GST_CUDA_OPS_MAX_OUTPUT_SIDE 32768

/* A size that ends within so many jobs is taken for that of a photo. While its plan is kept, new
 * sizes get the kernels that serve any. Those are slower, so a size that lasts this much longer
 * gets its own. */
#define GST_CUDA_OPS_MAX_PASSING_JOBS 16
#define GST_CUDA_OPS_MAX_ANY_SIZE_JOBS 256

/* What output-type can be besides a GstCudaOpsSampleType. */
enum {
  GST_CUDA_OPS_OUTPUT_TYPE_AUTO = -2, /* as SAME, but a tensor or an array gets what holds it */
  GST_CUDA_OPS_OUTPUT_TYPE_SAME = -1, /* that of sink_0 */
};

typedef struct {
  GstCudaOpsFormula *formula;
  /* By pad, for every input that is linked and has a layout. That of sink_0 is never NULL. */
  const GstCudaOpsLayout *inputs[GST_CUDA_OPS_MAX_INPUTS];
  guint n_slots; /* in an element, none of those stands here or later */
  /* By pad, where the frame before has another format. Its channels must be the same. */
  const GstCudaOpsLayout *previous[GST_CUDA_OPS_MAX_FORMULA_INPUTS];
  guint32 scaled; /* a bit for each pad that is stretched to the size of sink_0 */
  guint32 grey; /* a bit for each pad whose pictures are taken as grey */
  guint32 ended; /* a bit for each pad that has no frame, and so reads as 0 */

  gint output_type; /* a GstCudaOpsSampleType, or one of those above */
  gboolean process_alpha;
  GstCudaOpsColorspace colorspace;

  guint output_width, output_height; /* 0 for that of sink_0, or what keeps its aspect ratio */
  GstCudaOpsFit fit;
  gdouble crop_fraction; /* below 1, or 0 for all */
  GstCudaOpsFilter filter;
  gdouble border;
  gboolean planar;
  guint crop_regions; /* unless 0, the output is a tensor of so many regions of sink_0 */
  const gchar *roi_types; /* as the property roi-type has them */

  guint decimation; /* of samples; 0 and 1 are none */
  guint64 window; /* the samples that a report covers, or 0 for all */

  const gdouble *k; /* the parameters as they are now, which may size windows; NULL for zeros */
  gboolean has_registers; /* the back end is a GPU, which changes the schedule and no result */
  /* Plans for other sizes are to have the same steps, but for numbers. Nor does that change one. */
  gboolean any_size;

  GstCudaOpsFormula *report; /* or NULL */
  gboolean passes; /* there is a report and no output, and @formula is sink_0 alone */
} GstCudaOpsRequest;

/* The flags in @field of the formula and the report together. */
#define GST_CUDA_OPS_REQUEST_BOTH(request, field) \
  ((request)->formula->field | ((request)->report ? (request)->report->field : 0))

/* A request whose formulas have only real values, and which holds a reference to them. */
typedef GstCudaOpsRequest GstCudaOpsRealRequest;

gboolean gst_cuda_ops_real_request_init (
    GstCudaOpsRealRequest *self, const GstCudaOpsRequest *request, GError **error);
void gst_cuda_ops_real_request_clear (GstCudaOpsRealRequest *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (GstCudaOpsRealRequest, gst_cuda_ops_real_request_clear)

/* The request whose formula is the report of @self, and which sees sink_0 as it is. */
GstCudaOpsRequest gst_cuda_ops_request_for_report (const GstCudaOpsRequest *self);

/* Compares what properties may change between two frames of one output format. */
gboolean gst_cuda_ops_request_same_settings (
    const GstCudaOpsRequest *self, const GstCudaOpsRequest *other);

/* The pads that the result's type goes by. A named element leaves out an input that has ended,
 * which must not change that. */
guint32 gst_cuda_ops_request_operands (const GstCudaOpsRequest *self);

/* The audio that is read as a stream, or NULL. */
const GstCudaOpsLayout *gst_cuda_ops_request_audio (const GstCudaOpsRequest *self);

/* How the samples of @pad are read. Beside audio, a stream of int16, of int32 or of the audio's own
 * type is audio too. */
GstCudaOpsEncoding gst_cuda_ops_request_encoding (const GstCudaOpsRequest *self, guint pad);

/* Whether the colour pictures of @pad are read as grey. */
gboolean gst_cuda_ops_request_is_grey (const GstCudaOpsRequest *self, guint pad);

/* Whether a result of @shape has the channels that the formula sees of sink_0. */
gboolean gst_cuda_ops_request_keeps_form (
    const GstCudaOpsRequest *self, const GstCudaOpsShape *shape);

/* The full scale of sink_0, as a formula sees it. */
gdouble gst_cuda_ops_request_white (const GstCudaOpsRequest *self);

static inline gboolean
gst_cuda_ops_layout_has_colour (const GstCudaOpsLayout *layout)
{
  return layout->family == GST_CUDA_OPS_FAMILY_RGB || layout->family == GST_CUDA_OPS_FAMILY_YUV;
}

/* Bayer, or a tensor that was. */
static inline gboolean
gst_cuda_ops_layout_is_mosaic (const GstCudaOpsLayout *layout)
{
  return layout->pattern[0] != '\0';
}

static inline gboolean
gst_cuda_ops_layout_is_picture (const GstCudaOpsLayout *layout)
{
  return layout->video || layout->family == GST_CUDA_OPS_FAMILY_BAYER;
}

G_END_DECLS
