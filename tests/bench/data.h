/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The random inputs of every case, and the results that they must give. */

#pragma once

#include <glib.h>

typedef struct BenchSum BenchSum;

/* One formula on one sample type. */
struct BenchSum {
  const gchar *name;
  const gchar *type;
  const gchar *expr; /* NULL for an addition */
  gsize sample_size;
  void (*draw) (guint32 random, gpointer sample); /* NULL for a picture */
  void (*reference) (gconstpointer a, gconstpointer b, gpointer result, gsize index);
  void (*paint) (guint slot, gpointer data, gsize size); /* a picture of the option `width` */
};

const BenchSum *bench_sum_find (const gchar *name);

/* Writes what buffer number @slot of @input holds. */
void bench_sum_fill (const BenchSum *sum, guint input, guint slot, gpointer data, gsize size);

/* Fails the case unless every sample of @data is the result for @slot. */
void bench_sum_check (const BenchSum *sum, guint slot, gconstpointer data, gsize size);

typedef struct {
  int x, y, width, height;
} BenchBox;

/* The BenchBoxes of the option `regions`, which has four numbers for each. */
GArray *bench_read_regions (void);
