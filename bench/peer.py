#!/usr/bin/env python3
"""Times the PyTorch baselines that the speed targets are stated against.

    micromamba create -y -p ENV -c conda-forge python=3.12 pytorch-cpu pytorch_geometric scipy
    ENV/bin/python peer.py JOB GRAPH.npz [--device cpu|cuda] [--threads N] [--repeat N]

Prints one JSON line. "seconds" is the median over the repeats and leaves out imports and loading.
"""

import argparse
import json
import os
import resource
import statistics
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy.sparse as sp
import torch
import torch.nn.functional as F
from scipy.sparse.csgraph import connected_components
from torch import Tensor

HIDDEN, EPOCHS = 16, 200


@dataclass
class Data:
    adj: sp.csr_matrix
    x: sp.csr_matrix
    y: Tensor
    train: Tensor
    val: Tensor
    test: Tensor

    @property
    def device(self) -> torch.device:
        return self.y.device

    @property
    def classes(self) -> int:
        return int(self.y.max()) + 1

    @property
    def budget(self) -> int:
        return self.adj.nnz // 2 * 5 // 100


def load(path: str, device: str) -> Data:
    """Reads a DeepRobust-layout archive: largest component, random 10/10/80 split."""
    z = np.load(path)

    def csr(name: str) -> sp.csr_matrix:
        parts = tuple(z[f"{name}_{part}"] for part in ("data", "indices", "indptr"))
        return sp.csr_matrix(parts, z[f"{name}_shape"], dtype="float32")

    adj = csr("adj")
    x = csr("attr") if "attr_data" in z else sp.eye(adj.shape[0], dtype="float32", format="csr")
    adj = sp.triu(adj + adj.T, 1)
    adj = ((adj + adj.T) > 0).astype("float32").tocsr()
    component = connected_components(adj)[1]
    keep = np.flatnonzero(component == np.bincount(component).argmax())
    order, tenth = torch.randperm(len(keep)).to(device), len(keep) // 10
    labels = torch.tensor(z["labels"][keep], device=device).long()
    return Data(adj[keep][:, keep], x[keep], labels, order[:tenth], order[tenth : 2 * tenth], order[2 * tenth :])


def to_csr(d: Data, m: sp.spmatrix) -> Tensor:
    m = sp.csr_matrix(m, dtype="float32").sorted_indices()
    parts = torch.tensor(m.indptr), torch.tensor(m.indices), torch.tensor(m.data)
    return torch.sparse_csr_tensor(*parts, m.shape, device=d.device)


class SparseProduct(torch.autograd.Function):
    """matrix @ x with the transpose prepared ahead, which PyTorch otherwise rebuilds at every step."""

    @staticmethod
    def forward(ctx: Any, matrix: Tensor, transposed: Tensor, x: Tensor) -> Tensor:
        ctx.transposed = transposed
        return matrix @ x

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[None, None, Tensor]:
        return None, None, ctx.transposed @ grad


def fit(d: Data, params: list[Tensor], forward: Callable[[bool], Tensor]) -> float:
    """Trains with validation after every epoch; returns the test accuracy at the best one."""
    optimiser = torch.optim.Adam(params, lr=0.01, weight_decay=5e-4, fused=True)
    best, kept = -1.0, d.y
    for _ in range(EPOCHS):
        optimiser.zero_grad()
        F.cross_entropy(forward(True)[d.train], d.y[d.train]).backward()
        optimiser.step()
        with torch.no_grad():
            logits = forward(False)
            score = float((logits[d.val].argmax(1) == d.y[d.val]).float().mean())
        if score > best:
            best, kept = score, logits
    return float((kept[d.test].argmax(1) == d.y[d.test]).float().mean())


def weights(d: Data) -> list[Tensor]:
    shapes = (d.x.shape[1], HIDDEN), (HIDDEN, d.classes)
    return [((torch.rand(a, b, device=d.device) * 2 - 1) / b**0.5).requires_grad_() for a, b in shapes]


def normalise(adj: Tensor) -> Tensor:
    looped = adj + torch.eye(len(adj), device=adj.device)
    scale = looped.sum(1).rsqrt()
    return looped * scale[:, None] * scale


def train_tuned(d: Data, w: list[Tensor]) -> float:
    looped = d.adj + sp.eye(d.adj.shape[0])
    scale = sp.diags(np.asarray(looped.sum(1)).ravel() ** -0.5)
    s, x, xt = to_csr(d, scale @ looped @ scale), to_csr(d, d.x), to_csr(d, d.x.T)
    biases = [torch.zeros(m.shape[1], device=d.device, requires_grad=True) for m in w]
    product = SparseProduct.apply

    def forward(training: bool) -> Tensor:
        h = F.relu(product(s, s, product(x, xt, w[0])) + biases[0])
        return product(s, s, F.dropout(h, 0.5, training) @ w[1]) + biases[1]

    return fit(d, w + biases, forward)


def gcn_tuned(d: Data) -> Callable[[], float]:
    """One GCN training in hand-tuned PyTorch: CSR products and fused Adam."""
    return lambda: train_tuned(d, weights(d))


