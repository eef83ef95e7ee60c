import numpy as np
import pytest
from scipy.signal import lfilter

from boundcalc.signals import Dataset


def duffing_data(samples, *, steps=120, seed=0):
    """x'' + 0.6 x' + x + x^3 = u under smooth noise, by RK4 on a grid four times finer."""
    dt, fine = 0.1, 8
    noise = np.random.default_rng(seed).normal(size=(samples, steps))
    u = lfilter([0.25], [1, -1.4, 0.49], noise, axis=1)
    at_halves = np.array([np.interp(np.arange(steps * fine) / fine, np.arange(steps), row) for row in u]).T

    def slope(z, force):
        return np.array([z[1], force - 0.6 * z[1] - z[0] - z[0] ** 3])

    h, z, x = 2 * dt / fine, np.zeros((2, samples)), []
    for i in range(0, steps * fine - 2, 2):
        x.append(z[0])
        k1 = slope(z, at_halves[i])
        k2 = slope(z + h / 2 * k1, at_halves[i + 1])
        k3 = slope(z + h / 2 * k2, at_halves[i + 1])
        z = z + h / 6 * (k1 + 2 * k2 + 2 * k3 + slope(z + h * k3, at_halves[i + 2]))
    return Dataset(u[:, :, None], np.array(x)[:: fine // 2].T[:, :, None], dt)


@pytest.fixture(scope="session")
def duffing():
    return duffing_data


@pytest.fixture(scope="session")
def small():
    return duffing_data(40, steps=30)
