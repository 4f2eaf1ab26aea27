/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The parser's place in the text, and its complaints about what stands there. Private to this
 * folder. */

#pragma once

#include "token.h"

G_BEGIN_DECLS

typedef struct {
  GstCudaOpsToken previous, token;
  GError **error;
} GstCudaOpsLexer;

void gst_cuda_ops_lexer_init (GstCudaOpsLexer *self, const gchar *text, GError **error);
void gst_cuda_ops_lexer_advance (GstCudaOpsLexer *self);

gboolean gst_cuda_ops_lexer_at (const GstCudaOpsLexer *self, const gchar *text);

/* Advances if it is at @text. */
gboolean gst_cuda_ops_lexer_skip (GstCudaOpsLexer *self, const gchar *text);

/* Consumes the @closer that belongs to @opener, or fails. */
gboolean gst_cuda_ops_lexer_close (
    GstCudaOpsLexer *self, const gchar *closer, const GstCudaOpsToken *opener);

/* Sets the error, and returns FALSE. Without a @hint it guesses one. */
gboolean gst_cuda_ops_lexer_fail (GstCudaOpsLexer *self, const gchar *expected, const gchar *hint);

G_END_DECLS
