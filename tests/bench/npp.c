/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "npp.h"

#include "npp-form.h"
#include "timing.h"

#include <glib/gstdio.h>
#include <math.h>
#include <string.h>

gpointer
bench_npp_load (const gchar *library, const gchar *name)
{
  const gchar *core = bench_text ("library", "libnppc.so"), *suffix = g_strrstr (core, "c.so");

  if (!suffix)
    bench_fail ("%s is not libnppc", core);

  g_autofree gchar *path =
      g_strdup_printf ("%.*s%s%s", (int) (suffix - core), core, library, suffix + 1);
  return bench_gpu_library_symbol (path, name);
}

static const Form *
find_form (const gchar *name)
{
  const Form *const lists[] = { bench_npp_picture_forms, bench_npp_tensor_forms };

  for (guint i = 0; i < G_N_ELEMENTS (lists); i++) {
    for (const Form *form = lists[i]; form->name; form++) {
      if (strcmp (form->name, name) == 0)
        return form;
    }
  }
  bench_fail ("NPP has no form %s", name);
}

static NppContext
open_npp (void)
{
  /* The others need this one, which the loader may not find by itself. */
  bench_npp_load ("c", "nppGetLibVersion");

  /* The numbers are those of CUdevice_attribute. */
  return (NppContext){ .stream = bench_gpu_stream_new (),
    .multiprocessors = bench_gpu_attribute (16),
    .threads_per_multiprocessor = bench_gpu_attribute (39),
    .threads_per_block = bench_gpu_attribute (1),
    .shared_bytes_per_block = bench_gpu_attribute (8),
    .major = bench_gpu_attribute (75),
    .minor = bench_gpu_attribute (76),
    .stream_flags = 1 /* non-blocking */ };
}

static void
run_steps (gpointer data, guint64 count)
{
  Loop *loop = data;

  for (guint64 i = 0; i < count * loop->slots; i++)
    loop->form->step (loop, loop->frames + i % loop->slots * loop->frame_bytes);
  bench_gpu_stream_wait (loop->context.stream);
}

static gdouble
run_lone_step (gpointer data, guint number)
{
  Loop *loop = data;
  const gdouble start = bench_now ();

  loop->form->step (loop, loop->frames + number % loop->slots * loop->frame_bytes);
  bench_gpu_stream_wait (loop->context.stream);
  return bench_now () - start;
}

/* Each slot gets the frame whose result the reference is. */
static void
fill_input (Loop *loop, guint input)
{
  guint8 *first = loop->frames + input * loop->slots * loop->frame_bytes;
  g_autofree guint8 *frame = g_malloc (loop->frame_bytes);

  bench_sum_fill (bench_sum_find (bench_text ("data", "bytes")), input, BENCH_CHECKED_FRAMES - 1,
      frame, loop->frame_bytes);
  bench_gpu_upload (first, frame, loop->frame_bytes);
  for (guint slot = 1; slot < loop->slots; slot++)
    bench_gpu_copy (first + slot * loop->frame_bytes, first, loop->frame_bytes);
}

static void
time_and_check (Loop *loop)
{
  g_autofree guint8 *result = g_malloc (loop->result_bytes);

  if (!bench_is ("prepare", "1")) {
    bench_time_frames (run_steps, loop, loop->slots);
    if (bench_is ("lone", "1"))
      bench_time_lone_frames (run_lone_step, loop);
  }
  if (loop->form->draw) {
    g_autofree guint8 *frame = g_malloc (loop->frame_bytes);

    loop->form->draw (loop->size, frame);
    bench_gpu_upload (loop->frames, frame, loop->frame_bytes);
  }
  run_lone_step (loop, 0);
  bench_gpu_download (result, loop->result, loop->result_bytes);
  loop->form->check (loop, result);
}

