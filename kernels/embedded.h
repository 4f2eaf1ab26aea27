/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Files that embed.py puts into the plugin. Each is followed by a zero byte. */

#pragma once

extern const unsigned char gst_cuda_ops_embedded_operators_h[];
extern const unsigned char gst_cuda_ops_embedded_arguments_h[];
extern const unsigned char gst_cuda_ops_embedded_samples_cuh[];
extern const unsigned char gst_cuda_ops_embedded_cells_cuh[];
extern const unsigned char gst_cuda_ops_embedded_reductions_h[];
extern const unsigned char gst_cuda_ops_embedded_groups_cuh[];
extern const unsigned char gst_cuda_ops_embedded_convolution_cuh[];
extern const unsigned char gst_cuda_ops_embedded_taps_cuh[];
extern const unsigned char gst_cuda_ops_embedded_words_h[];
extern const unsigned char gst_cuda_ops_embedded_pairs_cuh[];
extern const unsigned char gst_cuda_ops_embedded_panels_cuh[];
extern const unsigned char gst_cuda_ops_embedded_dots_cuh[];
extern const unsigned char gst_cuda_ops_embedded_tallies_cuh[];
extern const unsigned char gst_cuda_ops_embedded_sections_h[];
extern const unsigned char gst_cuda_ops_embedded_sections_cuh[];
extern const unsigned char gst_cuda_ops_embedded_copies_cuh[];
extern const unsigned char gst_cuda_ops_embedded_spans_h[];
extern const unsigned char gst_cuda_ops_embedded_weighing_cuh[];

/* Only where HAVE_BUILTIN_KERNELS is defined. */
extern const unsigned char gst_cuda_ops_embedded_builtin_fatbin[];

/* From gst/formula. */
extern const unsigned char gst_cuda_ops_embedded_library_expr[];
