"""Gradients and optimisers."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, ParamSpec, TypeVar

from . import _functions, _host
from ._errors import failure
from ._host import CONTEXT, Handle, attempt, call, describe, flatten, js, make
from ._sequence import _Body, _computable, _ids
from ._tensor import Tensor

__all__ = [
    "Optimizer",
    "adam_w",
    "checkpoint",
    "custom_grad",
    "grad",
    "sgd",
    "value_and_grad",
]

T = TypeVar("T")
P = ParamSpec("P")
_MOST_DEPTH = 64

_raised: list[BaseException] = []
"""What a body has raised. A custom gradient's runs inside another call than the one that it was given to."""


def _mapped(node: Any, change: Callable[[str, Tensor], object], keys: tuple[object, ...] = ()) -> Any:
    """`node`, with what `change` gives for each tensor. A name is the keys on the way, joined by dots."""
    name = ".".join(map(str, keys))
    if isinstance(node, Tensor) and node._is_plain:
        return change(name, node)
    if len(keys) > _MOST_DEPTH:
        raise failure("limit", f"the tensors nest more than {_MOST_DEPTH} deep.")
    if isinstance(node, Mapping):
        return {key: _mapped(item, change, (*keys, key)) for key, item in node.items()}
    if isinstance(node, list | tuple):
        items = [_mapped(item, change, (*keys, at)) for at, item in enumerate(node)]
        return getattr(node, "_make", type(node))(items)
    if node is None and keys:
        return None
    raise TypeError(
        f"Expected tensors in lists, tuples and dicts, but {name or 'it'} is a {type(node).__name__}."
    )


def _named(tree: object) -> dict[str, Tensor]:
    tensors: dict[str, Tensor] = {}

    def add(name: str, tensor: Tensor) -> None:
        if name in tensors:
            raise failure("invalid-argument", f'two tensors have the name "{name}".')
        tensors[name] = tensor

    _mapped(tree, add)
    return tensors


def _owned(ids: str) -> Iterator[Tensor]:
    return iter([Tensor._own(id) for id in json.loads(ids)])


def _body(function: Callable[..., T], finish: Callable[[T], list[Tensor]]) -> _Body[T]:
    body = _Body(function, finish)
    body.raised = _raised
    return body


def _with_loss_first(result: object) -> list[Tensor]:
    loss = result[0] if isinstance(result, tuple | list) and result else result
    if not isinstance(loss, Tensor):
        raise TypeError(f"The loss must be a Tensor, not {type(loss).__name__}.")
    return [loss, *_computable(result)]


def value_and_grad(function: Callable[..., T]) -> Callable[..., tuple[T, Any]]:
    """A function that gives what `function` does, a loss or `(loss, extra)`, and the gradient of that loss.

    The gradient has the structure of the first argument: a tensor, or lists, tuples and dicts of them.
    """

    def differentiated(params: object, /, *rest: object, **options: object) -> tuple[T, Any]:
        tensors: list[Tensor] = []

        def note(_: str, tensor: Tensor) -> Tensor:
            tensors.append(tensor)
            return tensor

        # A copy, since the function may change the caller's containers.
        form = _mapped(params, note)

        def rebuilt(ids: str) -> Any:
            own = _owned(ids)
            return _mapped(form, lambda _, __: next(own))

        run = _body(lambda ids: function(rebuilt(ids), *rest, **options), _with_loss_first)
        _host.gradients += 1
        try:
            grads = rebuilt(run.checked(attempt(js.differentiate, _ids(tensors), run)))
        finally:
            _host.gradients -= 1
        return run.result, grads

    return differentiated


def grad(function: Callable[..., object]) -> Callable[..., Any]:
    """As `value_and_grad`, but it gives only the gradient, or `(gradient, extra)`."""

    def gradient(*arguments: object, **options: object) -> Any:
        result, grads = value_and_grad(function)(*arguments, **options)
        return (grads, *result[1:]) if isinstance(result, tuple | list) else grads

    return gradient


def checkpoint(function: Callable[P, T]) -> Callable[P, T]:
    """`function`, of whose tensors only those that it returns or keeps stay. A gradient computes the rest again."""

    def checkpointed(*arguments: P.args, **options: P.kwargs) -> T:
        run = _body(lambda: function(*arguments, **options), _computable)
        run.checked(attempt(js.checkpoint, run))
        return run.result

    return checkpointed


