"""The kernel as a torch operation: it allocates the arrays, fills in a job and runs it."""

import ctypes
import struct
from typing import Any

import torch
from torch import Tensor

from boundcalc.models import reference
from boundcalc.models.architecture import Architecture
from boundcalc.models.kernel import compile as compiler
from boundcalc.models.kernel import threads
from boundcalc.models.kernel.passes import Job, Scratch


def _tiling(u: Tensor) -> tuple[int, int]:
    """The number of tiles, and of lanes in each."""
    lanes = compiler.host().row_bytes // u.element_size()
    return -(-len(u) // lanes), lanes


def _launch(architecture: Architecture, dt: float, *, backward: bool, **arrays: Tensor | None) -> None:
    u, target = arrays["u"], compiler.host()
    assert u is not None
    tiles, lanes = _tiling(u)
    workers = max(1, min(tiles, torch.get_num_threads()))
    arrays["scratch"] = u.new_empty(workers, Scratch(architecture, target, backward=backward).rows, lanes)
    words = dict.fromkeys(Job._fields, 0)
    words |= {name: array.data_ptr() for name, array in arrays.items() if array is not None}
    words |= {"samples": len(u), "steps": u.shape[1], "dt": struct.unpack("q", struct.pack("d", dt))[0]}
    job = (ctypes.c_int64 * len(words))(*Job(**words))
    worker = compiler.worker(architecture, target, u.element_size(), backward)
    threads.run(worker, ctypes.addressof(job), workers)


def _forward(
    architecture: Architecture, weights: Tensor, u: Tensor, dt: float, *, taping: bool
) -> tuple[Tensor, Any]:
    # The compiled code trusts these.
    assert weights.shape == (architecture.size,)
    assert u.shape[2] == architecture.p
    assert u.shape[1] > 0
    assert weights.dtype == u.dtype
    assert u.dtype in (torch.float32, torch.float64)
    (tiles, lanes), (samples, steps, _) = _tiling(u), u.shape
    y = u.new_empty(samples, steps, architecture.q)
    tape = u.new_empty(tiles, steps, 3 * architecture.r, lanes) if taping else None
    _launch(architecture, dt, backward=False, weights=weights.contiguous(), u=u.contiguous(), y=y, tape=tape)
    return y, tape


class _Fused(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, architecture: Architecture, weights: Tensor, u: Tensor, dt: float) -> Tensor:
        y, tape = _forward(architecture, weights, u, dt, taping=True)
        ctx.architecture, ctx.dt = architecture, dt
        ctx.save_for_backward(weights, u, tape)
        return y

    @staticmethod
    def backward(ctx: Any, y_adjoint: Tensor) -> tuple[Tensor | None, ...]:
        weights, u, tape = ctx.saved_tensors
        if torch.is_grad_enabled():  # create_graph=True: the gradient must be differentiable in its turn
            _, pull_back, *_ = torch.func.vjp(
                lambda *inputs: reference.outputs(ctx.architecture, *inputs, ctx.dt),  # type: ignore[call-arg]
                weights,
                u,
            )
            return None, *pull_back(y_adjoint), None
        # One gradient a tile, added in a fixed order: the result does not depend on the threads.
        gradients = u.new_empty(len(tape), len(weights))
        u_adjoint = u.new_zeros(u.shape) if ctx.needs_input_grad[2] else None
        _launch(
            ctx.architecture,
            ctx.dt,
            backward=True,
            weights=weights.contiguous(),
            u=u.contiguous(),
            y=y_adjoint.contiguous(),
            tape=tape.contiguous(),
            u_adjoint=u_adjoint,
            gradients=gradients,
        )
        return None, torch.from_numpy(gradients.numpy().sum(0)), u_adjoint, None


def _needs_gradient(weights: Tensor, u: Tensor) -> bool:
    return torch.is_grad_enabled() and (weights.requires_grad or u.requires_grad)


def outputs(architecture: Architecture, weights: Tensor, u: Tensor, dt: float) -> Tensor:
    """y = Pi(x, u(0), t) at every step."""
    if _needs_gradient(weights, u):
        return _Fused.apply(architecture, weights, u, dt)
    return _forward(architecture, weights, u, dt, taping=False)[0]


def states(architecture: Architecture, weights: Tensor, u: Tensor, dt: float) -> tuple[Tensor, Tensor]:
    """x and x' at every step. The backward pass starts from y, so their gradients take the reference path."""
    if _needs_gradient(weights, u):
        return reference.states(architecture, weights, u, dt)
    _, tape = _forward(architecture, weights, u, dt, taping=True)
    by_sample = tape[:, :, : 2 * architecture.r].permute(0, 3, 1, 2).flatten(0, 1)[: len(u)]
    return by_sample[..., : architecture.r], by_sample[..., architecture.r :]
