/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "peek.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#define POLL_MILLISECONDS 2

static void
await_bytes (gint fd, gsize size, GTimeSpan patience)
{
  struct pollfd first = { fd, POLLIN }, end = { fd, POLLRDHUP };
  gint64 deadline;
  gint waiting;

  poll (&first, 1, -1);
  deadline = g_get_monotonic_time () + patience;
  while (ioctl (fd, FIONREAD, &waiting) == 0 && (gsize) waiting < size &&
      g_get_monotonic_time () < deadline && poll (&end, 1, POLL_MILLISECONDS) == 0)
    continue;
}

static gssize
peek_pipe (gint fd, guint8 *data, gsize size, GTimeSpan patience)
{
  gssize length;
  gint copy[2];

  if (pipe (copy) != 0)
    return 0;
  /* Short writes leave its pages half empty. */
  fcntl (fd, F_SETPIPE_SZ, 2 * CUDAOPS_MAX_PEEK_SIZE);
  fcntl (copy[1], F_SETPIPE_SZ, 2 * CUDAOPS_MAX_PEEK_SIZE);
  await_bytes (fd, MIN (size, (gsize) fcntl (fd, F_GETPIPE_SZ) / 2), patience);
  length = tee (fd, copy[1], size, SPLICE_F_NONBLOCK);
  if (length > 0)
    length = read (copy[0], data, length);
  close (copy[0]);
  close (copy[1]);
  return length;
}

GBytes *
cudaops_peek (gint fd, gsize size, GTimeSpan patience)
{
  guint8 *data = g_malloc (size);
  struct stat status = { 0 };
  gssize length = 0;

  fstat (fd, &status);
  if (S_ISREG (status.st_mode)) {
    length = pread (fd, data, size, lseek (fd, 0, SEEK_CUR));
  } else if (S_ISFIFO (status.st_mode)) {
    length = peek_pipe (fd, data, size, patience);
  } else if (S_ISSOCK (status.st_mode)) {
    await_bytes (fd, size, patience);
    length = recv (fd, data, size, MSG_PEEK | MSG_DONTWAIT);
  }
  return g_bytes_new_take (data, MAX (length, 0));
}
