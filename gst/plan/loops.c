/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "loops.h"

#include <math.h>

#define MIN_TERMS 4
/* Each loop is a stage with a temporary. */
#define MAX_LOOPS 12
#define MAX_DEPTH 256

#define INTERPOLATION_COST 4
#define CALL_COST 16

/* Goes through all terms of one window side by side. */
typedef struct {
  GstCudaOpsGraph *graph;
  guint n_terms;
  const GstCudaOpsValue *const *anew; /* by id, for what all terms share; NULL for a trial */
  GPtrArray *shared; /* those values */
  GHashTable *done; /* from one value of each term to the one that stands for them */
  gdouble cost; /* of one term */
} Merge;

static gboolean
are_alike (const GstCudaOpsValue *a, const GstCudaOpsValue *b)
{
  return a->kind == b->kind &&
      (a->kind == GST_CUDA_OPS_VALUE_NUMBER ||
          (a->n_args > 0 && !gst_cuda_ops_value_starts_stage (a) &&
              gst_cuda_ops_values_match (a, b)));
}

static gdouble
cost_of (const GstCudaOpsValue *value)
{
  const gboolean is_call =
      value->kind == GST_CUDA_OPS_VALUE_OP && gst_cuda_ops_operators[value->index].ulp > 0;
  const gboolean interpolates = value->kind == GST_CUDA_OPS_VALUE_PLACE &&
      !(value->args[1]->range.whole && value->args[2]->range.whole);

  return MIN (value->channels, GST_CUDA_OPS_ALPHA) *
      (is_call               ? CALL_COST
              : interpolates ? INTERPOLATION_COST
                             : 1);
}

static const GstCudaOpsValue *merge (Merge *self, const GstCudaOpsValue **values, guint depth);

static const GstCudaOpsValue *
merge_arguments (Merge *self, const GstCudaOpsValue **values, guint depth)
{
  g_autofree const GstCudaOpsValue **args = g_new (const GstCudaOpsValue *, values[0]->n_args);
  g_autofree const GstCudaOpsValue **column = g_new (const GstCudaOpsValue *, self->n_terms);
  GstCudaOpsValue copy = *values[0];

  for (guint i = 0; i < copy.n_args; i++) {
    for (guint term = 0; term < self->n_terms; term++)
      column[term] = values[term]->args[i];
    if (!(args[i] = merge (self, column, depth + 1)))
      return NULL;
  }
  self->cost += cost_of (values[0]);
  copy.args = args;
  return self->anew ? gst_cuda_ops_graph_add (self->graph, copy) : values[0];
}

/* NULL if @values, one of each term, differ in more than numbers. */
static const GstCudaOpsValue *
merge (Merge *self, const GstCudaOpsValue **values, guint depth)
{
  const GstCudaOpsValue *first = values[0], *merged;
  g_autoptr (GBytes) key = NULL;
  gboolean same = TRUE, alike = depth < MAX_DEPTH;

  for (guint i = 0; i < self->n_terms; i++) {
    same &= values[i] == first;
    alike &= are_alike (first, values[i]);
  }
  if (same) {
    g_ptr_array_add (self->shared, (gpointer) first);
    return self->anew ? self->anew[first->id] : first;
  }
  if (!alike)
    return NULL;
  if (first->kind == GST_CUDA_OPS_VALUE_NUMBER) {
    return self->anew ? gst_cuda_ops_graph_add (self->graph,
                            (GstCudaOpsValue){ GST_CUDA_OPS_VALUE_SEQUENCE, self->n_terms, values })
                      : first;
  }

  key = g_bytes_new ((gconstpointer) values, self->n_terms * sizeof (gpointer));
  merged = g_hash_table_lookup (self->done, key);
  if (!merged && (merged = merge_arguments (self, values, depth)))
    g_hash_table_insert (self->done, g_steal_pointer (&key), (gpointer) merged);
  return merged;
}

/* One term for the window that ends in @last, or NULL. Gives @self its cost. */
static const GstCudaOpsValue *
merge_window (Merge *self, const GstCudaOpsValue *last)
{
  g_autofree const GstCudaOpsValue **terms = g_new (const GstCudaOpsValue *, last->n_terms);
  g_autoptr (GHashTable) done =
      g_hash_table_new_full (g_bytes_hash, g_bytes_equal, (GDestroyNotify) g_bytes_unref, NULL);

  self->n_terms = last->n_terms;
  self->done = done;
  self->cost = cost_of (last);
  g_ptr_array_set_size (self->shared, 0);
  for (guint i = self->n_terms - 1; i > 0; i--, last = last->args[0]) {
    if (last->n_terms != i + 1)
      return NULL;
    terms[i] = last->args[1];
  }
  terms[0] = last;
  return merge (self, terms, 0);
}

