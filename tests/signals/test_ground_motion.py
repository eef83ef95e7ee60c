import tracemalloc

import numba
import numpy as np
import pytest
from scipy.integrate import quad
from threadpoolctl import threadpool_limits

from boundcalc.core.errors import InputError
from boundcalc.signals import respond, simulate
from boundcalc.signals._ground_motion import covariance, factorise


@pytest.fixture(scope="module")
def data():
    return simulate(samples=4000)


@pytest.mark.parametrize(("first", "second"), [(5, 5), (5, 5.2), (0, 0.05), (0.3, 0.4), (29, 27.5)])
def test_the_covariance_is_the_transform_of_the_spectrum(first, second):
    t, lag = (first + second) / 2, first - second

    def integrand(f):
        return 2500 * t**2 * f**2 * np.exp(-0.3 * (1 + f**2) * t) * np.cos(2 * np.pi * f * lag)

    expected = 2 * quad(integrand, 0, 15 / np.sqrt(t), limit=200)[0]
    assert covariance(np.array([first]), np.array([second])).item() == pytest.approx(expected, rel=1e-8)


def test_the_reference_covariance():
    values = covariance(np.array([5.0]), np.array([5.0, 5.2]))[0]
    np.testing.assert_allclose(values, [6727.386, 2465.191], rtol=0, atol=5e-4)
    times = 0.01 * np.arange(1000)
    matrix = covariance(times, times)
    assert matrix[0, 0] == 0
    spectrum = np.linalg.eigvalsh(matrix)
    assert spectrum[[0, -1]].round().tolist() == [-1028, 358715]
    assert -spectrum[spectrum < 0].sum() / spectrum.sum() == pytest.approx(1.6e-4, abs=5e-6)
    assert [len(factorise(steps, 0.01)) for steps in (1000, 3000)] == [121, 203]


@pytest.mark.parametrize(("steps", "dt"), [(2, 0.01), (1000, 0.01), (700, 1e-4), (800, 0.2), (3, 1000.0)])
def test_the_low_rank_factor_matches_the_clipped_dense_matrix(steps, dt):
    times = dt * np.arange(steps)
    values, vectors = np.linalg.eigh(covariance(times, times))
    clipped = (vectors * values.clip(0)) @ vectors.T
    factor = factorise(steps, dt)
    np.testing.assert_allclose(factor.T @ factor, clipped, rtol=0, atol=1e-8 * clipped.max())


def test_the_factor_does_not_depend_on_which_eigenvectors_the_library_picks(monkeypatch):
    expected, eigh, rng = factorise(3000, 0.01), np.linalg.eigh, np.random.default_rng(0)

    def another_library(matrix):
        order = rng.permutation(len(matrix))  # other rounding, so other vectors where eigenvalues tie
        values, vectors = eigh(matrix[np.ix_(order, order)])
        return values, vectors[np.argsort(order)] * rng.choice([-1, 1], len(values))

    monkeypatch.setattr(np.linalg, "eigh", another_library)
    np.testing.assert_allclose(factorise(3000, 0.01), expected, rtol=0, atol=1e-6 * abs(expected).max())


def test_the_samples_have_the_reference_statistics(data):
    assert (data.u.shape, data.y.shape, data.u.dtype, data.dt) == ((4000, 1000, 1),) * 2 + (np.float32, 0.01)
    u = data.u[:, :, 0].astype(float)
    for values, expected in [
        (u[:, 500], 0),
        (u[:, 500] ** 2, 6727.386),
        (u[:, 500] * u[:, 520], 2465.191),
        (u[:, 500] ** 4, 3 * 6727.386**2),
        (u[1:, 500] * u[:-1, 500], 0),
        (u[64:, 500] * u[:-64, 500], 0),
        (np.mean(data.y**2, axis=(1, 2)), 12.3),
    ]:
        assert abs(values.mean() - expected) < 4 * values.std() / np.sqrt(len(values))
    assert len(set(data.fingerprints())) == 4000


def test_targets_are_the_response_to_the_stored_inputs(data):
    np.testing.assert_array_equal(respond(data[100:110]).y, data.y[100:110], strict=True)


def test_a_seed_gives_the_same_samples_for_any_count_of_samples_or_threads(data, monkeypatch):
    for threads in (1, 3):
        monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", threads)
        with threadpool_limits(min(threads, 2)):
            again = simulate(samples=130)
        np.testing.assert_array_equal(again.u, data.u[:130])
        np.testing.assert_array_equal(again.y, data.y[:130])


@pytest.mark.parametrize("change", [{"seed": 1}, {"seed": 64}, {"T": 10.01}])
def test_other_seeds_and_grids_share_no_samples(data, change):
    other = simulate(samples=200, **change)
    correlation = np.corrcoef(other.u[:, :1000, 0], data.u[:200, :, 0])[:200, 200:]
    assert abs(correlation).max() < 0.85
    assert abs(np.diag(correlation).mean()) < 0.06  # five standard errors


@pytest.mark.parametrize(("T", "dt", "steps"), [(0.3, 0.1, 3), (0.07, 0.01, 7), (1, 0.3, 4)])
def test_times_run_up_to_but_not_including_T(T, dt, steps):
    assert simulate(samples=1, T=T, dt=dt).u.shape == (1, steps, 1)


def test_progress_rises_to_one():
    fractions = []
    simulate(samples=160, T=0.1, progress=fractions.append)
    assert fractions == [0.4, 0.8, 1.0]


def test_memory_stays_near_the_size_of_the_data(data, monkeypatch):
    monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", 2)
    tracemalloc.start()
    try:
        simulate(samples=4000)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 1.4 * (data.u.nbytes + data.y.nbytes)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"samples": 0}, "samples must be a whole number"),
        ({"samples": 1, "seed": -1}, "seed must be"),
        ({"samples": 1, "T": 0.01}, "fewer than two steps"),
        ({"samples": 1, "T": float("inf")}, "T must be a finite"),
        ({"samples": 1, "T": 2000}, "limit of 100,000"),
        ({"samples": 10**12}, "GB.*Ask for fewer"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        simulate(**options)
