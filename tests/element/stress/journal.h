/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What was done last, for the report of a failure, and a watchdog for actions that hang. */

#pragma once

#include <gst/gst.h>

G_BEGIN_DECLS

/* Starts the watchdog. Each journal_begin() must come before the test's deadline. */
void journal_open (guint32 seed);
void journal_close (void);

/* Starts an entry for the pipeline called @lane, and adds details to the latest entry. */
void journal_begin (const gchar *lane, const gchar *format, ...) G_GNUC_PRINTF (2, 3);
void journal_add (const gchar *format, ...) G_GNUC_PRINTF (1, 2);

/* After a hang, the states of @pipeline and its @sink are printed. Both may be NULL. */
void journal_watch (GstElement *pipeline, GstElement *sink);

/* Prints the last entries of @lane and aborts, which works in any thread and leaves the stacks to
 * a debugger. */
G_GNUC_NORETURN void give_up (const gchar *lane, const gchar *format, ...) G_GNUC_PRINTF (2, 3);

G_END_DECLS
