"""The model against its equations, and as an ordinary torch module."""

import copy

import numpy as np
import pytest
import torch
from scipy.integrate import solve_ivp

from boundcalc.core.errors import InputError
from boundcalc.models import Oscillator

UNEVEN = {"p": 2, "q": 3, "r": 3, "w_Gamma": 13, "w_Pi": 7, "h_Pi": 3, "activation": "prelu"}
BACKENDS = pytest.mark.parametrize("backend", ["auto", "reference"])


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def as_function(mlp):
    """The MLP in NumPy, read from its public attributes."""
    layers = [(layer.weight.detach().numpy(), layer.bias.detach().numpy()) for layer in mlp.layers]

    def apply(*parts):
        z = np.hstack(parts)
        for (W, b), slope in zip(layers, [*mlp.slopes.tolist(), 1], strict=True):
            z = W @ z + b
            z = np.where(z > 0, z, slope * z)
        return z

    return apply


@BACKENDS
def test_it_is_equation_C2(backend):
    model = Oscillator(**UNEVEN, backend=backend).double()
    model.Pi.slopes.data[:] = torch.tensor([-0.3, 0.6])
    Gamma, Pi = as_function(model.Gamma), as_function(model.Pi)
    u, dt = np.random.default_rng(0).normal(size=(12, 2)), 0.2
    z = np.zeros((12, 6))
    for i in range(11):
        k1 = np.hstack([z[i, 3:], Gamma(z[i], u[i])])
        k2 = np.hstack([z[i, 3:] + dt * k1[3:], Gamma(z[i] + dt * k1, u[i + 1])])
        z[i + 1] = z[i] + dt / 2 * (k1 + k2)
    with torch.no_grad():
        y, states = model(torch.tensor(u[None]), dt=dt), model.states(torch.tensor(u[None]), dt=dt)
    np.testing.assert_allclose(torch.cat(states, 2)[0], z, atol=1e-14)
    np.testing.assert_allclose(y[0], [Pi(z[i, :3], u[0], i * dt) for i in range(12)], atol=1e-14)
    np.testing.assert_allclose(model.Pi(torch.ones(6).double()).detach(), Pi(np.ones(6)), atol=1e-14)


@BACKENDS
def test_the_solver_has_order_two(backend):
    model = Oscillator(**UNEVEN, backend=backend).double().requires_grad_(False)
    Gamma = as_function(model.Gamma)

    def u(t):
        return np.stack([np.sin(3 * t), np.cos(2 * t)], -1)

    def slope(t, z):
        return np.hstack([z[3:], Gamma(z, u(t))])

    exact = solve_ivp(slope, (0, 2), np.zeros(6), rtol=1e-11, atol=1e-12).y[:3, -1]
    counts, errors = np.array([20, 40, 80, 160, 320]), []
    for count in counts:
        x, _ = model.states(torch.tensor(u(np.linspace(0, 2, count + 1))[None]), dt=2 / count)
        errors.append(np.abs(x[0, -1].numpy() - exact).max())
    assert np.polyfit(np.log(2 / counts), np.log(errors), 1)[0] == pytest.approx(2, abs=0.1)


def test_the_papers_architectures_have_their_sizes():
    def shapes(mlp):
        return [mlp.layers[0].in_features, *(layer.out_features for layer in mlp.layers)]

    first, second = Oscillator(), Oscillator(w_Gamma=20, w_Pi=15, h_Pi=3, activation="prelu")
    assert (shapes(first.Gamma), shapes(first.Pi)) == ([21, 40, 10], [12, 20, 1])
    assert (shapes(second.Gamma), shapes(second.Pi)) == ([21, 20, 10], [12, 15, 15, 1])
    assert sum(map(torch.numel, first.parameters())) == first.architecture.size == 1571
    assert (len(second.Gamma.slopes), len(second.Pi.slopes)) == (1, 2)


