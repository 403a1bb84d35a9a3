"""What every picture shares: colours, an axes to draw on, and safe labels."""

from matplotlib.axes import Axes

from ..display.escape import terminal_text

# The palette of Okabe and Ito, which stays distinct under every common colour blindness.
BLUE, ORANGE, GREEN, VERMILION = "#0072B2", "#E69F00", "#009E73", "#D55E00"
PURPLE, SKY, YELLOW, INK = "#CC79A7", "#56B4E9", "#F0E442", "#222222"
GREY = "#8A8A8A"
PALETTE = (BLUE, ORANGE, GREEN, VERMILION, PURPLE, SKY, INK, YELLOW)
MARKERS = ("o", "^", "s", "D", "v", "P", "X", "*")

LONGEST_LABEL = 40


def axes(ax: Axes | None = None, size: tuple[float, float] = (6.4, 4.8)) -> Axes:
    """The given axes, or that of a new figure."""
    if ax is None:
        from matplotlib import pyplot

        _, ax = pyplot.subplots(figsize=size, layout="compressed")
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def label_text(value: object) -> str:
    """The user's text as a label: never mathtext, and short enough to leave room for the plot."""
    text = terminal_text(value)
    if len(text) > LONGEST_LABEL:
        text = text[: LONGEST_LABEL - 1] + "…"
    # A legend leaves out the labels that begin with an underscore.
    return (" " if text.startswith("_") else "") + text.replace("$", r"\$")
