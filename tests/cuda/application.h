/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Lets a test act as a CUDA application, on the stand-in or on a real GPU. */

#pragma once

#include "tests/standin/standin.h"

#define APPLICATION_FIELD(symbol, parameters) int (*symbol) parameters;
typedef struct {
  GST_CUDA_OPS_DRIVER_FUNCTIONS (APPLICATION_FIELD)
  STANDIN_APPLICATION_FUNCTIONS (APPLICATION_FIELD)
} Cuda;

/* Filled by application_open(). */
extern Cuda cuda;

/* A call that must succeed: CU (cuInit (0)). */
#define CU(call) g_assert_cmpint (cuda.call, ==, 0)

/* Makes the primary context of @device current, until the matching application_close(). */
void application_open (int device);
void application_close (int device);
int application_count_devices (void);

/* Device memory. These two wait for @stream, and for nothing else. */
GstCudaOpsAddress application_upload (gconstpointer data, gsize size, GstCudaOpsStream stream);
gpointer application_download (GstCudaOpsAddress address, gsize size, GstCudaOpsStream stream);

int application_attribute (int attribute);
/* The memory policy that is forced, or else the one that the manual gives for device 0. */
const gchar *application_memory_policy (void);
