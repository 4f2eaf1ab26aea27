/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "lexer.h"

#include "hint.h"

void
gst_cuda_ops_lexer_init (GstCudaOpsLexer *self, const gchar *text, GError **error)
{
  *self = (GstCudaOpsLexer){ { .text = "" }, gst_cuda_ops_token_first (text), error };
}

void
gst_cuda_ops_lexer_advance (GstCudaOpsLexer *self)
{
  self->previous = self->token;
  self->token = gst_cuda_ops_token_next (&self->previous);
}

gboolean
gst_cuda_ops_lexer_at (const GstCudaOpsLexer *self, const gchar *text)
{
  return gst_cuda_ops_token_is (&self->token, text);
}

gboolean
gst_cuda_ops_lexer_skip (GstCudaOpsLexer *self, const gchar *text)
{
  if (!gst_cuda_ops_lexer_at (self, text))
    return FALSE;
  gst_cuda_ops_lexer_advance (self);
  return TRUE;
}

gboolean
gst_cuda_ops_lexer_close (GstCudaOpsLexer *self, const gchar *closer, const GstCudaOpsToken *opener)
{
  g_autofree gchar *expected = NULL;

  if (gst_cuda_ops_lexer_skip (self, closer))
    return TRUE;
  expected =
      g_strdup_printf ("'%s' for the '%c' at column %u", closer, opener->text[0], opener->column);
  return gst_cuda_ops_lexer_fail (self, expected, NULL);
}

gboolean
gst_cuda_ops_lexer_fail (GstCudaOpsLexer *self, const gchar *expected, const gchar *hint)
{
  g_autofree gchar *found = gst_cuda_ops_token_describe (&self->token);

  if (!hint)
    hint = gst_cuda_ops_hint_for_token (&self->previous, &self->token);
  return gst_cuda_ops_formula_fail (self->error, GST_CUDA_OPS_FORMULA_ERROR_SYNTAX,
      self->token.column, "expected %s, found %s%s%s", expected, found, hint ? "; " : "",
      hint ? hint : "");
}