def test_clipping():
    model, u = Oscillator(), 30 * torch.randn(4, 50, 1)
    free = model(u)
    model.B_Pi = limit = free.abs().median().item()
    assert torch.equal(model(u), torch.where(free.abs() > limit, limit * free.sign(), free))


def test_it_trains_in_an_ordinary_loop():
    model, u = Oscillator(), torch.randn(16, 40, 1)
    target = 0.1 * u.cumsum(1).cumsum(1) / 10
    optimiser, losses = torch.optim.Adam(model.parameters(), 0.01), []
    for _ in range(150):
        optimiser.zero_grad()
        loss = torch.nn.functional.mse_loss(model(u, dt=0.1), target)
        loss.backward()
        optimiser.step()
        losses.append(loss.item())
    assert min(losses) < losses[0] / 20
    assert model.provenance is None
    twin = Oscillator()
    twin.load_state_dict(model.state_dict())
    assert torch.equal(twin(u), copy.deepcopy(model)(u))


def test_states_are_differentiable():
    model = Oscillator(**UNEVEN).double()
    assert torch.autograd.gradcheck(model.states, torch.randn(1, 3, 2).double().requires_grad_())


@pytest.mark.filterwarnings("ignore")
def test_torchs_transforms_see_through_it():
    model, u = Oscillator().requires_grad_(False), torch.randn(2, 4, 1)
    jacobian = torch.autograd.functional.jacobian(model, u)
    torch.testing.assert_close(torch.func.jacrev(model)(u), jacobian)
    with torch.autograd.forward_ad.dual_level():
        y = model(torch.autograd.forward_ad.make_dual(u, torch.ones_like(u)))
        torch.testing.assert_close(torch.autograd.forward_ad.unpack_dual(y).tangent, jacobian.sum((3, 4, 5)))
    torch.testing.assert_close(torch.jit.trace(model, u)(2 * u), model(2 * u))
    assert torch.equal(torch.compile(model, backend="eager")(u), model(u))


def test_other_devices_and_types_take_the_reference_path():
    assert Oscillator().to("meta")(torch.empty(2, 3, 1, device="meta")).shape == (2, 3, 1)
    model, u = Oscillator(), torch.randn(2, 5, 1)
    expected = model(u)
    torch.testing.assert_close(model.bfloat16()(u.bfloat16()).float(), expected, rtol=0, atol=0.02)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"r": 0}, "r must be a whole number from 1"),
        ({"w_Pi": 2.5}, "w_Pi must be a whole number"),
        ({"h_Pi": 10**9}, "h_Pi must be a whole number from 1 to 32"),
        ({"w_Pi": 4096, "h_Pi": 32}, "the limit is 20,000,000"),
        ({"activation": "tanh"}, "'relu' or 'prelu'"),
        ({"B_Pi": -1}, "B_Pi must be"),
        ({"backend": "fast"}, "backend must be"),
    ],
)
def test_bad_sizes(options, message):
    with pytest.raises(InputError, match=message):
        Oscillator(**options)


@pytest.mark.parametrize(
    ("u", "dt", "message"),
    [
        (torch.zeros(3, 5), 0.01, "shape"),
        (torch.zeros(3, 5, 2), 0.01, "p = 1"),
        (torch.zeros(3, 0, 1), 0.01, "steps >= 1"),
        (torch.zeros(3, 5, 1).double(), 0.01, "float64"),
        (np.zeros((3, 5, 1)), 0.01, "as_tensor"),
        (torch.zeros(3, 5, 1), 0, "dt must be"),
        (torch.zeros(3, 5, 1), float("nan"), "dt must be"),
    ],
)
def test_bad_inputs(u, dt, message):
    with pytest.raises(InputError, match=message):
        Oscillator()(u, dt=dt)


def test_a_layer_of_another_size_is_refused():
    model = Oscillator()
    model.Pi.layers[1] = torch.nn.Linear(20, 2)
    with pytest.raises(InputError, match="no longer"):
        model(torch.zeros(1, 2, 1))
