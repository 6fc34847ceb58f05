"""Draws opsmith's speed-up over each peer on each workload."""

from pathlib import Path

from matplotlib import pyplot, ticker

PEERS = {
    "eager": ("PyTorch", "o"),
    "inductor": ("torch.compile", "s"),
    "iree": ("IREE", "^"),
    "ort": ("ONNX Runtime", "D"),
    "openblas": ("OpenBLAS", "P"),
}


def draw(over_peers: dict[str, dict[str, float]], path: Path) -> None:
    pyplot.rcParams["svg.fonttype"] = "none"
    figure, axes = pyplot.subplots(figsize=(8, 5), layout="constrained")
    for peer, ratios in over_peers.items():
        label, marker = PEERS[peer]
        axes.scatter(list(ratios.values()), list(ratios), label=label, marker=marker, alpha=0.8, zorder=2)
    axes.axvline(1, color="black", linewidth=1)
    axes.set(xscale="log", xlabel="the peer's time over opsmith's")
    axes.xaxis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5)))
    axes.xaxis.set_major_formatter("{x:g}x")
    axes.invert_yaxis()
    axes.grid(alpha=0.3)
    axes.legend()
    figure.savefig(path, metadata={"Date": None, "Creator": None})
