/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The pipeline of the running case: two sources, the element being measured, and a sink.
 *
 * Options: element (a peer to run instead of ours), backend, sum (see data.c),
 * memory (pageable, offered, fresh, device, uploaded), size, slots, delay, audio=1, width, height.
 */

#pragma once

#include "case.h"
#include "source.h"

#define BENCH_MAX_SOURCES 3

/* The frames that one input's cudaupload has made. */
typedef struct {
  const BenchStream *stream;
  GPtrArray *frames;
} BenchUploads;

typedef struct {
  BenchStream stream;
  GstElement *pipeline, *element, *sink;
  GstElement *sources[BENCH_MAX_SOURCES]; /* NULL after the last */
  BenchUploads uploads[BENCH_INPUTS]; /* each input's streaming thread */

  gint awaited; /* atomic: the number of the buffer that ends a wait */
  gint received; /* atomic */

  GMutex lock; /* guards the rest */
  GCond changed;
  GstBuffer *result; /* the awaited buffer */
  GstMessage *report; /* the latest element message */
  gboolean ended;
  gdouble time; /* when that buffer or the end reached the sink */
} BenchRig;

/* The pipeline of @text, which names its parts element, sink and source0 and so on. The caller
 * configures the sources, and checks the results. */
BenchRig *bench_rig_launch (const gchar *text);
/* Has @input send @stream, which must outlive the rig. One that is uploaded needs a cudaupload
 * named upload0 or upload1. */
void bench_rig_set_input (BenchRig *rig, guint input, const BenchStream *stream);
/* Each argument describes an element. Without @source, the element's inputs are left unlinked. */
BenchRig *bench_rig_new (const gchar *source, const gchar *sink);
/* The usual rig, from benchsrc into fakesink. */
BenchRig *bench_rig_new_streaming (void);
void bench_rig_free (BenchRig *rig);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (BenchRig, bench_rig_free)

#define BENCH_FAKESINK "fakesink sync=false async=false enable-last-sample=false"

void bench_add_probe (GstElement *element, const gchar *pad_name, GstPadProbeType type,
    GstPadProbeCallback callback, gpointer data);

gboolean bench_rig_uses_gpu (void);
/* Holds the GPU's context if the case uses CUDA, so that pipelines need not create it. */
void bench_rig_hold_gpu (void);

void bench_rig_play (BenchRig *rig);
/* Goes back to READY, from where a new stream can play. */
void bench_rig_stop (BenchRig *rig);

/* Announces @count more results, for buffers that the caller pushes. */
void bench_rig_expect (BenchRig *rig, guint64 count);
/* Has the sources send @count more buffers, and then the end of the stream if @last. */
void bench_rig_send (BenchRig *rig, guint64 count, gboolean last);

/* Waits for the last announced result, or for the end of the stream if @end. Returns FALSE after
 * @timeout microseconds. */
gboolean bench_rig_wait_for (BenchRig *rig, gboolean end, gint64 timeout);
void bench_rig_wait (BenchRig *rig, gboolean end);

/* Reads the awaited result, which waits for the GPU, and fails the case if it is wrong. */
void bench_rig_check (BenchRig *rig);

/* Sends, waits and checks. */
void bench_rig_run (BenchRig *rig, guint64 count, gboolean last);
