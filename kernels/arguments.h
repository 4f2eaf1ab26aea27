/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a kernel is told about its launch. C on the host and the kernels share this layout. */

#pragma once

/* The widest access, and the most that one thread reads of an operand. */
#define GST_CUDA_OPS_VECTOR_BYTES 16
#define GST_CUDA_OPS_BLOCK_THREADS 256
#define GST_CUDA_OPS_WARP_THREADS 32
#define GST_CUDA_OPS_MAX_ARGUMENT_BYTES 4096

typedef struct {
  unsigned long long address; /* of the first row */
  long long stride;
} GstCudaOpsKernelPlane;

/* The steps between stored bits and numbers: see GstCudaOpsEncoding. */
typedef struct {
  double full_scale;
  double inverse_scale;
  double highest;
  unsigned swapped;
  unsigned shift;
} GstCudaOpsKernelEncoding;

/* The built-in kernels. Their planes are those of the output and of each operand in turn, and
 * address 0 reads as zeros. */

#define GST_CUDA_OPS_PAIR_LAYERS 16

typedef struct {
  GstCudaOpsKernelPlane planes[GST_CUDA_OPS_PAIR_LAYERS][3];
  double highest;
  unsigned width; /* in samples */
  unsigned
      passed[2]; /* the bits of every 8 bytes that are the first operand's; not of wider types */
} GstCudaOpsPairArguments;

typedef struct {
  unsigned width, rows;
  unsigned passed; /* see GstCudaOpsFlatPlane */
} GstCudaOpsFoldShape;

/* A frame of four planes with the most operands. */
#define GST_CUDA_OPS_FOLD_PLANES (4 * 33)

/* Layer z of the grid takes the z-th turn of @planes, and shapes[z % n_shapes]. */
typedef struct {
  GstCudaOpsKernelEncoding encoding;
  unsigned op, n_operands, n_shapes;
  GstCudaOpsFoldShape shapes[4];
  GstCudaOpsKernelPlane planes[GST_CUDA_OPS_FOLD_PLANES];
} GstCudaOpsFoldArguments;

/* A table of taps resizes one axis. It has a span for each pixel of the output, and then the
 * weights, in runs of four lanes: the first run of every slot, then the second, and so on.
 *
 * Each column of a pixel is summed down its span of rows, by fused multiply-adds from 0. Likewise,
 * lane i then sums the columns i, i + 4 and so on, and the result is (0 + 2) + (1 + 3). */

#define GST_CUDA_OPS_TAP_LANES 4

typedef struct {
  int first; /* across, a multiple of the lanes */
  int count;
  int step; /* 2 for the rows of a field, and otherwise 1 */
  int slot;
} GstCudaOpsSpan;

typedef struct {
  unsigned long long address;
  unsigned n_spans, n_slots;
} GstCudaOpsKernelTaps;

typedef struct {
  unsigned long long to, from, size;
} GstCudaOpsCopy;

/* No copy touches what another writes. */
typedef struct {
  GstCudaOpsCopy copies[64];
} GstCudaOpsCopyArguments;

/* The kernel of a stage that convolves. */
typedef struct {
  unsigned long long signal; /* the sample that the last tap meets for the first result */
  unsigned long long taps, results;
  int length; /* in results of each channel */
} GstCudaOpsConvolutionArguments;

/* The argument of any other compiled kernel is this header, then a size for each view, then for
 * each layer of the grid a plane for each view, and then the stage's parameters, as floats or
 * doubles. From a multiple of 8 bytes follow its extents, of 8 bytes each, its tables of
 * taps, and the numbers of each layer's crop. Tables that follow crops come for each layer. Last
 * comes the address of each layer's readout, if the stage fills that. */

typedef struct {
  long long columns; /* of cells */
  union {
    long long length; /* of a job of samples */
    long long layers; /* of frames, of which a thread may take several in turn */
  };
  /* The addresses of the first layer's statistics, and of its workspace. */
  unsigned long long statistics;
  union {
    unsigned long long workspace;
    long long origin; /* in a run of samples, which has none: the columns before the job */
  };
  unsigned n_statistics;
  unsigned rows;
} GstCudaOpsKernelHeader;

typedef struct {
  int columns; /* for each of the job's length, if the view streams */
  int rows;
} GstCudaOpsKernelSize;
