/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the ways in which NPP does a job have to work with. */

#pragma once

#include "case.h"
#include "data.h"
#include "gpu.h"
#include "npp-api.h"
#include "reference.h"

#define MODEL 640
#define MODEL_PIXELS ((gsize) MODEL * MODEL)
#define MODEL_BYTES (3 * MODEL_PIXELS * sizeof (gfloat))
#define MAX_SIDE 31

#define DECLARE(library, name, parameters) \
  typedef int (*name##_type) parameters; \
  G_GNUC_UNUSED static const gchar name##_library[] = #library;
NPP_FUNCTIONS (DECLARE)

gpointer bench_npp_load (const gchar *library, const gchar *name);

/* A function is loaded when it is first called, since older versions lack some. Warnings are
 * positive. */
#define CALL(name, ...) \
  G_STMT_START \
  { \
    static name##_type function; \
    if (!function) \
      function = bench_npp_load (name##_library, #name); \
    int status = function (__VA_ARGS__); \
    bench_gpu_check (#name, MIN (status, 0)); \
  } \
  G_STMT_END

#define NPP(name, ...) CALL (name, __VA_ARGS__, loop->context)

typedef struct Loop Loop;

/* One way for NPP to do a job. */
typedef struct {
  const gchar *name;
  void (*step) (Loop *loop, const guint8 *frame);
  void (*check) (const Loop *loop, gconstpointer result);
  gdouble tolerance;
  gsize (*scratch_bytes) (Loop *loop);
  void (*fill_scratch) (Loop *loop);
  /* Fills the frame that is checked, where the plugin's result is not that of NPP. */
  void (*draw) (NppSize size, guint8 *frame);
  int side, interpolation; /* of a model's input */
} Form;

struct Loop {
  const Form *form;
  NppContext context;
  NppSize size, mask;
  NppPoint anchor;
  gdouble sigma;
  int bits, stride; /* of an input's pixel and row */
  gsize frame_bytes, result_bytes;
  guint slots, n_inputs;
  GArray *boxes;
  GBytes *reference; /* NULL if the form draws */
  /* On the device. A second input's frames follow those of the first. */
  guint8 *frames, *result, *scratch, *between, *resized, *floats, *offsets, *weights;
};

/* What Loop.weights holds */
typedef struct {
  gfloat line[MAX_SIDE + 1];
  gfloat square[(MAX_SIDE + 1) * (MAX_SIDE + 1)];
} Weights;

/* Each ends with an empty entry. */
extern const Form bench_npp_picture_forms[], bench_npp_tensor_forms[];
