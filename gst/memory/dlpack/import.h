/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A DLPack tensor as a buffer. */

#pragma once

#include <gst/gst.h>

#include "abi.h"

G_BEGIN_DECLS

/* gst_cuda_ops_buffer_new_from_dlpack() */
GstBuffer *gst_cuda_ops_import_new (
    gint device_id, GstCudaOpsDlManaged *managed, gpointer stream, GstCaps **caps, GError **error);

G_END_DECLS
