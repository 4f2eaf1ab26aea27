/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The parts of a kernel that kernels/sections.cuh asks for. */

#pragma once

#include "vectorisation.h"

G_BEGIN_DECLS

/* The constants and types of struct Stage. */
void gst_cuda_ops_print_section_members (
    GString *text, const GstCudaOpsVectorisation *vectorisation);

/* The end of Stage::run(), which hands over the terms of its cell. */
void gst_cuda_ops_print_terms (GString *text, const GstCudaOpsStage *stage);

G_END_DECLS
