"""Make the README's GIF: `python docs/images/watch_gif.py`."""

import io
from pathlib import Path

from PIL import Image

import motivlab

replay = motivlab.watch("AddictionLinear-v0", "dual", pair=True)
frames = []
for step in range(0, 1_051, 21):
    still = io.BytesIO()
    figure = replay.plot(step, ["The plan's values", "Total reward"])
    figure.axes[0].get_gridspec().set_height_ratios([2, 1])
    figure.set_size_inches(11.6, 5.2)
    figure.savefig(still, format="png", dpi=80)
    frames.append(Image.open(still).convert("RGB"))
# With one palette for all frames, each stores only what has changed.
palette = frames[-1].quantize(192, Image.Quantize.FASTOCTREE)
first, *rest = (each.quantize(palette=palette, dither=Image.Dither.NONE) for each in frames)
durations = [200] * len(rest) + [2_000]
first.save(
    Path(__file__).with_name("watch.gif"), save_all=True, append_images=rest, duration=durations, loop=0
)
