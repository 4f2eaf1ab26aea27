/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "sorting.h"

#include <math.h>
#include <string.h>

typedef struct {
  GstCudaOpsExchangeFunc exchange;
  gpointer user_data;
} Sorter;

/* Every so-manyth of some values, which are in order. */
typedef struct {
  const guint *values;
  gsize count, step;
} Run;

static Run
every_other (Run run, gsize first)
{
  return (Run){ run.values + MIN (first, run.count - 1) * run.step, (run.count + 1 - first) / 2,
    2 * run.step };
}

/* Batcher's odd-even merge. */
static void
merge (const Sorter *self, Run a, Run b, guint *to)
{
  const gsize count = a.count + b.count, n_even = (a.count + 1) / 2 + (b.count + 1) / 2;
  g_autofree guint *halves = NULL;

  if (a.count * b.count <= 1) {
    for (gsize i = 0; i < count; i++)
      to[i] = i < a.count ? a.values[i * a.step] : b.values[(i - a.count) * b.step];
    if (a.count * b.count == 1)
      self->exchange (self->user_data, &to[0], &to[1]);
    return;
  }
  halves = g_new0 (guint, count);
  merge (self, every_other (a, 0), every_other (b, 0), halves);
  merge (self, every_other (a, 1), every_other (b, 1), halves + n_even);

  /* Of two odd runs, the last is even too. */
  for (gsize i = 0; i < count; i++)
    to[i] = halves[i % 2 && n_even + i / 2 < count ? n_even + i / 2 : (i + 1) / 2];
  for (gsize i = 1; i + 1 < count; i += 2)
    self->exchange (self->user_data, &to[i], &to[i + 1]);
}

/* They are parted between runs of @side, until there is only one. */
static guint
count_left (guint count, guint side)
{
  const guint unit = count > side ? side : 1;

  return unit << (g_bit_storage (count / unit - 1) - 1);
}

static void
sort (const Sorter *self, guint *values, guint count, guint side)
{
  const guint left = count_left (count, side);
  g_autofree guint *merged = NULL;

  if (count < 2)
    return;
  sort (self, values, left, side);
  sort (self, values + left, count - left, side);
  merged = g_new0 (guint, count);
  merge (self, (Run){ values, left, 1 }, (Run){ values + left, count - left, 1 }, merged);
  memcpy (values, merged, count * sizeof *values);
}

static guint
extreme (const Sorter *self, guint a, guint b, gboolean is_max)
{
  self->exchange (self->user_data, &a, &b);
  return is_max ? b : a;
}

/* The largest of the lowest @count in two runs. Of all ways to take so many from their starts, that
 * is the way whose largest is least. */
static guint
select_in_runs (const Sorter *self, Run a, Run b, gsize count)
{
  const gsize fewest = count - MIN (count, b.count);
  guint least = 0;

  for (gsize i = fewest; i <= MIN (count, a.count); i++) {
    const guint largest = i == 0 ? b.values[count - 1]
        : i == count             ? a.values[i - 1]
                                 : extreme (self, a.values[i - 1], b.values[count - i - 1], TRUE);

    least = i == fewest ? largest : extreme (self, least, largest, FALSE);
  }
  return least;
}

static guint
middle_of_three (const Sorter *self, guint a, guint b, guint c)
{
  self->exchange (self->user_data, &a, &b);
  return extreme (self, a, extreme (self, b, c, FALSE), TRUE);
}

/* Paeth's: once the columns are sorted, it is the middle of the largest of their lowest, the middle
 * of their middles and the least of their highest. */
static guint
middle_of_nine (const Sorter *self, guint *v)
{
  guint low, middle, high;

  for (gsize i = 0; i < 3; i++)
    sort (self, v + 3 * i, 3, 1);
  low = extreme (self, extreme (self, v[0], v[3], TRUE), v[6], TRUE);
  middle = middle_of_three (self, v[1], v[4], v[7]);
  high = extreme (self, extreme (self, v[2], v[5], FALSE), v[8], FALSE);
  return middle_of_three (self, low, middle, high);
}

void
gst_cuda_ops_find_middle (
    guint *values, guint count, GstCudaOpsExchangeFunc exchange, gpointer user_data, guint *middle)
{
  const Sorter self = { exchange, user_data };
  const guint root = (guint) sqrt (count), side = root * root == count ? root : 1;
  const guint left = count_left (count, side);
  const Run a = { values, left, 1 }, b = { values + left, count - left, 1 };

  if (count == 9) {
    middle[0] = middle[1] = middle_of_nine (&self, values);
    return;
  }
  sort (&self, values, left, side);
  sort (&self, values + left, count - left, side);
  middle[0] = select_in_runs (&self, a, b, (count + 1) / 2);
  middle[1] = count % 2 ? middle[0] : select_in_runs (&self, a, b, count / 2 + 1);
}
