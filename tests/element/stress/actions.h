/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What an application, or a source, may do to a pipeline. */

#pragma once

#include "lane.h"

G_BEGIN_DECLS

/* Does one thing that suits @lane. */
void act_at_random (Lane *lane, GRand *generator);
/* Plays to EOS, which a live pipeline is sent as by Ctrl-C. */
void act_play_to_the_end (Lane *lane, GRand *generator);

G_END_DECLS
