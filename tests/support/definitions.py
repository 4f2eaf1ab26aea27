# SPDX-License-Identifier: LGPL-2.1-or-later
"""The library's functions in float64, from their textbook definitions, with replicated edges.

A picture is height × width × channels."""

import math

from launch import np

SOBEL = np.outer([1, 2, 1], [-1, 0, 1])


def squares(picture, r):
    """The square around each pixel, as two further axes in front."""
    r, (height, width) = math.floor(r), picture.shape[:2]
    edged = np.pad(picture.astype("f8"), [(r, r), (r, r), (0, 0)], "edge")
    side = range(2 * r + 1)
    return np.array([[edged[q : q + height, p : p + width] for p in side] for q in side])


def correlate(picture, weights):
    return np.tensordot(weights, squares(picture, len(weights) // 2), 2)


def squared_distances(r):
    offsets = np.arange(-math.floor(r), math.floor(r) + 1)
    return offsets[:, None] ** 2 + offsets**2


def blur(picture, sigma):
    weights = np.exp(-squared_distances(math.ceil(3 * sigma)) / (2 * sigma**2))
    return correlate(picture, weights / weights.sum())


def box(picture, r):
    return squares(picture, r).mean((0, 1))


def median_blur(picture, r):
    return np.median(squares(picture, r), (0, 1))


def bilateral(picture, r, sigma_value, sigma_space):
    around, distances = squares(picture, r), squared_distances(r)[..., None, None, None]
    differences = abs(around - picture).sum(-1, keepdims=True)
    weights = np.exp(-distances / (2 * sigma_space**2) - differences**2 / (2 * sigma_value**2))
    weights *= distances <= r * r
    return (weights * around).sum((0, 1)) / weights.sum((0, 1))


def erode(picture, r):
    return squares(picture, r).min((0, 1))


def dilate(picture, r):
    return squares(picture, r).max((0, 1))


def sobel_x(picture):
    return correlate(picture, SOBEL)


def sobel_y(picture):
    return correlate(picture, SOBEL.T)


def laplacian(picture):
    return correlate(picture, np.array([[0, 1, 0], [1, -4, 1], [0, 1, 0]]))


def structure_tensor(picture, r):
    dx, dy = sobel_x(picture), sobel_y(picture)
    return [squares(product, r).sum((0, 1)) for product in (dx * dx, dy * dy, dx * dy)]


def harris(picture, r, k):
    xx, yy, xy = structure_tensor(picture, r)
    return xx * yy - xy**2 - k * (xx + yy) ** 2


def psnr(u, v, white):
    return 10 * np.log10(white**2 / np.mean((u - v) ** 2))


def ssim(u, v, white):
    """Equation 13 of Wang, Bovik, Sheikh and Simoncelli."""
    c1, c2 = (0.01 * white) ** 2, (0.03 * white) ** 2
    mu, mv, uu, vv, uv = (blur(values, 1.5) for values in (u, v, u * u, v * v, u * v))
    above = (2 * mu * mv + c1) * (2 * (uv - mu * mv) + c2)
    return above / ((mu**2 + mv**2 + c1) * (uu - mu**2 + vv - mv**2 + c2))


def remap(picture, x, y):
    """Bilinear, with 0 all around the picture."""
    edged = np.pad(picture.astype("f8"), [(1, 2), (1, 2), (0, 0)], "constant")
    (fx, x), (fy, y) = (
        np.modf(np.clip(place + 1, 0, size + 1))
        for place, size in zip((x, y), picture.shape[1::-1])
    )
    return sum(
        (wx * wy)[..., None] * edged[y.astype(int) + q, x.astype(int) + p]
        for q, wy in enumerate((1 - fy, fy))
        for p, wx in enumerate((1 - fx, fx))
    )


def undistort_places(shape, camera, coefficients):
    (fx, fy, cx, cy), (k1, k2, p1, p2, k3) = camera, coefficients
    rows, columns = np.indices(shape)
    x, y = (columns - cx) / fx, (rows - cy) / fy
    r2 = x * x + y * y
    radial = 1 + k1 * r2 + k2 * r2**2 + k3 * r2**3
    u = x * radial + 2 * p1 * x * y + p2 * (r2 + 2 * x * x)
    v = y * radial + p1 * (r2 + 2 * y * y) + 2 * p2 * x * y
    return fx * u + cx, fy * v + cy


def undistort(picture, *lens):
    return remap(picture, *undistort_places(picture.shape[:2], *lens))


def perspective_places(shape, homography):
    rows, columns = np.indices(shape)
    x, y, w = np.tensordot(np.linalg.inv(homography), [columns, rows, np.ones_like(rows)], 1)
    return x / w, y / w


def perspective(picture, homography):
    return remap(picture, *perspective_places(picture.shape[:2], homography))


def equalize(picture, white):
    """Of one channel of whole numbers. The darkest level becomes 0, unless it is the only one."""
    levels = picture.astype(int)
    counts = np.bincount(levels.ravel())
    brighter = levels.size - counts[levels.min()]
    if not brighter:
        return picture.astype("f8")
    return ((counts.cumsum() - counts[levels.min()]) * white / brighter)[levels]


def clipped_curve(tile, limit, white):
    counts = np.bincount(tile.ravel(), minlength=white + 1)
    if limit > 0:
        clipped = np.minimum(counts, max(int(limit * tile.size / (white + 1)), 1))
        share, rest = divmod(tile.size - clipped.sum(), white + 1)
        counts = clipped + share
        if rest:
            counts[:: (white + 1) // rest][:rest] += 1
    return counts.cumsum() * white / tile.size


def clahe(picture, tiles, limit, white):
    """Of one channel of whole numbers. As OpenCV does, this mirrors the picture down and to the
    right unless the tiles divide both sides."""
    levels = padded = picture[..., 0].astype(int)
    if any(side % tiles for side in levels.shape):
        padded = np.pad(levels, [(0, tiles - side % tiles) for side in levels.shape], "reflect")
    curves = np.array(
        [
            [clipped_curve(tile, limit, white) for tile in np.hsplit(row, tiles)]
            for row in np.vsplit(padded, tiles)
        ]
    )
    (fy, y), (fx, x) = (
        np.modf(np.clip(place * tiles / side - 0.5, 0, tiles - 1))
        for place, side in zip(np.indices(levels.shape), padded.shape)
    )
    rows, columns = ([np.minimum(v.astype(int) + i, tiles - 1) for i in (0, 1)] for v in (y, x))
    return sum(
        wy * wx * curves[row, column, levels]
        for wy, row in zip((1 - fy, fy), rows)
        for wx, column in zip((1 - fx, fx), columns)
    )[..., None]


def lut3d(values, cube):
    """`values` are from 0 to 1, and `cube` is indexed by blue, green and red."""
    place = values[..., ::-1] * (len(cube) - 1)
    corner = np.minimum(place.astype(int), len(cube) - 2)
    fractions = place - corner
    result = before = cube[tuple(np.moveaxis(corner, -1, 0))]
    for axis in np.moveaxis(np.argsort(-fractions), -1, 0):
        step = np.eye(3, dtype=int)[axis]
        corner = corner + step
        after = cube[tuple(np.moveaxis(corner, -1, 0))]
        result, before = result + (fractions * step).sum(-1)[..., None] * (after - before), after
    return result


def gamma(picture, white):
    light = np.clip(picture / white, 0, 1)
    return white * np.where(light > 0.0031308, 1.055 * light ** (1 / 2.4) - 0.055, 12.92 * light)


def linear(picture, white):
    coded = np.clip(picture / white, 0, 1)
    return white * np.where(coded > 0.04045, ((coded + 0.055) / 1.055) ** 2.4, coded / 12.92)


# Figure 2 of Malvar, He and Cutler (2004), in eighths.
# fmt: off
GREEN = [[0, 0, -1, 0, 0], [0, 0, 2, 0, 0], [-1, 2, 4, 2, -1], [0, 0, 2, 0, 0], [0, 0, -1, 0, 0]]
IN_ROW = [[0, 0, .5, 0, 0], [0, -1, 0, -1, 0], [-1, 4, 5, 4, -1], [0, -1, 0, -1, 0],
          [0, 0, .5, 0, 0]]
DIAGONAL = [[0, 0, -1.5, 0, 0], [0, 2, 0, 2, 0], [-1.5, 0, 6, 0, -1.5], [0, 2, 0, 2, 0],
            [0, 0, -1.5, 0, 0]]
# fmt: on


def demosaic(picture, pattern):
    """With mirrored edges. A picture of three channels is read by site."""
    y, x = np.indices(picture.shape[:2])
    colours = np.array(["rgb".index(letter) for letter in pattern]).reshape(2, 2)
    site, beside = colours[y % 2, x % 2], colours[y % 2, 1 - x % 2]
    samples = picture[y, x, site % picture.shape[2]].astype("f8")
    around = squares(np.pad(samples, 2, "reflect")[..., None], 2)[:, :, 2:-2, 2:-2, 0]
    green, in_row, in_column, diagonal = (
        np.tensordot(np.divide(kernel, 8), around)
        for kernel in (GREEN, IN_ROW, np.transpose(IN_ROW), DIAGONAL)
    )
    red, blue = (
        np.select([site == c, site != 1, beside == c], [samples, diagonal, in_row], in_column)
        for c in (0, 2)
    )
    return np.dstack([red, np.where(site == 1, samples, green), blue])


# The x and y of red, green and blue.
BT709 = (0.64, 0.33), (0.3, 0.6), (0.15, 0.06)
BT2020 = (0.708, 0.292), (0.17, 0.797), (0.131, 0.046)
M1, M2, C1, C2, C3 = 2610 / 16384, 2523 / 32, 3424 / 4096, 2413 / 128, 2392 / 128


def to_xyz(primaries):
    columns = np.array([[x, y, 1 - x - y] for x, y in primaries]).T
    return columns * np.linalg.solve(columns, np.array([0.3127, 0.329, 0.3583]) / 0.329)


def to_pq(nits):
    power = (nits / 10000) ** M1
    return ((C1 + C2 * power) / (1 + C3 * power)) ** M2


def from_pq(signal):
    power = signal ** (1 / M2)
    return 10000 * (np.maximum(power - C1, 0) / (C2 - C3 * power)) ** (1 / M1)


def from_hlg(signal, peak):
    upper = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
    scene = np.where(signal <= 0.5, signal**2 / 3, upper)
    luminance = np.maximum(scene @ [0.2627, 0.678, 0.0593], 1e-300)[..., None]
    return peak * luminance ** (1.2 * 1.111 ** np.log2(peak / 1000) - 1) * scene


def bt2390(nits, peak):
    signal, most = np.minimum(to_pq(nits) / to_pq(peak), 1), to_pq(203) / to_pq(peak)
    knee = 1.5 * most - 0.5
    t = (signal - knee) / max(1 - knee, 1e-12)
    spline = (
        (2 * t**3 - 3 * t**2 + 1) * knee
        + (t**3 - 2 * t**2 + t) * (1 - knee)
        + (3 * t**2 - 2 * t**3) * most
    )
    return from_pq(np.where(signal > knee, spline, signal) * to_pq(peak))


def tonemap(signal, peak=1000, hlg=False, primaries=BT2020):
    """Both signals are from 0 to 1."""
    nits = from_hlg(signal, peak) if hlg else from_pq(signal)
    largest = np.maximum(nits.max(-1, keepdims=True), 1e-9)
    light = nits * bt2390(largest, peak) / largest / 203
    return (light @ np.linalg.solve(to_xyz(BT709), to_xyz(primaries)).T).clip(0, 1) ** (1 / 2.4)
