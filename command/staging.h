/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* An output is written in a hidden folder beside its place, and moved there once it is whole. */

#pragma once

#include <glib.h>

G_BEGIN_DECLS

typedef struct _CudaOpsStaging CudaOpsStaging;

/* With @is_sequence, the last part of @path is a pattern for printf(). What is no regular file,
 * such as a pipe, is written directly. With no @path, the file is a temporary one. */
CudaOpsStaging *cudaops_staging_new (const gchar *path, gboolean is_sequence, GError **error);

/* Deletes all that has not been moved. */
void cudaops_staging_free (CudaOpsStaging *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CudaOpsStaging, cudaops_staging_free)

/* For the sink. */
const gchar *cudaops_staging_get_location (const CudaOpsStaging *self);

/* Gives the file's contents and deletes it, so that a signal leaves nothing behind. */
GMappedFile *cudaops_staging_take (CudaOpsStaging *self, GError **error);

gboolean cudaops_staging_commit (CudaOpsStaging *self, GError **error);

/* Leaves what has been written, and gives its folder; NULL if that is nothing. */
gchar *cudaops_staging_keep (CudaOpsStaging *self);

/* Whether writing to @output would replace the file @path. */
gboolean cudaops_output_replaces (const gchar *output, gboolean is_sequence, const gchar *path);

/* @path with its folder's % doubled, so that only its last part is a pattern. */
gchar *cudaops_sequence_pattern (const gchar *path);

G_END_DECLS
