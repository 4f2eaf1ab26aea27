/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Between the stand-in driver and kernels that were compiled for the host. */

#pragma once

/* An image from the stand-in NVRTC is this word, sm_NN or compute_NN, and a shared object. */
#define STANDIN_IMAGE_MAGIC "standin-image"

/* The @size bytes that a kernel sees at @address are kept at @bytes. */
typedef struct {
  unsigned long long address, size;
  char *bytes;
} StandinWindow;

typedef struct {
  unsigned grid[3], block[2];
  const void *argument;
  /* Returns a window around a legal access. Any other access ends the kernel instead. */
  StandinWindow (*resolve) (unsigned long long address, unsigned size);
} StandinLaunch;

/* The kernel `name` is exported as standin_kernel_<name>. One kernel runs at a time. */
typedef struct {
  unsigned argument_size;
  void (*run) (const StandinLaunch *launch);
} StandinKernel;
