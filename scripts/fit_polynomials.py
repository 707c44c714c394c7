"""Derives the tables of kernels/math/coefficients.h, and prints them with their errors.

Each is a weighted least-squares fit at Chebyshev nodes, which comes close to the minimax one.
"""

from collections.abc import Callable, Iterable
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
    odd("LOG", (3, 7), 0.2, mp.atanh),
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


def literals(numbers: Iterable[mp.mpf], is_double: bool) -> str:
    spelling = "{:.16e}" if is_double else "{:.8e}F"
    return (
        "{" + ", ".join(spelling.format(float(mp.chop(number, 1e-30))) for number in numbers) + "}"
    )


def print_tail_pieces(per_unit: float = 2.5, count: int = 16, terms: int = 5) -> None:
    """The normal distribution's tail around each multiple of 1 / per_unit. The last piece is 0."""

    def piece(middle: int) -> Fit:
        return Fit("", (0, 0), -0.5, 0.5, lambda t: mp.ncdf(-(middle + t) / per_unit), lambda _: 1)

    solved = [solve(piece(middle), terms) for middle in range(count - 1)]
    rows = ([*(each[power] for each, _ in solved), 0] for power in range(terms))
    table = ", ".join(literals(row, is_double=False) for row in rows)
    print(f"/* Error {float(max(error for _, error in solved)):.1e} */")
    print(f"#define TAIL_PIECES_PER_UNIT {per_unit}F")
    print(f"static const Elem TAIL_PIECES[][{count}] = {{{table}}};")


def print_fits(is_double: bool) -> None:
    for fit in FITS:
        if terms := fit.terms[is_double]:
            coefficients, error = solve(fit, terms)
            print(f"/* Error {float(error):.1e} */")
            print(f"static const Elem {fit.name}_TERMS[] = {literals(coefficients, is_double)};")


def main() -> None:
    print("#if ELEM_IS_FLOAT32")
    print_fits(is_double=False)
    print_tail_pieces()
    print("#else")
    print_fits(is_double=True)
    print("#endif")


if __name__ == "__main__":
    main()