static void
upload_weights (Loop *loop)
{
  const int side = loop->mask.width;
  Weights weights = { { 0 } };
  gdouble area = 0;

  for (int i = 0; i < side && loop->sigma > 0; i++)
    area += weights.line[i] = exp (-pow ((i - loop->anchor.x) / loop->sigma, 2) / 2);
  for (int i = 0; i < side && loop->sigma > 0; i++)
    weights.line[i] /= area;
  for (int i = 0; i < side * side; i++)
    weights.square[i] = weights.line[i / side] * weights.line[i % side];
  bench_gpu_upload (loop->weights, &weights, sizeof weights);
}

static GBytes *
ask_the_plugin (void)
{
  g_autoptr (GError) error = NULL;
  g_autofree gchar *folder = g_dir_make_tmp (NULL, &error);

  if (!folder)
    bench_fail ("%s", error->message);

  g_autofree gchar *escaped = g_uri_escape_string (folder, "/", FALSE);
  g_autofree gchar *spec = g_strconcat (bench_text ("reference", ""), ",folder=", escaped, NULL);
  g_autofree gchar *path = g_build_filename (folder, "result", NULL);
  g_autofree gchar *answer = NULL;
  gchar *command[] = { "bench-pipeline", spec, NULL }, *data;
  gsize size;

  if (!g_spawn_sync (
          NULL, command, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, &answer, NULL, NULL, &error) ||
      !g_file_get_contents (path, &data, &size, &error))
    bench_fail ("no reference: %s", answer ? answer : error->message);
  g_remove (path);
  g_rmdir (folder);
  return g_bytes_new_take (data, size);
}

static void
read_options (Loop *loop)
{
  const NppSize size = { bench_number ("width", 1920), bench_number ("height", 1080) };
  const int radius = bench_number ("radius", 0);

  loop->size = size;
  loop->boxes = bench_read_regions ();
  loop->mask = (NppSize){ 2 * radius + 1, 2 * radius + 1 };
  loop->anchor = (NppPoint){ radius, radius };
  loop->sigma = bench_number ("sigma", 0);
  loop->n_inputs = bench_is ("form", "add") ? 2 : 1;
  loop->bits = bench_is ("form", "demosaic") ? 16 : bench_number ("bits", 8);
  loop->stride = (size.width * loop->bits + 31) / 32 * 4;
  loop->frame_bytes = (gsize) loop->stride * size.height;
  loop->slots = bench_is ("prepare", "1") ? 1 : bench_frame_slots (loop->frame_bytes);
  loop->reference = loop->form->draw ? NULL : bench_reference_get (ask_the_plugin);
  loop->result_bytes = loop->reference ? g_bytes_get_size (loop->reference)
                                       : MAX (3 * loop->frame_bytes, MODEL_BYTES);
}

void
bench_measure_npp (void)
{
  Loop state = { find_form (bench_text ("form", "")) };
  Loop *loop = &state;

  bench_gpu_hold ();
  loop->context = open_npp ();
  read_options (loop);

  const gsize scratch_bytes = loop->form->scratch_bytes ? loop->form->scratch_bytes (loop) : 0;
  const struct {
    guint8 **array;
    gsize size;
  } arrays[] = {
    { &loop->frames, loop->n_inputs * loop->slots * loop->frame_bytes },
    { &loop->result, loop->result_bytes },
    { &loop->scratch, MAX (scratch_bytes, 1) },
    { &loop->between, 2 * loop->frame_bytes },
    { &loop->resized, 3 * MODEL_PIXELS },
    { &loop->floats, MODEL_BYTES },
    { &loop->offsets, MODEL_BYTES },
    { &loop->weights, sizeof (Weights) },
  };

  for (guint i = 0; i < G_N_ELEMENTS (arrays); i++)
    *arrays[i].array = bench_gpu_alloc (arrays[i].size);
  for (guint input = 0; input < loop->n_inputs; input++)
    fill_input (loop, input);
  upload_weights (loop);
  if (loop->form->fill_scratch)
    loop->form->fill_scratch (loop);
  time_and_check (loop);
  for (guint i = 0; i < G_N_ELEMENTS (arrays); i++)
    bench_gpu_free (*arrays[i].array);
  bench_gpu_stream_free (loop->context.stream);
  g_array_unref (loop->boxes);
  g_clear_pointer (&loop->reference, g_bytes_unref);
}