/* It starts from the number that leaves the first term as it is. */
static const GstCudaOpsValue *
add_loop (GstCudaOpsGraph *graph, const GstCudaOpsValue *window, const GstCudaOpsValue *term)
{
  const gfloat start = window->index == GST_CUDA_OPS_OP_ADD ? -0.0f
      : window->index == GST_CUDA_OPS_OP_MIN                ? INFINITY
                                                            : -INFINITY;
  const GstCudaOpsValue *carry = gst_cuda_ops_graph_add (graph,
      (GstCudaOpsValue){ GST_CUDA_OPS_VALUE_CARRY, .number = { start, start },
          .kept_channels = window->traits & GST_CUDA_OPS_BY_CHANNEL ? window->channels : 0 });
  const GstCudaOpsValue *turn =
      gst_cuda_ops_graph_op (graph, window->index, (const GstCudaOpsValue *[]){ carry, term });

  return gst_cuda_ops_graph_add (graph,
      (GstCudaOpsValue){ GST_CUDA_OPS_VALUE_LOOP, 1, &turn, .turns = window->n_terms,
          .colour = window->colour, .grid = window->grid });
}

enum {
  NEEDED = 1 << 0,
  IS_WHOLE = 1 << 1, /* it is needed as more than the first terms of a longer window */
  ROLLED = 1 << 2,
};

/* From the results down, so that of windows within each other the outer one is the loop. Returns
 * how many there are. */
static guint
choose (Merge *trial, guint8 *fates, guint n_ids, gdouble most_cost)
{
  guint n_loops = 0;

  for (guint id = n_ids; id-- > 0;) {
    const GstCudaOpsValue *value = gst_cuda_ops_graph_value (trial->graph, id);

    if (fates[id] & IS_WHOLE && value->n_terms >= MIN_TERMS &&
        value->arithmetic == GST_CUDA_OPS_IN_WORKING_TYPE && n_loops < MAX_LOOPS &&
        value->traits & GST_CUDA_OPS_BY_PIXEL && merge_window (trial, value) &&
        trial->cost * value->n_terms > most_cost) {
      fates[id] |= ROLLED;
      n_loops++;
      for (guint i = 0; i < trial->shared->len; i++)
        fates[((const GstCudaOpsValue *) trial->shared->pdata[i])->id] |= NEEDED | IS_WHOLE;
    }
    for (guint i = 0; fates[id] && !(fates[id] & ROLLED) && i < value->n_args; i++)
      fates[value->args[i]->id] |= i == 0 && value->n_terms > 2 ? NEEDED : NEEDED | IS_WHOLE;
  }
  return n_loops;
}

void
gst_cuda_ops_roll_windows (GstCudaOpsGraph *graph, GPtrArray *roots, gdouble most_cost)
{
  const guint n_ids = gst_cuda_ops_graph_size (graph);
  g_autofree guint8 *fates = g_new0 (guint8, n_ids);
  g_autofree const GstCudaOpsValue **anew = g_new0 (const GstCudaOpsValue *, n_ids);
  g_autoptr (GPtrArray) shared = g_ptr_array_new ();
  Merge merging = { graph, .shared = shared };

  for (guint i = 0; i < roots->len; i++)
    fates[((const GstCudaOpsValue *) roots->pdata[i])->id] = NEEDED | IS_WHOLE;
  if (choose (&merging, fates, n_ids, most_cost) == 0)
    return;

  merging.anew = anew;
  for (guint id = 0; id < n_ids; id++) {
    const GstCudaOpsValue *value = gst_cuda_ops_graph_value (graph, id);

    if (fates[id] & ROLLED) {
      anew[id] = add_loop (graph, value, merge_window (&merging, value));
    } else if (fates[id]) {
      anew[id] = gst_cuda_ops_graph_rebuild (graph, value, anew);
    }
  }
  for (guint i = 0; i < roots->len; i++)
    roots->pdata[i] = (gpointer) anew[((const GstCudaOpsValue *) roots->pdata[i])->id];
}
