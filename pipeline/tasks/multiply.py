"""Generates products of whole numbers."""

import math
import random
from typing import Annotated

from pydantic import Field, PositiveInt, validate_call

from thinkrun.modules import Problem

from ..records import Instance

# The number of digits of each factor.
Shape = Annotated[list[Annotated[int, Field(ge=1, le=200)]], Field(min_length=2, max_length=20)]


@validate_call
def multiply(digits: Shape | list[Shape], signs: bool, size: PositiveInt, data_seed: int) -> list[Instance]:
    """Returns `size` seeded products. No factor is 0, 1 or -1.

    `digits` gives each factor's length; several such lists take turns. With `signs`, factors may be negative.
    """
    shapes = [digits] if isinstance(digits[0], int) else digits
    instances = []
    for index in range(size):
        shape = shapes[index % len(shapes)]
        rng = random.Random(f"multiply {data_seed} {index}")
        factors = [rng.randrange(max(2, 10 ** (length - 1)), 10**length) for length in shape]
        if signs:
            factors = [factor * rng.choice((1, -1)) for factor in factors]
        product = " * ".join(f"({factor})" if factor < 0 else str(factor) for factor in factors)
        tags = {"digits": "x".join(map(str, shape))}
        instances.append(Instance(str(index), Problem(f"What is {product}?"), str(math.prod(factors)), tags))
    return instances
