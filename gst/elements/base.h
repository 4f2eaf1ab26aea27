/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The base class of every element, and what the files that make it up share.
 *
 * GstAggregator gives the request pads, the output thread and the latency query. Buffers, events
 * and flushes go through inlets instead of its queues: docs/architecture.md says why. */

#pragma once

#include "enums.h"
#include "gst/backend/backend.h"
#include "gst/plan/request.h"
#include "gst/sync/pairing.h"
#include "pad.h"

G_BEGIN_DECLS

GST_DEBUG_CATEGORY_EXTERN (gst_cuda_ops_debug);

#define GST_CUDA_OPS_PARAM_READY \
  (G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS | GST_PARAM_MUTABLE_READY)
#define GST_CUDA_OPS_PARAM_PLAYING \
  (G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS | GST_PARAM_MUTABLE_PLAYING)

/* How long the element waits for an input before it says so. */
#define GST_CUDA_OPS_PATIENCE_SECONDS 5

/* The properties of the element and its subclasses. */
typedef struct {
  GstCudaOpsBackendChoice backend;
  gint device_id;
  GstCudaOpsSampleType sample_type;
  gint output_type; /* or GST_CUDA_OPS_TYPE_UNSET */
  GstCudaOpsEosPolicy eos_policy;
  GstCudaOpsPairingMode pairing;
  GstCudaOpsOutputMemory output_memory;
  gboolean process_alpha;
  GstCudaOpsColorspace colorspace;

  guint min_inputs;
  GstCudaOpsFormula *formula; /* NULL in a named element */
  guint32 table_pads; /* the formula's */
  gdouble k[GST_CUDA_OPS_N_PARAMETERS];
} GstCudaOpsSettings;

typedef struct _GstCudaOpsEngine GstCudaOpsEngine;

typedef struct {
  GstAggregator parent;

  /* Object lock. */
  GstCudaOpsSettings settings;
  GstCudaOpsPad *pads[GST_CUDA_OPS_MAX_INPUTS]; /* by number */
  GstCudaOpsBackend *backend; /* replaced only in a state change or by the output thread */
  GstCudaOpsBackendChoice opened_choice;
  gint opened_device_id;
  GstCudaOpsStats stats;
  guint64 mapped_before; /* the allocator's downloads that @stats leaves out */
  gboolean running; /* from PAUSED up */
  gboolean started; /* min-inputs has been reached */
  GstClockID watchdog;
  GstClockTime live_latency; /* of the element and upstream together, if live */
  GstClockTimeDiff qos_earliest;
  GstSegment segment; /* of the output, with its position */
  gsize output_unit; /* the bytes of a sample of a raw output, or 0 while unknown */
  guint32 last_seek;

  /* Steering of the other inputs by sink_0; object lock. */
  GCond main_known;
  gboolean main_is_known;
  GstCaps *main_caps;
  GThread *main_thread; /* only compared */

  /* Atomic. Whoever sets one but the last rings the bell. */
  gint changed; /* settings or pads */
  gint latency_changed;
  gint flushing; /* sink_0 is */
  gint seeking;
  gint stopping;
  gint playing;
  gint may_drop_upstream; /* frames lost to QoS would not upset the result */
  GstCudaOpsBell bell;

  GRecMutex seek_lock;
  GMutex work_lock; /* held by the output thread except while it waits */
  GstCudaOpsEngine *engine; /* work lock; from PAUSED up */
} GstCudaOpsBase;

typedef struct {
  GstAggregatorClass parent;
  guint max_inputs;

  /* A named element folds this over its inputs. */
  GstCudaOpsOp fold_op;

  /* An element with a formula. The first fails if there is none that parses. The second is told
   * whether settings.formula suits the stream, and gives TRUE if it has put an older one back. */
  gboolean (*check_formula) (GstCudaOpsBase *self, GError **error);
  gboolean (*formula_tried) (GstCudaOpsBase *self, GstCudaOpsFormula *formula, const GError *error);
} GstCudaOpsBaseClass;

