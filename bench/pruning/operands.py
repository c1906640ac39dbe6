"""Writes the real operands of `tropic-bench pruning`: operands.py DATA FOLDER.

DATA holds dense/pitch-hmm.npz, graphs/openflights.txt and graphs/rome99.gr. distilgpt2 comes from
the Hugging Face hub, which needs huggingface_hub, safetensors and "tokenizers<1".
"""

import sys
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from safetensors.numpy import load_file
from scipy.sparse import csgraph
from scipy.special import log_softmax, softmax
from tokenizers import Tokenizer

Array = NDArray[np.floating]
MODEL = "distilbert/distilgpt2"
LAYER, HEADS, TOKENS = 3, 12, 1024


def activations(weights: dict[str, Array], tokens: list[int]) -> Array:
    """What enters the feed-forward network of LAYER."""

    def normalised(x: Array, name: str) -> Array:
        x = (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-5)
        return np.asarray(x * weights[f"{name}.weight"] + weights[f"{name}.bias"])

    def linear(x: Array, name: str) -> Array:
        return x @ weights[f"{name}.weight"] + weights[f"{name}.bias"]

    x = weights["wte.weight"][tokens] + weights["wpe.weight"][: len(tokens)]
    future = np.triu(np.full((len(tokens), len(tokens)), -np.inf, np.float32), 1)
    for layer in range(LAYER + 1):
        block = f"h.{layer}"
        mixed = linear(normalised(x, f"{block}.ln_1"), f"{block}.attn.c_attn")
        q, k, v = mixed.reshape(len(tokens), 3, HEADS, -1).transpose(1, 2, 0, 3)
        attention = softmax(q @ k.transpose(0, 2, 1) / q.shape[-1] ** 0.5 + future, axis=-1)
        x = x + linear((attention @ v).transpose(1, 0, 2).reshape(x.shape), f"{block}.attn.c_proj")
        entering = normalised(x, f"{block}.ln_2")
        h = linear(entering, f"{block}.mlp.c_fc")
        gelu = h * (1 + np.tanh((2 / np.pi) ** 0.5 * (h + 0.044715 * h * h * h))) / 2
        x = x + linear(gelu, f"{block}.mlp.c_proj")
    return entering


def distances(arcs: Array) -> Array:
    """All shortest paths over rows of (from, to, length)."""
    _, ends = np.unique(arcs[:, :2], return_inverse=True)
    lengths = np.full((ends.max() + 1,) * 2, np.inf)
    np.minimum.at(lengths, tuple(ends.reshape(-1, 2).T), arcs[:, 2])
    return np.asarray(csgraph.dijkstra(csgraph.csgraph_from_dense(lengths, null_value=np.inf)))


def main(data: Path, folder: Path) -> None:
    stored = load_file(hf_hub_download(MODEL, "model.safetensors"))
    weights = {name.removeprefix("transformer."): value for name, value in stored.items()}
    text = (Path(__file__).parents[2] / "docs" / "architecture.md").read_text()
    tokens = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json")).encode(text).ids
    rome = (data / "graphs" / "rome99.gr").read_text().splitlines()
    roads = distances(np.loadtxt([line[1:] for line in rome if line.startswith("a")]))
    random = np.random.default_rng(1)
    order = random.permutation(len(roads))
    hmm = np.load(data / "dense" / "pitch-hmm.npz")["log_transition"]
    operands = {
        "activations": activations(weights, tokens[:TOKENS]),
        "weights-up": weights[f"h.{LAYER}.mlp.c_fc.weight"],
        "weights-down": weights[f"h.{LAYER}.mlp.c_proj.weight"],
        "embeddings": weights["wte.weight"][:4096],
        "pitch-hmm": hmm,
        "scores": log_softmax(random.normal(size=(512, len(hmm))), axis=1),
        "airlines": distances(np.loadtxt(data / "graphs" / "openflights.txt")),
        "roads": roads,
        "roads-shuffled": roads[order][:, order],
    }
    folder.mkdir(parents=True, exist_ok=True)
    for name, matrix in operands.items():
        np.save(folder / f"{name}.npy", np.ascontiguousarray(matrix, np.float32))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
