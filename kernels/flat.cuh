/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The flat schedule: a thread works on a vector of a row, as many samples as fit in 16 bytes.
 * Vectors are cut where the output is aligned, so a row may begin and end with a short one. */

#pragma once

#include "samples.cuh"

namespace cudaops {

/* N bytes that straddle two aligned vectors, both of which must lie inside the row. */
template <int N>
GST_CUDA_OPS_INLINE Bytes
read_straddling (u64 address)
{
  u32 skip = (u32) address % N;
  Bytes low = read_aligned<N> (address - skip), high = read_aligned<N> (address - skip + N);

  if (N < 16)
    return from_halves (low.half (0) >> 8 * skip | high.half (0) << 8 * (N - skip), 0);

  u64 a = skip < 8 ? low.half (0) : low.half (1);
  u64 b = skip < 8 ? low.half (1) : high.half (0);
  u64 c = skip < 8 ? high.half (0) : high.half (1);
  u32 bits = skip % 8 * 8;

  return from_halves (a >> bits | b << 1 << (63 - bits), b >> bits | c << 1 << (63 - bits));
}

/* The samples of type T that one thread owns. ALIGNED promises one row of whole vectors, all of
 * them aligned and none of them absent. */
template <class T, class W, bool ALIGNED> struct Vector {
  enum {
    N = GST_CUDA_OPS_VECTOR_BYTES,
    V = N / T::SIZE
  };
  u32 row, first, count;
  bool interior; /* a whole vector of the row lies on either side */

  GST_CUDA_OPS_INLINE u64 locate (const GstCudaOpsKernelPlane &plane, u32 index) const
  {
    return plane.address + (ALIGNED ? 0 : row * plane.stride) + (u64) index * T::SIZE;
  }

  GST_CUDA_OPS_INLINE Bytes read (const GstCudaOpsKernelPlane &plane) const
  {
    u64 address = locate (plane, first);

    if (!ALIGNED && plane.address == 0)
      return from_halves (0, 0);
    if (ALIGNED || (count == V && address % N == 0))
      return read_aligned<N> (address);
    return interior ? read_straddling<N> (address) : read_bytewise (address, count * T::SIZE);
  }

  GST_CUDA_OPS_INLINE void write (const GstCudaOpsKernelPlane &plane, const Bytes &bytes) const
  {
    u64 address = locate (plane, first);

    if (ALIGNED || (count == V && address % N == 0))
      write_aligned<N> (address, bytes);
    else
      write_bytewise (address, bytes, count * T::SIZE);
  }

  static GST_CUDA_OPS_INLINE void decode (Bytes bytes, const Encoding &encoding, W (&values)[V])
  {
    bytes = unpack<T> (bytes, encoding);
#pragma unroll
    for (int i = 0; i < V; i++)
      values[i] = T::template decode<W> (bytes, i);
    scale (values, encoding.inverse_scale);
  }

  static GST_CUDA_OPS_INLINE Bytes encode (W (&values)[V], const Encoding &encoding)
  {
    Bytes bytes = from_halves (0, 0);

    scale (values, encoding.full_scale);
#pragma unroll
    for (int i = 0; i < V; i++)
      bytes.set_sample<T::SIZE> (i, T::encode (T::saturate (values[i], (W) encoding.highest)));
    return pack<T> (bytes, encoding);
  }

  static GST_CUDA_OPS_INLINE void scale (W (&values)[V], double factor)
  {
    if (T::SIZE > 1 && factor != 1) {
#pragma unroll
      for (int i = 0; i < V; i++)
        values[i] *= (W) factor;
    }
  }

  /* Calls @body for each vector of this thread: one, unless the grid is smaller than the work. */
  template <class Body>
  static GST_CUDA_OPS_INLINE void for_each (
      const GstCudaOpsKernelPlane &output, u32 width, u32 rows, const Body &body)
  {
    const u32 first_start = (blockIdx.x * blockDim.x + threadIdx.x) * V;
    const u32 grid_width = gridDim.x * blockDim.x * V;
    Vector vector = { 0, first_start, V, false };

#pragma unroll 1
    for (; ALIGNED && vector.first < width; vector.first += grid_width)
      body (vector);

    for (vector.row = blockIdx.y * blockDim.y + threadIdx.y; !ALIGNED && vector.row < rows;
         vector.row += gridDim.y * blockDim.y) {
      u32 skew = (u32) (vector.locate (output, 0) / T::SIZE % V);

#pragma unroll 1
      for (u32 start = first_start; start < width + skew; start += grid_width) {
        u32 end = start + V - skew;

        vector.first = start < skew ? 0 : start - skew;
        vector.count = (end < width ? end : width) - vector.first;
        vector.interior = vector.first >= V && end + V <= width;
        body (vector);
      }
    }
  }
};

} // namespace cudaops
