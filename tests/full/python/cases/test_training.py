"""Gradients, optimisers and saving."""

import numpy as np
import sluice_gpu as sg
from support import equal, raises


async def test_gradients_have_the_structure_of_the_parameters_and_follow_numpy():
    x = sg.tensor([1.0, 2.0, 3.0])

    def loss(params, *, scale):
        w = params["w"][0]
        return (np.sum(w[1:] ** 2) + np.dot(w, x) + w[w > 2].sum()) * scale, {"double": w * 2}

    (value, extra), grads = sg.value_and_grad(loss)({"w": (x, None), "unused": [x]}, scale=2)
    equal((await value.item(), await extra["double"].tolist()), (60.0, [2.0, 4.0, 6.0]))
    equal((await grads["w"][0].tolist(), grads["w"][1]), ([2.0, 12.0, 20.0], None))
    equal(await grads["unused"][0].tolist(), [0.0, 0.0, 0.0])
    cube = sg.checkpoint(lambda y: y * y * y)
    equal(await sg.grad(lambda x: sg.grad(lambda y: cube(y).sum())(x).sum())(x).tolist(), [6.0, 12.0, 18.0])


async def test_gradients_keep_their_keys_when_the_function_changes_the_parameters():
    params = {"a": sg.ones(1), "b": sg.ones(1)}

    def loss(own):
        params["a"] = params.pop("a")
        return (2 * own["a"] + 3 * own["b"]).sum()

    grads = sg.grad(loss)(params)
    equal((await grads["a"].item(), await grads["b"].item()), (2.0, 3.0))


async def test_a_custom_gradient_runs_and_exceptions_stay_as_they_are():
    x = sg.tensor([1.5, 2.25])
    rounded = sg.custom_grad(
        lambda x, by, y: x.floor(), lambda grad, inputs, _: [grad * inputs[1], None, None]
    )
    equal(await rounded(x, 3, x).tolist(), [1.0, 2.0])
    equal(await sg.grad(lambda x: rounded(x, 3, x).sum())(x).tolist(), [3.0, 3.0])

    def written(x):
        y = x * 2
        y[0] = 1
        return y.sum()

    with raises(ZeroDivisionError):
        sg.grad(lambda x: sg.custom_grad(lambda x: -x, lambda *_: 1 / 0)(x).sum())(x)
    with raises(RuntimeError, "assign()", code="unsupported"):
        sg.grad(written)(x)
    with raises(TypeError, "a.0"):
        sg.grad(written)({"a": [1]})
    with raises(TypeError, "loss"):
        sg.grad(lambda x: 1.0)(x)


async def test_a_recorded_step_trains_and_goes_on_from_a_file():
    def trainer(w):
        optimizer = sg.adam_w({"w": w}, rate=0.5, weight_decay=0)
        return optimizer, sg.record(lambda: optimizer.step(sg.grad(lambda p: (p["w"] ** 2).sum())({"w": w})))

    w = sg.tensor([1.0, -2.0])
    optimizer, step = trainer(w)
    optimizer.rate = 0.25
    step.submit()
    np.testing.assert_allclose(await w.numpy(), [0.75, -1.75], atol=1e-6)
    saved = await sg.load_safetensors(await sg.save_safetensors(optimizer.state, metadata={"a": "b"}))
    equal((sorted(saved), optimizer.rate), (["m.w", "step", "v.w"], 0.25))
    again = w.copy()
    resumed, next_step = trainer(again)
    resumed.state, resumed.rate = saved, 0.25
    step.submit()
    next_step.submit()
    equal(await again.tolist(), await w.tolist())
    sg.sgd(w, rate=1, momentum=0.5).step(w)
    equal(await w.tolist(), [0.0, 0.0])


async def check_gradients(*functions):
    """Against central differences of NumPy's float64."""
    x = np.array([-1, 0, 0.5, 2])
    for at, function in enumerate(functions):
        expected = [(function(x + step).sum() - function(x - step).sum()) / 2e-6 for step in np.eye(4) * 1e-6]
        actual = await sg.grad(lambda x, function: function(x).sum())(sg.array(x), function).numpy()
        np.testing.assert_allclose(actual, expected, rtol=1e-4, atol=1e-4, err_msg=f"function {at}")


async def test_what_a_mask_leaves_out_adds_nothing_to_a_gradient():
    await check_gradients(
        lambda x: np.log(x[x > 0.1]),
        lambda x: np.sqrt(x[x > 0.1]) * x[3],
        lambda x: np.divide(2, x[x > 0.1]).mean(),
        lambda x: [1, 2] - np.log(x.reshape(2, 2)[x[1:3] > 0.1]) * x[:2],
    )


async def test_composed_functions_have_gradients_where_their_formulas_change():
    holes = np.array([0, np.nan, 0, 0])
    await check_gradients(
        lambda x: np.logaddexp(0, x) + 2 * np.logaddexp(x, 0.5),
        lambda x: np.arcsinh(x) + np.arcsinh(x[3] * 1e25),
        lambda x: np.copysign(x - 1, np.array([1, -1, 1, -1])),
        lambda x: np.nextafter(x + 3, 0),
        lambda x: np.hypot(x, x) ** 2,
        lambda x: np.interp(x, [-0.5, 0.7, 1], [1, 3, 2]) + np.interp([-3, 0.3, 2, 5], [-1, 0, 1, 2], x),
        lambda x: np.nanvar(x + holes) + np.nanstd(x + holes),
        lambda x: np.std(x[1] * np.array([1, -1])),
    )


def test_an_optimizer_refuses_a_setting_that_it_lacks():
    with raises(AttributeError, "lr"):
        sg.sgd(sg.zeros(1)).lr = 0.1
