/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Gives the sources of a setup their streams, by way of a file where the setup has one. */

#pragma once

#include "setups.h"
#include "tests/support/rig.h"

G_BEGIN_DECLS

/* Prepares the elements `a` and `b` of @rig, and has its demuxers linked each time they start. */
void media_attach (Rig *rig, const Setup *setup, GRand *generator);

/* The element called @name, or NULL. */
gpointer find_element (Rig *rig, const gchar *name);

G_END_DECLS
