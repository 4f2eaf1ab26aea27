# SPDX-License-Identifier: LGPL-2.1-or-later
"""Draws the sweep, with matplotlib."""

BOUNDS = "bytes", "operations", "pipeline"
LEADS = 0.1, 0.2, 0.5, 1, 2, 5, 10, 20


def draw_panel(axes, title, found, no_peer):
    """Cases without a peer are drawn at the height `no_peer`."""
    axes.axvspan(0, 40, color="tab:red", alpha=0.06, linewidth=0)
    axes.axhspan(1.4 * no_peer, 1, color="tab:red", alpha=0.06, linewidth=0)
    axes.axhline(1.4 * no_peer, color="black", linewidth=0.8)
    for number, bound in enumerate(BOUNDS):
        points = [(100 * one.share, one.lead or no_peer) for one in found if one.bound == bound]
        if points:
            axes.scatter(
                *zip(*points), 16, f"C{number}", alpha=0.8, label=f"floor set by the {bound}"
            )
    with_peer = [one for one in found if one.lead]
    extremes = [min(with_peer, key=lambda one: one.lead), min(with_peer, key=lambda one: one.share)]
    for one in {one.name: one for one in extremes}.values():
        place = 100 * one.share, one.lead
        axes.annotate(one.name, place, (4, -9), textcoords="offset points", fontsize="small")
    axes.set(title=title, xlabel="% of the floor's speed", xlim=(0, 102), yscale="log")
    leads = [lead for lead in LEADS if lead > 1.4 * no_peer]
    axes.set_yticks([no_peer, *leads], ["no peer", *map(str, leads)])
    axes.minorticks_off()
    axes.grid(alpha=0.3)


def draw(panels, path):
    """`panels` has the standings under each title."""
    import matplotlib
    from matplotlib.figure import Figure

    # The same results then give the same file.
    matplotlib.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": path.name})
    lowest = min(one.lead or 1 for found in panels.values() for one in found)
    figure = Figure(figsize=(10, 4.2), constrained_layout=True)
    for axes, panel in zip(figure.subplots(1, len(panels), sharey=True), panels.items()):
        draw_panel(axes, *panel, lowest / 2)
    figure.axes[0].set_ylabel("times as fast as the best peer")
    figure.axes[0].legend(loc="upper left", fontsize="small")
    figure.savefig(str(path), metadata={"Date": None, "Creator": None})
