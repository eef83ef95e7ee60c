"""The compiled frame against Eqs. 33-34, written out here with matrices and solved by SciPy."""

import numpy as np
import pytest
from scipy.integrate import solve_ivp
from scipy.linalg import sqrtm

from boundcalc.core.errors import InputError
from boundcalc.signals import BoucWen, Dataset, respond


def matrices(frame):
    drift = np.eye(frame.storeys) - np.eye(frame.storeys, k=-1)
    K = frame.k * drift.T @ drift
    return drift, K, 2 * frame.damping * sqrtm(frame.m * K)


def adaptive_roof(frame, u, dt, tolerance=1e-8):
    drift, K, C = matrices(frame)
    times = dt * np.arange(len(u))

    def field(t, state):
        x, v, z = state.reshape(3, -1)
        force = C @ v + frame.lam * K @ x + (1 - frame.lam) * frame.k * drift.T @ z
        w = drift @ v
        dz = w - frame.beta * abs(w) * abs(z) ** (frame.s - 1) * z - frame.gamma * w * abs(z) ** frame.s
        return np.concatenate([v, -force / frame.m - np.interp(t, times, u), dz])

    start = np.zeros(3 * frame.storeys)
    solution = solve_ivp(field, (0, times[-1]), start, t_eval=times, rtol=tolerance, atol=tolerance / 100)
    return solution.y[frame.storeys - 1]


def roof(u, dt, **options):
    return respond(Dataset(u[None, :, None], None, dt), **options).y[0, :, 0]


def pulse(steps, dt):
    t = dt * np.arange(steps)
    return 250 * t * np.exp(-0.4 * t) * np.sin(2.2 * np.pi * t)


def test_the_papers_damping_and_frequencies():
    first_row = [6581.29459592, -1886.70636073, -323.34744155, -130.50301099, -83.16216866]
    np.testing.assert_allclose(BoucWen().damping_matrix()[0], first_row, rtol=0, atol=1e-8)
    np.testing.assert_allclose(BoucWen().frequencies()[[0, -1]], [1.58858, 10.71025], rtol=0, atol=5e-6)


@pytest.mark.parametrize("storeys", [1, 2, 17])
def test_every_mode_has_the_same_damping(storeys):
    frame = BoucWen(storeys=storeys, m=3, k=700, damping=0.02)
    _, K, C = matrices(frame)
    np.testing.assert_allclose(frame.damping_matrix(), C, atol=1e-11)
    np.testing.assert_allclose((2 * np.pi * frame.frequencies()) ** 2, np.linalg.eigvalsh(K / 3))


def test_the_reference_response():
    computed = roof(pulse(1000, 0.01), 0.01)[[100, 250, 500, 999]]
    np.testing.assert_allclose(computed, [2.6324, -2.6877, -3.9495, 0.0093], rtol=0, atol=0.003)


@pytest.mark.parametrize(
    ("frame", "dt", "gain"),
    [
        (BoucWen(storeys=1, s=1, beta=3, gamma=-1), 0.01, 1),
        (BoucWen(storeys=8, s=2.5, lam=0.2, damping=0.02, gamma=0.5), 0.01, 1),
        (BoucWen(storeys=2, s=2), 0.01, 1),
        (BoucWen(lam=1), 0.01, 50),
        (BoucWen(), 0.1, 1),  # one RK4 step of this length is unstable
        (BoucWen(storeys=2), 0.01, 60),  # and so is Z at these speeds
    ],
)
def test_other_frames_agree_with_an_adaptive_solver(frame, dt, gain):
    u = gain * pulse(round(1.5 / dt), dt)
    expected = adaptive_roof(frame, u, dt, 1e-7)
    np.testing.assert_allclose(roof(u, dt, frame=frame), expected, rtol=0, atol=1e-3 * abs(expected).max())


@pytest.mark.parametrize("frame", [BoucWen(), BoucWen(lam=1)])
def test_the_order_is_four(frame):
    # Under a steep ramp every storey drifts one way and yields, so no corner of |v| limits the order.
    def ramp(steps):
        return np.linspace(0, 600, steps + 1)

    exact = adaptive_roof(frame, ramp(20), 0.01, 1e-13)
    refinements = np.array([2, 4, 8, 16])
    errors = [abs(roof(ramp(20 * n), 0.01 / n, frame=frame)[::n] - exact).max() for n in refinements]
    assert -np.polyfit(np.log(refinements), np.log(errors), 1)[0] == pytest.approx(4, abs=0.15)


def test_the_extreme_is_the_largest_displacement_so_far():
    u = pulse(300, 0.01)
    x = roof(u, 0.01)
    assert roof(u, 0.01, target="extreme").tolist() == [abs(x[: i + 1]).max() for i in range(300)]


def test_a_sample_does_not_depend_on_its_neighbours():
    u = np.outer(np.geomspace(0.1, 60, 70), pulse(150, 0.01))  # the last ones need shorter steps
    together = respond(Dataset(u[:, :, None], None, 0.01)).y
    for sample in (0, 37, 63, 69):
        np.testing.assert_array_equal(together[sample, :, 0], roof(u[sample], 0.01))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: BoucWen(storeys=0), "storeys must be a whole number"),
        (lambda: BoucWen(storeys=5000), "limit of 1,000"),
        (lambda: BoucWen(m=-1), "m must be above zero"),
        (lambda: BoucWen(damping=-0.1), "damping must be"),
        (lambda: BoucWen(lam=2), "from 0 to 1"),
        (lambda: BoucWen(s=0.5), "1 or more"),
        (lambda: BoucWen(gamma=-2), "has no limit"),
        (lambda: roof(pulse(5, 1), 1000), "dt is in seconds"),
        (lambda: roof(1e30 * pulse(5, 0.01), 0.01), "too violent"),
        (lambda: roof(pulse(5, 1), 1, target="peak"), "'response' or 'extreme'"),
        (lambda: respond(Dataset(np.ones((1, 5, 2)), None, 0.01)), "2 channels"),
        (lambda: respond(np.ones((1, 5, 1))), "needs a Dataset"),
    ],
)
def test_bad_frames_and_inputs_are_refused(call, message):
    with pytest.raises(InputError, match=message):
        call()
