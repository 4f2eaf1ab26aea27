/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The source of pre-filled buffers. */

#include "source.h"

#include <gst/video/video.h>

#include "case.h"
#include "gpu.h"
#include "gst/memory/cudaops.h"

struct _BenchSource {
  GstBaseSrc parent;

  const BenchStream *stream;
  guint input;

  /* Streaming thread */
  GPtrArray *slots;
  gconstpointer first_on_device;
  guint64 next;
  guint64 known_total; /* spares a lock for each buffer */

  /* Object lock */
  GCond changed;
  guint64 total;
  gboolean last, flushing;
  gdouble waiting_cpu_time;
};

G_DEFINE_TYPE (BenchSource, bench_source, GST_TYPE_BASE_SRC)

static GstBuffer *
fill (const BenchStream *stream, guint input, guint slot, GstBuffer *buffer)
{
  GstMapInfo map;

  if (!buffer || !gst_buffer_map (buffer, &map, GST_MAP_WRITE) || map.size != stream->size)
    bench_fail ("cannot get a buffer of %zu bytes to fill", stream->size);
  bench_sum_fill (stream->sum, input, slot, map.data, map.size);
  gst_buffer_unmap (buffer, &map);
  return buffer;
}

GstBuffer *
bench_stream_new_buffer (const BenchStream *stream, guint input, guint slot)
{
  return fill (stream, input, slot, gst_buffer_new_allocate (NULL, stream->size, NULL));
}

GstBuffer *
bench_stream_stamp (const BenchStream *stream, GstBuffer *buffer, guint64 number)
{
  if (!stream->caps)
    return gst_buffer_ref (buffer);

  /* Before GStreamer 1.16 a copy has its metas in reverse, so either all are copies or none. */
  buffer = GST_CHECK_VERSION (1, 16, 0) && gst_buffer_is_writable (buffer)
      ? gst_buffer_ref (buffer)
      : gst_buffer_copy (buffer);
  GST_BUFFER_PTS (buffer) = number * stream->duration;
  GST_BUFFER_DURATION (buffer) = stream->duration;
  return buffer;
}

static void
fill_on_device (BenchSource *self, guint slot, gpointer device)
{
  const BenchStream *stream = self->stream;

  if (slot == 0)
    self->first_on_device = device;
  if (stream->distinct_slots && slot >= stream->distinct_slots) {
    bench_gpu_copy (device, self->first_on_device, stream->size);
    return;
  }

  g_autofree gpointer host = g_malloc (stream->size);
  bench_sum_fill (stream->sum, self->input, slot, host, stream->size);
  bench_gpu_upload (device, host, stream->size);
}

/* An upload of our own leaves the buffer with no host side, like the result of a kernel. */
static GstBuffer *
new_device_buffer (BenchSource *self, guint slot)
{
  g_autoptr (GError) error = NULL;
  GstBuffer *buffer =
      gst_cuda_ops_buffer_new (-1, GST_CUDA_OPS_PLACEMENT_DEVICE, self->stream->size, &error);
  gpointer device =
      buffer ? gst_cuda_ops_buffer_map_device (buffer, GST_MAP_WRITE, NULL, &error) : NULL;

  if (!device)
    bench_fail ("%s", error->message);

  fill_on_device (self, slot, device);
  if (!gst_cuda_ops_buffer_unmap_device (buffer, GST_MAP_WRITE, NULL, &error))
    bench_fail ("%s", error->message);
  return buffer;
}

static GstBuffer *
new_buffer (BenchSource *self, guint slot)
{
  GstBaseSrc *base = GST_BASE_SRC (self);
  GstBuffer *buffer = NULL;

  switch (self->stream->memory) {
    case BENCH_MEMORY_DEVICE:
      return new_device_buffer (self, slot);
    case BENCH_MEMORY_OFFERED:
    case BENCH_MEMORY_FRESH:
      GST_BASE_SRC_GET_CLASS (base)->alloc (base, 0, self->stream->size, &buffer);
      return fill (self->stream, self->input, slot, buffer);
    default:
      return bench_stream_new_buffer (self->stream, self->input, slot);
  }
}

static GstBuffer *
mark_regions (GstBuffer *buffer)
{
  g_autoptr (GArray) boxes = bench_read_regions ();

  for (guint i = 0; i < boxes->len; i++) {
    const BenchBox *box = &g_array_index (boxes, BenchBox, i);

    gst_buffer_add_video_region_of_interest_meta (
        buffer, "face", box->x, box->y, box->width, box->height);
  }
  return buffer;
}

static GstFlowReturn
wait_for_turn (BenchSource *self)
{
  GstFlowReturn flow;

  GST_OBJECT_LOCK (self);
  while (self->next == self->total && !self->last && !self->flushing)
    g_cond_wait (&self->changed, GST_OBJECT_GET_LOCK (self));
  self->known_total = self->total;
  flow = self->flushing ? GST_FLOW_FLUSHING : self->next < self->total ? GST_FLOW_OK : GST_FLOW_EOS;
  GST_OBJECT_UNLOCK (self);
  return flow;
}

