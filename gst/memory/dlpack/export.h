/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A sample as a DLPack tensor. */

#pragma once

#include "abi.h"
#include "gst/memory/cudaops.h"

G_BEGIN_DECLS

/* Checks that a tensor can describe @sample, and says where that would be. */
gboolean gst_cuda_ops_export_locate (GstSample *sample, GstCudaOpsDlDevice *where, GError **error);

/* gst_cuda_ops_sample_to_dlpack() */
GstCudaOpsDlManaged *gst_cuda_ops_export_new (
    GstSample *sample, GstCudaOpsTensorFlags flags, gpointer stream, GError **error);

/* Has @notify called once @managed, from the above, has no more use for its stream. */
void gst_cuda_ops_export_set_notify (
    GstCudaOpsDlManaged *managed, gpointer user_data, GDestroyNotify notify);

G_END_DECLS