def custom_grad(
    forward: Callable[..., Tensor],
    backward: Callable[[Tensor, tuple[Any, ...], Tensor], Tensor | Sequence[Tensor | None]],
) -> Callable[..., Tensor]:
    """A function that runs `forward`, and whose gradient is `backward(output_grad, inputs, output)`.

    That gives a gradient for each input, or for the only one. `None` stands for zeros.
    """

    def function(*inputs: object) -> Tensor:
        places = [at for at, each in enumerate(inputs) if isinstance(each, Tensor)]
        others = [None if at in places else each for at, each in enumerate(inputs)]

        def rebuilt(own: Iterator[Tensor]) -> tuple[Any, ...]:
            return tuple(next(own) if at in places else each for at, each in enumerate(others))

        def back(ids: str) -> list[Tensor]:
            output_grad, output, *own = _owned(ids)
            given = backward(output_grad, rebuilt(iter(own)), output)
            grads = [given] if isinstance(given, Tensor) else list(given)
            if len(grads) != len(others):
                raise failure(
                    "invalid-argument", f"backward gave {len(grads)} gradients for {len(others)} inputs."
                )
            pairs = zip((grads[at] for at in places), own, strict=True)
            return [_functions.zeros(like.shape) if each is None else each for each, like in pairs]

        run = _body(lambda ids: forward(*rebuilt(_owned(ids))), lambda output: [output])
        tensors = [each for each in inputs if isinstance(each, Tensor)]
        output = run.checked(attempt(js.customGrad, _ids(tensors), run, _body(back, list)))
        return Tensor._own(output) if output else forward(*inputs)

    return function


class Optimizer(Handle):
    """Moves float32 parameters against their gradients, in place. Its steps can be recorded."""

    # So that setting what it lacks, such as PyTorch's `lr`, raises.
    __slots__ = ("_state",)
    _state: dict[str, Tensor]

    @classmethod
    def _make(cls, kind: str, params: object, options: Mapping[str, object]) -> "Optimizer":
        given = {name: value for name, value in options.items() if value is not None}
        optimizer = cls._own(make(CONTEXT, kind, _named(params), given))
        optimizer._state = {
            name: Tensor._own(id) for name, id in json.loads(attempt(js.state, optimizer._id))
        }
        return optimizer

    def _set(self, name: str, value: object) -> None:
        values: list[object] = []
        attempt(js.set, self._id, name, flatten([value], values), *values)

    @property
    def rate(self) -> float:
        """The learning rate. A new one holds for all later steps, those of a sequence too."""
        return float(describe(self._id, "rate"))

    @rate.setter
    def rate(self, rate: float) -> None:
        self._set("rate", rate)

    @property
    def state(self) -> dict[str, Tensor]:
        """Its running means, `m.NAME` and `v.NAME`, and its count, `step`. Setting it copies saved ones into them."""
        return dict(self._state)

    @state.setter
    def state(self, saved: Mapping[str, Tensor]) -> None:
        self._set("state", saved)

    def step(self, grads: object) -> None:
        """Takes a step. `grads` has the structure of the parameters."""
        call(self._id, "step", _named(grads))


def adam_w(
    params: object,
    *,
    rate: float = 1e-3,
    betas: tuple[float, float] = (0.9, 0.999),
    eps: float = 1e-8,
    weight_decay: float = 0.01,
    clip_norm: float | None = None,
) -> Optimizer:
    """PyTorch's AdamW. Gradients whose joint norm is above `clip_norm` are scaled down to it."""
    options = {"rate": rate, "betas": betas, "eps": eps, "weightDecay": weight_decay, "clipNorm": clip_norm}
    return Optimizer._make("adamW", params, options)


def sgd(
    params: object,
    *,
    rate: float = 1e-3,
    momentum: float = 0.0,
    weight_decay: float = 0.0,
    clip_norm: float | None = None,
) -> Optimizer:
    """PyTorch's stochastic gradient descent, with `clip_norm` as in `adam_w`."""
    options = {"rate": rate, "momentum": momentum, "weightDecay": weight_decay, "clipNorm": clip_norm}
    return Optimizer._make("sgd", params, options)