GType gst_cuda_ops_base_get_type (void);
#define GST_TYPE_CUDA_OPS_BASE (gst_cuda_ops_base_get_type ())
#define GST_CUDA_OPS_BASE(object) \
  G_TYPE_CHECK_INSTANCE_CAST (object, GST_TYPE_CUDA_OPS_BASE, GstCudaOpsBase)
#define GST_CUDA_OPS_BASE_GET_CLASS(object) \
  G_TYPE_INSTANCE_GET_CLASS (object, GST_TYPE_CUDA_OPS_BASE, GstCudaOpsBaseClass)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstCudaOpsBase, gst_object_unref)

/* base.c */

void gst_cuda_ops_base_class_describe (
    GstCudaOpsBaseClass *klass, const gchar *name, const gchar *description, guint max_inputs);

/* Makes the output thread look at the settings and pads again. */
void gst_cuda_ops_base_changed (GstCudaOpsBase *self);

/* A reference to sink_<index>, or NULL. */
GstCudaOpsPad *gst_cuda_ops_base_get_pad (GstCudaOpsBase *self, guint index);

/* A copy whose formula may only be compared, not used. */
GstCudaOpsSettings gst_cuda_ops_base_get_settings (GstCudaOpsBase *self);

/* Calls @func at the time of @id, on the clock's thread, if the element still exists. */
void gst_cuda_ops_base_wait_async (
    GstCudaOpsBase *self, GstClockID id, void (*func) (GstCudaOpsBase *self));

/* The one way to the bus for errors and for warnings. */
void gst_cuda_ops_base_post_error (GstCudaOpsBase *self, const GError *error);
void gst_cuda_ops_base_post_warning (GstCudaOpsBase *self, const gchar *format, ...)
    G_GNUC_PRINTF (2, 3);

/* properties.c */

void gst_cuda_ops_base_install_properties (GObjectClass *klass);

/* selection.c */

/* Opens the back end that the properties ask for, unless it is open, or posts an error. */
gboolean gst_cuda_ops_base_open_backend (GstCudaOpsBase *self);
void gst_cuda_ops_base_close_backend (GstCudaOpsBase *self);

/* Under backend=auto, changes to the CPU with a warning, because CUDA failed with @error. */
gboolean gst_cuda_ops_base_fall_back (GstCudaOpsBase *self, const GError *error);

gboolean gst_cuda_ops_base_answer_context_query (GstCudaOpsBase *self, GstQuery *query);

/* watchdog.c */

/* Warns in a while if a pad that the output needs is not connected by then. */
void gst_cuda_ops_base_arm_watchdog (GstCudaOpsBase *self);
void gst_cuda_ops_base_disarm_watchdog (GstCudaOpsBase *self);

/* sink.c */

GstFlowReturn gst_cuda_ops_sink_chain (GstPad *sink, GstObject *parent, GstBuffer *buffer);
GstFlowReturn gst_cuda_ops_sink_event (GstPad *sink, GstObject *parent, GstEvent *owned);
gboolean gst_cuda_ops_sink_query (GstPad *sink, GstObject *parent, GstQuery *query);

/* steering.c */

GstCaps *gst_cuda_ops_base_query_sink_caps (
    GstCudaOpsBase *self, GstCudaOpsPad *pad, GstCaps *filter);

/* Takes note of @event, which sink_0 has just received. */
void gst_cuda_ops_base_follow_main_event (GstCudaOpsBase *self, GstEvent *event);

/* residency.c */

/* Whether one of our elements downstream can read this one's device memory in place. */
gboolean gst_cuda_ops_base_ask_residency (GstCudaOpsBase *self);
gboolean gst_cuda_ops_query_is_residency (GstQuery *query);
gboolean gst_cuda_ops_base_answer_residency (GstCudaOpsBase *self, GstPad *pad, GstQuery *query);

/* seek.c */

gboolean gst_cuda_ops_base_seek (GstCudaOpsBase *self, GstEvent *event);

/* src.c */

gboolean gst_cuda_ops_base_src_event (GstCudaOpsBase *self, GstEvent *owned);
gboolean gst_cuda_ops_base_src_query (GstCudaOpsBase *self, GstQuery *query);

G_END_DECLS
