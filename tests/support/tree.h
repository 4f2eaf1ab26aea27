/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Random formulas, their text, and a scalar reference for their values. Nothing here comes from
 * the plugin: the operators are written again from the manual. */

#pragma once

#include "samples.h"

G_BEGIN_DECLS

#define TREE_MAX_INPUTS 8

typedef struct _Tree Tree;

/* What a tree may name. */
typedef struct {
  guint n_inputs;
  guint n_channels; /* the length of lists */
  gboolean has_frames; /* x, y, n and history */
} TreeScope;

/* The values of the names at one sample. All but @k are numbers of the working type. */
typedef struct {
  gboolean wide;
  gdouble inputs[TREE_MAX_INPUTS], previous[TREE_MAX_INPUTS], last;
  gdouble k[8];
  guint x, y, ch, n;
} TreePoint;

/* At most one function in a random tree is inexact, and none in a tree that reads `last`. */
Tree *tree_new_random (GRand *random, const TreeScope *scope);
/* One operator over a, b and c. NULL once @index is past the last operator. */
Tree *tree_new_operator (guint index);
/* The input a. */
Tree *tree_new_identity (void);
void tree_free (Tree *tree);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (Tree, tree_free)

/* The formula, with few brackets but those that precedence demands. It stays the tree's. */
const gchar *tree_text (const Tree *tree);
/* The bound in ULP of the tree's inexact function, or 0. */
guint tree_ulp (const Tree *tree);

/* The value in the working type, if the inexact function is @error ULP from correctly rounded. */
gdouble tree_evaluate (const Tree *tree, const TreePoint *point, gint error);

/* Writes the sample that stands for @value. */
typedef void (*TreeStoreFunc) (gpointer sample, gdouble value, gconstpointer user_data);

/* Whether the value that @store makes of the tree's can be @found, a sample of @type, with the
 * inexact function anywhere within its bound. Any NaN stands for any other. */
gboolean tree_allows (const Tree *tree, const TreePoint *point, SampleType type,
    gconstpointer found, TreeStoreFunc store, gconstpointer user_data);

/* Ordinary numbers, ties, numbers of any magnitude and edge values, mixed. */
Samples *samples_new_mixed (SampleType type, gsize n, GRand *random);
/* Arrays of Samples for a, b and c: every pair of edge values, and then @n mixed ones. */
GPtrArray *samples_new_arguments (SampleType type, gsize n, GRand *random);

G_END_DECLS
