"""The papers' test functions. Each maps positions (..., D) to costs (...), and its least cost is 0."""

import numpy as np


def _ranks(x):
    return np.arange(1, x.shape[-1] + 1)


def sphere(x):
    return (x * x).sum(-1)


def schwefel_2_22(x):
    return np.abs(x).sum(-1) + np.abs(x).prod(-1)


def schwefel_1_2(x):
    return sphere(x.cumsum(-1))


def schwefel_2_21(x):
    return np.abs(x).max(-1)


def rosenbrock(x):
    return 100 * sphere(x[..., 1:] - x[..., :-1] ** 2) + sphere(x[..., :-1] - 1)


def step(x):
    return sphere(np.floor(x + 0.5))


def quartic(x):
    """Without the noise term that some authors add."""
    return sum_squares(x * x)


def sum_squares(x):
    return (x * x) @ _ranks(x)


def rastrigin(x):
    return (x * x + 10 - 10 * np.cos(2 * np.pi * x)).sum(-1)


def ackley(x):
    bowl, ripples = np.sqrt((x * x).mean(-1)), np.cos(2 * np.pi * x).mean(-1)
    return 20 - 20 * np.exp(-0.2 * bowl) + np.e - np.exp(ripples)


# Each is searched from minus this to plus this, in every dimension.
HALF_WIDTHS = {
    sphere: 100,
    schwefel_2_22: 10,
    schwefel_1_2: 100,
    schwefel_2_21: 100,
    rosenbrock: 30,
    step: 100,
    quartic: 1.28,
    sum_squares: 10,
    rastrigin: 5.12,
    ackley: 32,
}
