/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How a stream of samples becomes the totals of its windows. Each cell has its place in the order
 * of a sum by its number alone, so no bit depends on where jobs begin and end, nor on the back end.
 *
 * 1. Each window is cut into sections, from its start on.
 * 2. Lane i of a section adds up its cells i, i + 256 and so on. The lanes fold as those of a group
 *    do in reductions.h. Where a job ends within a section, the next goes on with its lanes.
 * 3. The host adds the sections of a window in turn.
 *
 * The origin of a reduction is the value in the section's first cell. For each row of a section, a
 * job stores the total so far of each reduction, and then their origins if any has one. */

#pragma once

#define GST_CUDA_OPS_SECTION_CELLS 8192

#ifdef __CUDACC__
#define GST_CUDA_OPS_SECTION_FUNCTION static __device__ __forceinline__
#else
#define GST_CUDA_OPS_SECTION_FUNCTION static inline
#endif

/* In cells, which count from where a plan has taken over. That may be within a window. */
typedef struct {
  long long first, others;
} GstCudaOpsWindowLengths;

typedef struct {
  long long start, end;
} GstCudaOpsSection;

/* What a stage is told about one run of it. */
typedef struct {
  GstCudaOpsWindowLengths windows;
  long long position; /* of its first cell */
  long long first, count; /* of the sections that it meets */
  unsigned long long totals; /* the address for the first of those */
  unsigned long long lanes_before, lanes_after; /* the back end's own, for a section that is cut */
} GstCudaOpsSectionArguments;

GST_CUDA_OPS_SECTION_FUNCTION long long
gst_cuda_ops_count_sections (long long cells)
{
  return (cells + GST_CUDA_OPS_SECTION_CELLS - 1) / GST_CUDA_OPS_SECTION_CELLS;
}

/* The number of the section that has @cell. */
GST_CUDA_OPS_SECTION_FUNCTION long long
gst_cuda_ops_find_section (GstCudaOpsWindowLengths windows, long long cell)
{
  const long long later = cell - windows.first;

  if (later < 0)
    return cell / GST_CUDA_OPS_SECTION_CELLS;
  return gst_cuda_ops_count_sections (windows.first) +
      later / windows.others * gst_cuda_ops_count_sections (windows.others) +
      later % windows.others / GST_CUDA_OPS_SECTION_CELLS;
}

GST_CUDA_OPS_SECTION_FUNCTION GstCudaOpsSection
gst_cuda_ops_section_at (GstCudaOpsWindowLengths windows, long long number)
{
  const long long later = number - gst_cuda_ops_count_sections (windows.first);
  const long long each = gst_cuda_ops_count_sections (windows.others);
  GstCudaOpsSection section = { number * GST_CUDA_OPS_SECTION_CELLS, windows.first };

  if (later >= 0) {
    const long long window = windows.first + later / each * windows.others;

    section.start = window + later % each * GST_CUDA_OPS_SECTION_CELLS;
    section.end = window + windows.others;
  }
  if (section.end > section.start + GST_CUDA_OPS_SECTION_CELLS)
    section.end = section.start + GST_CUDA_OPS_SECTION_CELLS;
  return section;
}