static void
wait_until_due (BenchSource *self)
{
  const gdouble before = bench_thread_cpu_time ();

  GST_OBJECT_LOCK (self);
  gint64 due =
      GST_TIME_AS_USECONDS (GST_ELEMENT (self)->base_time + self->next * self->stream->duration);

  while (!self->flushing && g_cond_wait_until (&self->changed, GST_OBJECT_GET_LOCK (self), due))
    continue;
  self->waiting_cpu_time += bench_thread_cpu_time () - before;
  GST_OBJECT_UNLOCK (self);
}

gdouble
bench_source_waiting_cpu_time (BenchSource *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (GST_OBJECT_GET_LOCK (self));

  return self->waiting_cpu_time;
}

static GstFlowReturn
bench_source_create (GstBaseSrc *base, guint64 offset, guint size, GstBuffer **buffer)
{
  BenchSource *self = (BenchSource *) base;
  const BenchStream *stream = self->stream;
  GstFlowReturn flow = self->next < self->known_total ? GST_FLOW_OK : wait_for_turn (self);
  guint slot = self->next % stream->slots;

  if (flow != GST_FLOW_OK)
    return flow;
  if (stream->delay && self->input == 1)
    g_usleep (stream->delay);

  if (stream->memory == BENCH_MEMORY_FRESH) {
    g_autoptr (GstBuffer) fresh = new_buffer (self, slot);

    *buffer = bench_stream_stamp (stream, fresh, self->next++);
    return GST_FLOW_OK;
  }
  while (self->slots->len < stream->slots)
    g_ptr_array_add (self->slots, mark_regions (new_buffer (self, self->slots->len)));
  if (stream->live)
    wait_until_due (self);
  *buffer = bench_stream_stamp (stream, self->slots->pdata[slot], self->next++);
  return GST_FLOW_OK;
}

static GstCaps *
bench_source_get_caps (GstBaseSrc *base, GstCaps *filter)
{
  const BenchStream *stream = BENCH_SOURCE (base)->stream;
  g_autoptr (GstCaps) caps =
      stream && stream->caps ? gst_caps_ref (stream->caps) : gst_caps_new_any ();

  return filter ? gst_caps_intersect (filter, caps) : gst_caps_ref (caps);
}

static gboolean
set_flushing (GstBaseSrc *base, gboolean flushing)
{
  BenchSource *self = BENCH_SOURCE (base);

  GST_OBJECT_LOCK (self);
  self->flushing = flushing;
  g_cond_signal (&self->changed);
  GST_OBJECT_UNLOCK (self);
  return TRUE;
}

static gboolean
bench_source_unlock (GstBaseSrc *base)
{
  return set_flushing (base, TRUE);
}

static gboolean
bench_source_unlock_stop (GstBaseSrc *base)
{
  return set_flushing (base, FALSE);
}

/* The slots stay, for the next round. */
static gboolean
bench_source_stop (GstBaseSrc *base)
{
  BenchSource *self = BENCH_SOURCE (base);

  self->next = self->known_total = 0;
  bench_source_allow (self, 0, FALSE);
  return TRUE;
}

void
bench_source_allow (BenchSource *self, guint64 total, gboolean last)
{
  gboolean ends = self->stream->still && total > 0;

  GST_OBJECT_LOCK (self);
  self->total = ends ? 1 : total;
  self->last = ends || last;
  g_cond_signal (&self->changed);
  GST_OBJECT_UNLOCK (self);
}

void
bench_source_configure (BenchSource *self, const BenchStream *stream, guint input)
{
  self->stream = stream;
  self->input = input;
  gst_base_src_set_format (GST_BASE_SRC (self), stream->caps ? GST_FORMAT_TIME : GST_FORMAT_BYTES);
  gst_base_src_set_live (GST_BASE_SRC (self), stream->live);
}

static void
bench_source_finalize (GObject *object)
{
  BenchSource *self = BENCH_SOURCE (object);

  g_ptr_array_unref (self->slots);
  g_cond_clear (&self->changed);
  G_OBJECT_CLASS (bench_source_parent_class)->finalize (object);
}

static void
bench_source_init (BenchSource *self)
{
  self->slots = g_ptr_array_new_with_free_func ((GDestroyNotify) gst_mini_object_unref);
  g_cond_init (&self->changed);
}

static void
bench_source_class_init (BenchSourceClass *klass)
{
  static GstStaticPadTemplate src =
      GST_STATIC_PAD_TEMPLATE ("src", GST_PAD_SRC, GST_PAD_ALWAYS, GST_STATIC_CAPS_ANY);
  GstBaseSrcClass *base = GST_BASE_SRC_CLASS (klass);

  G_OBJECT_CLASS (klass)->finalize = bench_source_finalize;
  gst_element_class_add_static_pad_template (GST_ELEMENT_CLASS (klass), &src);
  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass), "Benchmark source", "Source",
      "Sends pre-filled buffers", "gst-cudaops");
  base->create = bench_source_create;
  base->get_caps = bench_source_get_caps;
  base->unlock = bench_source_unlock;
  base->unlock_stop = bench_source_unlock_stop;
  base->stop = bench_source_stop;
}
