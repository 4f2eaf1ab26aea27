/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Compiles only if our declarations of the driver API and of NVRTC agree with the toolkit's. */

#include <cuda.h>
#include <nvrtc.h>

#if __has_include(<cudaEGL.h>) && __has_include(<EGL/egl.h>)
#include <cudaEGL.h>
#define HAVE_EGL
#endif

#include <cstddef>
#include <type_traits>

#include "tests/standin/standin.h"

/* We declare an enumeration as the int that it is passed as. */
template <class T>
using AsInt = std::conditional_t<std::is_enum<T>::value && sizeof (T) == sizeof (int), int, T>;
template <class T>
using Passed = std::conditional_t<std::is_same<T, CUstreamCaptureMode *>::value ||
        std::is_same<T, CUstreamCaptureStatus *>::value,
    int *, AsInt<T>>;

template <class Result, class... Parameters>
auto as_declared (Result (*function) (Parameters...)) -> Passed<Result> (*) (Passed<Parameters>...);

/* Later toolkits hide these behind macros for newer versions, and drivers still export them. */
#undef cuDevicePrimaryCtxRelease
extern "C" CUresult CUDAAPI cuDevicePrimaryCtxRelease (CUdevice device);
extern "C" CUresult CUDAAPI cuCtxCreate_v2 (CUcontext *context, unsigned flags, CUdevice device);

#define TEXT(token) #token

#define CHECK_FUNCTION(symbol, parameters) \
  static_assert (std::is_same<decltype (as_declared (symbol)), int (*) parameters>::value, \
      #symbol " has another signature");

/* The macro of a call that has been replaced expands to a longer name. */
#define CHECK_CURRENT(symbol, parameters) \
  static_assert (sizeof #symbol == sizeof TEXT (symbol), #symbol " has a newer version");

#define CHECK_CONSTANT(name, value) static_assert (name == value, #name " has another value");

#if CUDA_VERSION < 11010
#define CUDA_ERROR_UNSUPPORTED_PTX_VERSION 222
#endif

GST_CUDA_OPS_DRIVER_CONSTANTS (CHECK_CONSTANT)
STANDIN_APPLICATION_CONSTANTS (CHECK_CONSTANT)
GST_CUDA_OPS_DRIVER_FUNCTIONS (CHECK_FUNCTION)
GST_CUDA_OPS_DRIVER_FUNCTIONS (CHECK_CURRENT)
STANDIN_APPLICATION_FUNCTIONS (CHECK_FUNCTION)
GST_CUDA_OPS_NVRTC_FUNCTIONS (CHECK_FUNCTION)
#if CUDA_VERSION >= 11020
GST_CUDA_OPS_NVRTC_OPTIONAL_FUNCTIONS (CHECK_FUNCTION)
#endif

static_assert (std::is_same<GstCudaOpsAddress, CUdeviceptr>::value, "an address has another type");
static_assert (NVRTC_SUCCESS == 0, "success has another value");

#define CHECK_FIELD(ours, field, theirs, their_field) \
  static_assert (offsetof (ours, field) == offsetof (theirs, their_field), #field " has moved")

static_assert (sizeof (GstCudaOpsCopy2D) == sizeof (CUDA_MEMCPY2D), "a copy has another size");
CHECK_FIELD (GstCudaOpsCopy2D, from.memory_type, CUDA_MEMCPY2D, srcMemoryType);
CHECK_FIELD (GstCudaOpsCopy2D, from.host, CUDA_MEMCPY2D, srcHost);
CHECK_FIELD (GstCudaOpsCopy2D, from.array, CUDA_MEMCPY2D, srcArray);
CHECK_FIELD (GstCudaOpsCopy2D, to.device, CUDA_MEMCPY2D, dstDevice);
CHECK_FIELD (GstCudaOpsCopy2D, to.pitch, CUDA_MEMCPY2D, dstPitch);
CHECK_FIELD (GstCudaOpsCopy2D, row_bytes, CUDA_MEMCPY2D, WidthInBytes);

#ifdef HAVE_EGL
GST_CUDA_OPS_DRIVER_EGL_FUNCTIONS (CHECK_FUNCTION)
static_assert (sizeof (GstCudaOpsEglFrame) == sizeof (CUeglFrame), "a frame has another size");
static_assert (GST_CU_EGL_FRAME_TYPE_ARRAY == CU_EGL_FRAME_TYPE_ARRAY, "a type has another value");
CHECK_FIELD (GstCudaOpsEglFrame, n_planes, CUeglFrame, planeCount);
CHECK_FIELD (GstCudaOpsEglFrame, type, CUeglFrame, frameType);
#endif
