"""A small training step in JAX. With the word "eager", its optimiser lies outside jax.jit."""

import os
import sys
from typing import Any

import jax
import jax.numpy as jnp
import optax

from turns import take_turns

WIDTH = 512


def loss_of(layers: list[jax.Array], batch: jax.Array) -> jax.Array:
    for weights in layers:
        batch = jax.nn.gelu(batch @ weights)
    return jnp.mean(batch**2)


def main() -> None:
    is_eager = sys.argv.pop(1) == "eager"
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    batch = jax.random.normal(jax.random.key(0), (WIDTH, WIDTH))
    layers = [batch / (WIDTH + depth) for depth in range(8)]
    optimizer = optax.adam(1e-4)
    state = (layers, optimizer.init(layers))
    differentiate = jax.jit(jax.value_and_grad(loss_of))

    def update(layers: Any, moments: Any) -> tuple[jax.Array, Any]:
        loss, gradients = differentiate(layers, batch)
        changes, moments = optimizer.update(gradients, moments)
        return loss, (optax.apply_updates(layers, changes), moments)

    chosen = update if is_eager else jax.jit(update)

    def step() -> None:
        nonlocal state
        loss, state = chosen(*state)
        float(loss)

    take_turns(step, steps_per_turn=4 if is_eager else 40)


if __name__ == "__main__":
    main()