def pyg_model(d: Data, cached: bool) -> tuple[torch.nn.Module, Tensor, Tensor]:
    from torch_geometric.nn import GCN

    model = GCN(d.x.shape[1], HIDDEN, 2, d.classes, dropout=0.5, cached=cached).to(d.device)
    edges = torch.tensor(np.vstack(d.adj.nonzero()), device=d.device).long()
    return model, torch.tensor(d.x.toarray(), device=d.device), edges


def gcn_pyg(d: Data) -> Callable[[], float]:
    """One GCN training in stock PyTorch Geometric."""
    model, x, edges = pyg_model(d, cached=True)

    def run() -> float:
        model.reset_parameters()
        return fit(d, list(model.parameters()), lambda training: model.train(training)(x, edges))

    return run


def metattack_flip(d: Data) -> Callable[[], float]:
    """One flip of exact Meta-Self the usual way: 100 inner steps unrolled on a dense adjacency."""
    x, xt, rest = to_csr(d, d.x), to_csr(d, d.x.T), torch.cat([d.val, d.test])

    class Features(torch.autograd.Function):
        @staticmethod
        def forward(ctx: Any, w: Tensor) -> Tensor:
            return x @ w

        @staticmethod
        def backward(ctx: Any, grad: Tensor) -> Tensor:
            return SparseProduct.apply(xt, x, grad)

    def run() -> float:
        adj = torch.tensor(d.adj.toarray(), device=d.device, requires_grad=True)
        s, w = normalise(adj), weights(d)
        velocity = [torch.zeros_like(m) for m in w]
        for _ in range(100):
            loss = F.cross_entropy((s @ (s @ Features.apply(w[0]) @ w[1]))[d.train], d.y[d.train])
            grads = torch.autograd.grad(loss, w, create_graph=True)
            velocity = [0.9 * v + g for v, g in zip(velocity, grads)]
            w = [m - 0.1 * v for m, v in zip(w, velocity)]
        loss = F.cross_entropy((s @ (s @ Features.apply(w[0]) @ w[1]))[rest], d.y[rest])
        (grad,) = torch.autograd.grad(loss, adj)
        return float(((grad + grad.T) * (1 - 2 * adj.detach())).max())

    return run


def pgd_step(d: Data) -> Callable[[], float]:
    """One step of the dense PGD topology attack, projection included; an attack takes 200."""
    w = weights(d)
    train_tuned(d, w)
    adj, xw = torch.tensor(d.adj.toarray(), device=d.device), (to_csr(d, d.x) @ w[0]).detach()

    def run() -> float:
        flips = torch.zeros_like(adj, requires_grad=True)
        s = normalise(adj + (1 - 2 * adj) * (flips + flips.T))
        loss = F.cross_entropy((s @ (F.relu(s @ xw) @ w[1].detach()))[d.test], d.y[d.test])
        moved = (200 * torch.autograd.grad(loss, flips)[0]).triu(1)
        low, high = 0.0, float(moved.max())
        while high - low > 1e-5:
            middle = (low + high) / 2
            low, high = (middle, high) if (moved - middle).clamp_(0, 1).sum() > d.budget else (low, middle)
        return float(loss)

    return run


def prbcd_pyg(d: Data) -> Callable[[], float]:
    """PyTorch Geometric's PR-BCD evasion at 5%: block 250,000, 125 steps. Returns the attacked accuracy."""
    from torch_geometric.contrib.nn import PRBCDAttack

    model, x, edges = pyg_model(d, cached=False)
    fit(d, list(model.parameters()), lambda training: model.train(training)(x, edges))

    def run() -> float:
        attacked, _ = PRBCDAttack(model, block_size=250_000, log=False).attack(x, edges, d.y, d.budget, d.test)
        return float((model.eval()(x, attacked)[d.test].argmax(1) == d.y[d.test]).float().mean())

    return run


JOBS = {job.__name__.replace("_", "-"): job for job in (gcn_tuned, gcn_pyg, metattack_flip, pgd_step, prbcd_pyg)}


def main() -> None:
    jobs = "\n".join(f"  {name:16}{job.__doc__}" for name, job in JOBS.items())
    parser = argparse.ArgumentParser(description=__doc__, epilog=jobs, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("job", choices=JOBS)
    parser.add_argument("graph")
    parser.add_argument("--device", choices=("cpu", "cuda"), default="cpu")
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    parser.add_argument("--repeat", type=int, default=3)
    args = parser.parse_args()
    if args.device == "cuda" and not torch.cuda.is_available():
        parser.error("this PyTorch finds no CUDA device: it needs an NVIDIA GPU and conda-forge's pytorch-gpu")
    warnings.simplefilter("ignore")
    torch.manual_seed(0)
    torch.set_num_threads(args.threads)
    run, times, value = JOBS[args.job](load(args.graph, args.device)), [], 0.0
    for _ in range(args.repeat):
        start = time.perf_counter()
        value = run()  # Reading a float waits for the device.
        times.append(time.perf_counter() - start)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    seconds = round(statistics.median(times), 4)
    print(json.dumps({"job": args.job, "seconds": seconds, "value": round(value, 4), "peak_mb": peak}))


if __name__ == "__main__":
    main()
