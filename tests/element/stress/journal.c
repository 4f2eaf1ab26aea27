/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The stress test's journal and watchdog. */

#include "journal.h"

#include <stdlib.h>

#include "states.h"
#include "tests/support/testcase.h"

#define N_KEPT 2000
#define N_SHOWN 12

typedef struct {
  const gchar *lane;
  GString *text;
} Entry;

static struct {
  GMutex lock;
  GCond closing;
  GThread *watchdog;
  gboolean is_open;
  gint64 deadline;
  guint32 seed;
  Entry entries[N_KEPT];
  guint count;
  GstElement *pipeline, *sink;
} journal;

static Entry *
entry_before (guint age)
{
  return &journal.entries[(journal.count - age) % N_KEPT];
}

void
give_up (const gchar *lane, const gchar *format, ...)
{
  va_list arguments;
  guint age = 0;

  g_mutex_lock (&journal.lock);
  for (guint found = 0; found < N_SHOWN && age < MIN (journal.count, N_KEPT);)
    found += entry_before (++age)->lane == lane;
  for (; age > 0; age--) {
    if (entry_before (age)->lane == lane)
      g_printerr ("%u: %s\n", journal.count - age, entry_before (age)->text->str);
  }
  va_start (arguments, format);
  g_printerr ("ERROR: seed %u, %s: %s\n", journal.seed, lane, g_strdup_vprintf (format, arguments));
  va_end (arguments);
  abort ();
}

static gpointer
watch (gpointer unused)
{
  g_mutex_lock (&journal.lock);
  while (journal.is_open && g_get_monotonic_time () < journal.deadline)
    g_cond_wait_until (&journal.closing, &journal.lock, journal.deadline);

  const gchar *hanging = journal.is_open ? entry_before (1)->lane : NULL;
  if (hanging && journal.pipeline)
    print_states (journal.pipeline, journal.sink);
  g_mutex_unlock (&journal.lock);
  if (hanging)
    give_up (hanging, "the last action hangs");
  return NULL;
}

void
journal_open (guint32 seed)
{
  journal.seed = seed;
  journal.is_open = TRUE;
  journal.deadline = test_deadline ();
  for (guint i = 0; i < N_KEPT; i++)
    journal.entries[i].text = g_string_new (NULL);
  journal.watchdog = g_thread_new ("watchdog", watch, NULL);
}

void
journal_close (void)
{
  g_mutex_lock (&journal.lock);
  journal.is_open = FALSE;
  g_cond_signal (&journal.closing);
  g_mutex_unlock (&journal.lock);
  g_thread_join (journal.watchdog);
  for (guint i = 0; i < N_KEPT; i++)
    g_string_free (journal.entries[i].text, TRUE);
}

void
journal_begin (const gchar *lane, const gchar *format, ...)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&journal.lock);
  va_list arguments;

  journal.deadline = test_deadline ();
  journal.count++;
  entry_before (1)->lane = lane;
  va_start (arguments, format);
  g_string_vprintf (entry_before (1)->text, format, arguments);
  va_end (arguments);
}

void
journal_watch (GstElement *pipeline, GstElement *sink)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&journal.lock);

  journal.pipeline = pipeline;
  journal.sink = sink;
}

void
journal_add (const gchar *format, ...)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&journal.lock);
  va_list arguments;

  va_start (arguments, format);
  g_string_append (entry_before (1)->text, "; ");
  g_string_append_vprintf (entry_before (1)->text, format, arguments);
  va_end (arguments);
}
