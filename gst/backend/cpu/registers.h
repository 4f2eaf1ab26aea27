/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Gives a program's instructions as few registers as will do, and makes those as long as the first
 * cache allows. */

#pragma once

#include "program.h"

G_BEGIN_DECLS

/* Sets the @target of each instruction, and the program's @block and registers. */
void gst_cuda_ops_assign_registers (GstCudaOpsBlockProgram *program, guint most_extra_chunks);

G_END_DECLS
