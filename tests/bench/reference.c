/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "reference.h"

#include "case.h"

#include <math.h>
#include <string.h>

typedef struct {
  const gchar *name;
  gsize size;
  gdouble (*read) (gconstpointer data, gsize index);
} SampleType;

#define READER(type) \
  static gdouble read_##type (gconstpointer data, gsize index) \
  { \
    return ((const type *) data)[index]; \
  }

READER (guint8)
READER (guint16)
READER (gint16)
READER (gfloat)
READER (gdouble)

GBytes *
bench_reference_get (BenchCompute compute)
{
  static GData *known;
  const gchar *job = bench_text ("job", NULL);

  if (!job)
    return compute ();
  if (!g_datalist_get_data (&known, job))
    g_datalist_set_data (&known, job, compute ());
  return g_bytes_ref (g_datalist_get_data (&known, job));
}

static const SampleType *
find_type (void)
{
  static const SampleType types[] = { { "uint8", 1, read_guint8 }, { "uint16", 2, read_guint16 },
    { "int16", 2, read_gint16 }, { "float32", 4, read_gfloat }, { "float64", 8, read_gdouble } };
  const gchar *name = bench_text ("samples", types[0].name);

  for (guint i = 0; i < G_N_ELEMENTS (types); i++) {
    if (strcmp (types[i].name, name) == 0)
      return &types[i];
  }
  bench_fail ("no such samples: %s", name);
}

void
bench_expect (gdouble found, gdouble wanted, gdouble tolerance, gsize index)
{
  if (!(fabs (found - wanted) <= tolerance))
    bench_fail ("wrong result: sample %zu is %g, not %g", index, found, wanted);
}

void
bench_expect_samples (gconstpointer found, gconstpointer wanted, gsize size, gdouble tolerance)
{
  const SampleType *type = find_type ();

  if (memcmp (found, wanted, size) == 0)
    return;
  for (gsize i = 0; i < size / type->size; i++)
    bench_expect (type->read (found, i), type->read (wanted, i), tolerance, i);
}
