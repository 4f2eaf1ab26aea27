/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Prints how the values of a store become the bytes that a thread writes. */

#pragma once

#include "source-steps.h"

G_BEGIN_DECLS

/* The array w<index> for the store at @index, in chunks of so many bytes. */
void gst_cuda_ops_print_chunks (GstCudaOpsPrinter *self, guint index, guint chunk);

G_END_DECLS
