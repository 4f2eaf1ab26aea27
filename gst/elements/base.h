/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The base class of every element. It owns the modules, and ties them to GStreamer's calls. */

#pragma once

#include "engine.h"
#include "watchdog.h"

G_BEGIN_DECLS

typedef struct {
  GstAggregator parent;
  GstCudaOpsShared shared;
  GstCudaOpsWatchdog watchdog;
  GstCudaOpsEngine *engine; /* from PAUSED up, and the output thread's alone */

  /* The control's lock. By number, those of pads that were released before they were ever linked.
   */
  GstCudaOpsPadProperties unused_properties[GST_CUDA_OPS_MAX_INPUTS];
  guint32 has_unused_properties;
} GstCudaOpsBase;

typedef struct {
  GstAggregatorClass parent;
  guint max_inputs;
  GstCudaOpsOp fold_op; /* of a named element */
} GstCudaOpsBaseClass;

GType gst_cuda_ops_base_get_type (void);
#define GST_TYPE_CUDA_OPS_BASE (gst_cuda_ops_base_get_type ())
#define GST_CUDA_OPS_BASE(object) \
  G_TYPE_CHECK_INSTANCE_CAST (object, GST_TYPE_CUDA_OPS_BASE, GstCudaOpsBase)
#define GST_CUDA_OPS_BASE_GET_CLASS(object) \
  G_TYPE_INSTANCE_GET_CLASS (object, GST_TYPE_CUDA_OPS_BASE, GstCudaOpsBaseClass)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstCudaOpsBase, gst_object_unref)

void gst_cuda_ops_base_class_describe (GstCudaOpsBaseClass *klass, const gchar *name,
    const gchar *description, const gchar *example, guint max_inputs);

/* Call it when the pads have changed, or which of them the output needs. */
void gst_cuda_ops_base_inputs_changed (GstCudaOpsBase *self);

G_END_DECLS
