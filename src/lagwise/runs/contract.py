"""What every head must do, as checks that anyone can run on their own."""

from collections.abc import Callable
from copy import deepcopy

import torch
from torch import Tensor, nn

from lagwise.core.build import build
from lagwise.core.errors import LagwiseError
from lagwise.runs.config import compose
from lagwise.runs.job import head_of

BATCH, TIME, INPUTS, CONTEXT = 4, 14, 3, 6  # longer than a context, so that a cache must slide
CHUNKS = (3, 1, 8, 2)
OVERFIT_STEPS = 1000


class Broken(Exception):
    """What a head does wrong, and the usual cause."""


def check_head(name: str, *overrides: str) -> None:
    """Check the head of `model=name`, and raise a LagwiseError that lists all it does wrong.

    >>> lagwise.check_head("mine", "model.layers=2")
    """
    model = compose([f"model={name}", *overrides])["model"]
    if "_target_" not in model:
        raise LagwiseError(f"model={name} has no _target_, so it is not a head.")
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        head = build(head_of(model), inputs=INPUTS, context=CONTEXT).eval()
        x = torch.randn(BATCH, TIME, INPUTS)
        faults = _faults(head, x, _shapes) or _faults(head, x, *CHECKS)
    if faults:
        raise LagwiseError("\n- ".join([f"model={name} breaks the contract of a head:", *faults]))


def _faults(head: nn.Module, x: Tensor, *checks: Callable[[nn.Module, Tensor], None]) -> list[str]:
    faults = []
    for check in checks:
        try:
            check(deepcopy(head), x)
        except Broken as fault:
            faults.append(str(fault))
        except Exception as error:
            task = check.__name__.strip("_").replace("_", " ")
            faults.append(f"In the check of {task}, it raised {type(error).__name__}: {error}")
    return faults


def _same(first: Tensor, second: Tensor) -> bool:
    return torch.allclose(first, second, rtol=1e-3, atol=1e-4)


def _shapes(head: nn.Module, x: Tensor) -> None:
    sizes = []
    for part in (x, x[:, :1]):
        answer = head(part, None)
        if not (isinstance(answer, tuple) and len(answer) == 2 and torch.is_tensor(answer[0])):
            raise Broken("forward(x, state) must return a pair: the features and the new state.")
        features, state = answer
        if features.ndim != 3 or features.shape[:2] != part.shape[:2]:
            raise Broken(
                f"For x of shape {list(part.shape)} its features have shape "
                f"{list(features.shape)}. They must be [batch, time, any width]."
            )
        if not (isinstance(state, tuple) and state and all(map(torch.is_tensor, state))):
            raise Broken("Its state must be a tuple of tensors, as in `return y, (hidden,)`.")
        if any(each.shape[:1] != (BATCH,) for each in state):
            raise Broken("Each tensor of its state must have the batch first. Transpose it.")
        sizes.append([each.shape for each in state])
    if sizes[0] != sizes[1]:
        raise Broken("Its state grows with the input. Pad or cut it to a fixed shape.")


def _causality(head: nn.Module, x: Tensor) -> None:
    def features(x: Tensor) -> Tensor:
        torch.manual_seed(0)  # the same dropout each time
        return deepcopy(head)(x, None)[0]

    for training in (False, True):
        head.train(training)
        plain = features(x)
        for seen in range(1, TIME):
            changed = torch.cat([x[:, :seen], 3 * torch.randn_like(x[:, seen:])], 1)
            if not _same(features(changed)[:, :seen], plain[:, :seen]):
                raise Broken(
                    "It is not causal: changing a later input changed an earlier output. Look for "
                    "padding on the right, a missing mask, or normalising over time."
                )
        if not _same(features(torch.cat([x[:1], 3 * x[1:]]))[0], plain[0]):
            raise Broken("It is not causal: the windows of a batch change each other's outputs.")


def _chunks(head: nn.Module, x: Tensor) -> None:
    whole, state, pieces = deepcopy(head)(x, None)[0], None, []
    for chunk in x.split(CHUNKS, 1):
        features, state = head(chunk, state)
        pieces.append(features)
    if not _same(torch.cat(pieces, 1), whole):
        raise Broken(
            "It gives another result in chunks than in one pass. The state that it returns must "
            "hold all that the next call needs, and it must use the state that it is given."
        )


def _a_zero_state(head: nn.Module, x: Tensor) -> None:
    features, state = deepcopy(head)(x, None)
    if not _same(head(x, tuple(map(torch.zeros_like, state)))[0], features):
        raise Broken(
            "A state of zeros gives another result than None. Zeros are how one series of a batch "
            "starts afresh, so add any learned first state inside forward."
        )


def _hidden_state(head: nn.Module, x: Tensor) -> None:
    first = head(x, None)[0].clone()
    head(torch.randn_like(x), None)
    if not _same(head(x, None)[0], first):
        raise Broken(
            "It keeps hidden state on self, or is random in eval mode: the same call gave two "
            "results. Return all memory in the state."
        )


def _overfitting(head: nn.Module, x: Tensor) -> None:
    labels = torch.randn(BATCH, 2, 1)
    readout = nn.Linear(head(x, None)[0].shape[-1], 1)
    optimizer = torch.optim.Adam([*head.parameters(), *readout.parameters()], lr=0.01)
    for _ in range(OVERFIT_STEPS):
        optimizer.zero_grad()
        loss = (readout(head(x, None)[0][:, -2:]) - labels).square().mean() / labels.var()
        loss.backward()
        if idle := [n for n, p in head.named_parameters() if p.requires_grad and p.grad is None]:
            raise Broken(
                f"It cannot overfit a batch with all its weights: no gradient reaches {idle[0]}. "
                "Look for detach(), no_grad() or an unused layer."
            )
        if loss < 0.02:
            return
        optimizer.step()
    raise Broken(
        f"It cannot overfit a batch: after {OVERFIT_STEPS} steps, {loss:.0%} of the labels' "
        "variance is left. Its features may not depend on its inputs."
    )


CHECKS = (_causality, _chunks, _a_zero_state, _hidden_state, _overfitting)
