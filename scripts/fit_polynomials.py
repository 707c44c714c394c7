"""Derives the tables of kernels/loops/coefficients.h, and prints them with their errors.

Each is a weighted least-squares fit at Chebyshev nodes, which comes close to the minimax one.
"""

from collections.abc import Callable
from typing import NamedTuple

import mpmath as mp  # type: ignore[import-untyped]

mp.mp.dps = 60
NODES = 96

Function = Callable[[mp.mpf], mp.mpf]


class Fit(NamedTuple):
    """`weight` turns an error of the polynomial into an error of the function that it serves."""

    name: str
    terms: tuple[int, int]  # for float32 and float64; 0 if there is no table
    low: float
    high: float
    target: Function
    weight: Function


def odd(name: str, terms: tuple[int, int], limit: float, function: Function) -> Fit:
    """function(x) = x + x^3 P(x^2), for |x| <= limit."""

    def target(z: mp.mpf) -> mp.mpf:
        return (function(mp.sqrt(z)) / mp.sqrt(z) - 1) / z

    return Fit(name, terms, 0, limit**2, target, lambda z: z / (1 + z * target(z)))


def erf_tail(name: str, terms: tuple[int, int], limit: float) -> Fit:
    return Fit(
        name, terms, 0, limit - 1, lambda t: mp.log(mp.erfc(t + 1)), lambda t: mp.erfc(t + 1)
    )


FITS = [
    Fit("EXPM1", (5, 11), -0.347, 0.347, lambda r: (mp.expm1(r) - r) / r**2, abs),
    Fit("EXP2", (5, 0), -0.5, 0.5, lambda r: (2**r - 1) / r, lambda r: abs(r) / 2**r),
    odd("LOG", (3, 7), 0.1716, mp.atanh),
    odd("SIN", (4, 8), 1.58, mp.sin),
    odd("TAN", (6, 15), 0.79, mp.tan),
    odd("ASIN", (5, 12), 0.5, mp.asin),
    odd("ATAN", (8, 20), 1, mp.atan),
    Fit("ERF", (7, 12), 0, 1, lambda z: mp.erf(mp.sqrt(z)) / mp.sqrt(z) - 1, lambda _: 1),
    erf_tail("ERFC", (7, 0), 4),
    erf_tail("ERFC", (0, 19), 6),
    Fit(
        "NORMAL_TAIL", (8, 0), 0, 6, lambda a: mp.log(mp.ncdf(-a), 2), lambda a: mp.ncdf(-a) ** 0.7
    ),
]


def solve(fit: Fit, terms: int) -> tuple[list[mp.mpf], mp.mpf]:
    """The coefficients, lowest power first, and the largest weighted error."""
    middle, radius = (fit.low + fit.high) / 2, (fit.high - fit.low) / 2
    nodes = [middle + radius * mp.cospi((i + mp.mpf(0.5)) / NODES) for i in range(NODES)]
    powers = mp.matrix([[fit.weight(x) * x**power for power in range(terms)] for x in nodes])
    targets = mp.matrix([fit.weight(x) * fit.target(x) for x in nodes])
    coefficients = mp.lu_solve(powers, targets)
    return list(coefficients), mp.norm(powers * coefficients - targets, mp.inf)


def main() -> None:
    for column, (digits, suffix) in enumerate([(9, "F"), (17, "")]):
        print("#else" if column else "#if ELEM_IS_FLOAT32")
        for fit in FITS:
            if fit.terms[column]:
                coefficients, error = solve(fit, fit.terms[column])
                items = ", ".join(f"{float(each):.{digits - 1}e}{suffix}" for each in coefficients)
                print(f"/* Error {float(error):.1e} */")
                print(f"static const Elem {fit.name}_TERMS[] = {{{items}}};")
    print("#endif")


if __name__ == "__main__":
    main()
