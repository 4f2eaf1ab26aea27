/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "staging.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define TEMPLATE "cudaops-XXXXXX"

struct _CudaOpsStaging {
  gchar *destination; /* a folder */
  gchar *folder; /* NULL if there is none */
  gchar *location;
};

static gboolean
fail (GError **error, const gchar *path, gint number)
{
  g_set_error (error, G_FILE_ERROR, g_file_error_from_errno (number), "Cannot write %s: %s", path,
      g_strerror (number));
  return FALSE;
}

/* The file that a symbolic link leads to is replaced, and not the link. */
static gchar *
resolve (const gchar *path)
{
  gchar *real = realpath (path, NULL);

  return real ? real : g_strdup (path);
}

gchar *
cudaops_sequence_pattern (const gchar *path)
{
  const gchar *slash = strrchr (path, '/');
  GString *pattern = g_string_new (NULL);

  for (const gchar *at = path; *at; at++) {
    if (*at == '%' && slash && at < slash)
      g_string_append_c (pattern, '%');
    g_string_append_c (pattern, *at);
  }
  return g_string_free (pattern, FALSE);
}

static gboolean
stage (CudaOpsStaging *self, const gchar *path, gboolean is_sequence, GError **error)
{
  g_autofree gchar *real = resolve (path);
  g_autofree gchar *name = g_path_get_basename (real);
  g_autofree gchar *folder = NULL;
  g_autofree gchar *location = NULL;

  self->destination = g_path_get_dirname (real);
  folder = g_build_filename (self->destination, "." TEMPLATE, NULL);
  if (!g_mkdtemp (folder))
    return fail (error, path, errno);
  self->folder = g_steal_pointer (&folder);
  location = g_build_filename (self->folder, name, NULL);
  self->location = is_sequence ? cudaops_sequence_pattern (location) : g_strdup (location);
  return TRUE;
}

CudaOpsStaging *
cudaops_staging_new (const gchar *path, gboolean is_sequence, GError **error)
{
  g_autoptr (CudaOpsStaging) self = g_new0 (CudaOpsStaging, 1);
  g_autofree gchar *temporary = path ? NULL : g_build_filename (g_get_tmp_dir (), TEMPLATE, NULL);
  GStatBuf status;
  const gboolean exists = path && g_stat (path, &status) == 0;

  if (exists && (S_ISDIR (status.st_mode) || g_access (path, W_OK) != 0)) {
    fail (error, path, S_ISDIR (status.st_mode) ? EISDIR : errno);
    return NULL;
  }
  if (exists && !S_ISREG (status.st_mode))
    self->location = g_strdup (path);
  else if (!stage (self, path ? path : temporary, is_sequence, error))
    return NULL;
  return g_steal_pointer (&self);
}

static GPtrArray *
list_files (const CudaOpsStaging *self)
{
  g_autoptr (GDir) folder = self->folder ? g_dir_open (self->folder, 0, NULL) : NULL;
  GPtrArray *paths = g_ptr_array_new_with_free_func (g_free);
  const gchar *name;

  while (folder && (name = g_dir_read_name (folder)))
    g_ptr_array_add (paths, g_build_filename (self->folder, name, NULL));
  return paths;
}

static void
delete_files (CudaOpsStaging *self)
{
  g_autoptr (GPtrArray) paths = list_files (self);

  for (guint i = 0; i < paths->len; i++)
    g_unlink (paths->pdata[i]);
  if (self->folder)
    g_rmdir (self->folder);
  g_clear_pointer (&self->folder, g_free);
}

void
cudaops_staging_free (CudaOpsStaging *self)
{
  delete_files (self);
  g_free (self->destination);
  g_free (self->location);
  g_free (self);
}

const gchar *
cudaops_staging_get_location (const CudaOpsStaging *self)
{
  return self->location;
}

GMappedFile *
cudaops_staging_take (CudaOpsStaging *self, GError **error)
{
  GMappedFile *file = g_mapped_file_new (self->location, FALSE, error);

  delete_files (self);
  return file;
}

gboolean
cudaops_staging_commit (CudaOpsStaging *self, GError **error)
{
  g_autoptr (GPtrArray) paths = list_files (self);

  for (guint i = 0; i < paths->len; i++) {
    g_autofree gchar *name = g_path_get_basename (paths->pdata[i]);
    g_autofree gchar *target = g_build_filename (self->destination, name, NULL);
    GStatBuf old;

    if (g_stat (target, &old) == 0)
      g_chmod (paths->pdata[i], old.st_mode & ACCESSPERMS);
    if (g_rename (paths->pdata[i], target) != 0)
      return fail (error, target, errno);
  }
  return TRUE;
}

gchar *
cudaops_staging_keep (CudaOpsStaging *self)
{
  g_autoptr (GPtrArray) paths = list_files (self);
  g_autofree gchar *visible = NULL;
  GStatBuf status;

  if (paths->len == 0 || g_stat (paths->pdata[0], &status) != 0 || status.st_size == 0)
    return NULL;
  visible = g_build_filename (self->destination, strrchr (self->folder, '/') + strlen ("/."), NULL);
  if (g_rename (self->folder, visible) != 0)
    return g_steal_pointer (&self->folder);
  return g_steal_pointer (&visible);
}

static gboolean
is_same_file (const gchar *a, const gchar *b)
{
  GStatBuf one, other;

  return g_stat (a, &one) == 0 && g_stat (b, &other) == 0 && S_ISREG (one.st_mode) &&
      one.st_dev == other.st_dev && one.st_ino == other.st_ino;
}

gboolean
cudaops_output_replaces (const gchar *output, gboolean is_sequence, const gchar *path)
{
  g_autofree gchar *real = resolve (path);
  g_autofree gchar *name = g_path_get_basename (real);
  g_autofree gchar *member = NULL;
  const gchar *percent = strrchr (output, '%'), *slash = strrchr (output, '/');
  gsize before;

  if (!is_sequence)
    return is_same_file (output, path);

  /* The only member that it can be is the one with its own digits. */
  before = MIN ((gsize) (percent - (slash ? slash + 1 : output)), strlen (name));
  member = g_strdup_printf ("%.*s%.*s%s", (gint) (percent - output), output,
      (gint) strspn (name + before, G_CSET_DIGITS), name + before, strchr (percent, 'd') + 1);
  return is_same_file (member, path);
}
