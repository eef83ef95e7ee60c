"""Round a fitted model's weights to short binary numbers, trading loss for bits."""

import numpy as np

from boundcalc.models.compress_code import LARGEST_EXPONENT, MOST_PLACES, ideal_bits
from boundcalc.models.compress_fit import Samples, inverse, values
from boundcalc.models.compress_sparse import Links, Sparse
from boundcalc.models.optimiser import Doubles

_PLACES = np.arange(MOST_PLACES + 1)
_BITS_FOR_PLACES = 0.7 * _PLACES + np.maximum(_PLACES - 1, 0)


def nearest(sizes: Doubles, places: Doubles | int) -> Doubles:
    """The closest sizes that the code can hold with this many binary places."""
    fraction, exponent = np.frexp(sizes.clip(2.0**-LARGEST_EXPONENT, 2.0**LARGEST_EXPONENT))
    return np.ldexp(np.round(fraction * 2.0 ** (places + 1)) / 2.0 ** (places + 1), exponent)


def with_sizes(links: Links, sizes: Doubles) -> Links:
    return dict(zip(links, np.copysign(sizes, values(links)).tolist(), strict=True))


def propose(
    batch: Samples, links: Links, bit_price: float, random: np.random.Generator, trials: int
) -> Links:
    """The rounding near `links` that looks cheapest on a quadratic model of the loss.

    The model is in the logarithms of the weights' sizes, where rescaling a state is a straight line.
    """
    model, weights = batch.expand(links), values(links)
    origin, slope = np.log(abs(weights) + 1e-30), model.slope * weights
    # The ridge keeps the rounding where the model can be trusted.
    ridge = bit_price * 10 ** random.uniform(-0.7, 0.7)
    curvature = model.curvature * np.outer(weights, weights) + ridge * np.eye(len(links))

    def cost(sizes: Doubles) -> float:
        step = np.log(sizes) - origin
        bits = ideal_bits(Sparse(batch.exponents, with_sizes(links, sizes)))
        return float(2 * slope @ step + step @ curvature @ step) + bit_price * bits

    best = nearest(abs(weights), MOST_PLACES)
    lowest = cost(best)
    for trial in range(trials):
        free = random.permutation(len(links))[: len(links) if trial < trials // 8 else random.integers(2, 12)]
        covariance = inverse(curvature[np.ix_(free, free)])
        centre = np.log(best[free]) - covariance @ (slope + curvature @ (np.log(best) - origin))[free]
        sizes = best.copy()
        sizes[free] = _round_in_turn(centre, covariance * bit_price, random)
        if (new := cost(sizes)) < lowest:
            best, lowest = sizes, new
    return with_sizes(links, best)


def _round_in_turn(centre: Doubles, covariance: Doubles, random: np.random.Generator) -> Doubles:
    """Fix the cheapest weight, let the others make up for it, and repeat. Costs are in bits, with noise."""
    sizes, free = np.zeros(len(centre)), np.arange(len(centre))
    while len(free):
        variances = np.maximum(covariance.diagonal()[free], 1e-14)
        options = nearest(np.exp(centre[free, None].clip(-30, 30)), _PLACES)
        errors = np.log(options) - centre[free, None]
        costs = errors**2 / variances[:, None] + _BITS_FOR_PLACES + 0.5 * abs(np.log2(options) + 0.5)
        row, places = divmod(int((costs + random.gumbel(0, 0.6, costs.shape)).argmin()), len(_PLACES))
        fixed, free = free[row], np.delete(free, row)
        sizes[fixed] = options[row, places]
        pull = covariance[fixed] / variances[row]
        centre, covariance = (
            centre + pull * errors[row, places],
            covariance - np.outer(pull, covariance[fixed]),
        )
    return sizes
