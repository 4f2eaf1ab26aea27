/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Says what each kind of node means in a scope, and so turns a formula into values of the graph.
 * Private to the scope. */

#pragma once

#include "scope.h"

G_BEGIN_DECLS

/* Gives each node its value in @self, and in the unresized scope within that. */
gboolean gst_cuda_ops_translate_nodes (GstCudaOpsScope *self, GError **error);

G_END_DECLS
