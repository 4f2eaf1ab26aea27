/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "colour.h"

#include <math.h>

#include "functions.h"

/* Kr and Kb, from the standards. */
#define BT601 0.299, 0.114
#define BT709 0.2126, 0.0722
#define BT2020 0.2627, 0.0593
#define FCC 0.30, 0.11
#define SMPTE240M 0.212, 0.087

const Colorimetry colorimetries[N_COLORIMETRIES] = {
  { NULL, BT601, FALSE },
  { "bt709", BT709, FALSE },
  { "bt601", BT601, FALSE },
  { "bt2020", BT2020, FALSE },
  { "1:4:5:4", BT601, TRUE },
  { "1:3:5:1", BT709, TRUE },
  { "1:6:5:7", BT2020, TRUE },
  { "2:2:5:2", FCC, FALSE },
  { "smpte240m", SMPTE240M, FALSE },
};
const Colorimetry *const colorimetry_bt709 = &colorimetries[1];

/* The manual's names. */
typedef struct {
  gdouble M, c0, y0, ys, cs, Kr, Kg, Kb;
} Constants;

static Constants
constants_of (const Colour *colour)
{
  const gdouble M = colour->highest, step = (M + 1) / 256;
  const gdouble kr = colour->colorimetry.kr, kb = colour->colorimetry.kb;
  const gboolean full = colour->colorimetry.full_range;

  return (Constants){ M, 128 * step, full ? 0 : 16 * step, full ? M : 219 * step,
    full ? M : 224 * step, kr, 1 - kr - kb, kb };
}

static gdouble
times (const Colour *colour, gdouble value, gdouble constant)
{
  const gboolean wide = colour->wide;

  return R (R (value) * R (constant));
}

static gdouble
times_plus (const Colour *colour, gdouble value, gdouble constant, gdouble term)
{
  return colour->wide ? fma (value, constant, term)
                      : fmaf ((gfloat) value, (gfloat) constant, (gfloat) term);
}

gdouble
colour_limit (const Colour *colour, gdouble value)
{
  return value > 0 ? MIN (value, colour->highest) : 0;
}

gdouble
colour_grey_of_rgb (const Colour *colour, const gdouble rgb[3])
{
  const Constants k = constants_of (colour);

  return times_plus (
      colour, rgb[2], k.Kb, times_plus (colour, rgb[1], k.Kg, times (colour, rgb[0], k.Kr)));
}

gdouble
colour_grey_of_luma (const Colour *colour, gdouble luma)
{
  const Constants k = constants_of (colour);

  return colour_limit (colour, times (colour, luma - k.y0, k.M / k.ys));
}

gdouble
colour_to_rgb (const Colour *colour, const gdouble yuv[3], guint ch)
{
  const Constants k = constants_of (colour);
  const gdouble u = yuv[1] - k.c0, v = yuv[2] - k.c0;
  const gdouble red = 2 * (1 - k.Kr) * k.M / k.cs, blue = 2 * (1 - k.Kb) * k.M / k.cs;
  const gdouble chroma[] = { times (colour, v, red),
    times_plus (colour, v, -red * k.Kr / k.Kg, times (colour, u, -blue * k.Kb / k.Kg)),
    times (colour, u, blue) };

  return colour_limit (colour, times_plus (colour, yuv[0] - k.y0, k.M / k.ys, chroma[ch]));
}

gdouble
colour_to_yuv (const Colour *colour, const gdouble rgb[3], guint ch)
{
  const Constants k = constants_of (colour);
  const gdouble L = colour_grey_of_rgb (colour, rgb);

  if (ch == 0)
    return times_plus (colour, L, k.ys / k.M, k.y0);
  if (ch == 1)
    return times_plus (colour, rgb[2] - L, k.cs / k.M / (2 * (1 - k.Kb)), k.c0);
  return times_plus (colour, rgb[0] - L, k.cs / k.M / (2 * (1 - k.Kr)), k.c0);
}
