"""A plausible mean air flow through a building: coarse Navier-Stokes on a staggered grid.

It gives jets from inlets and doors, and the slow eddies that they drive. It is no match for a CFD package
cell by cell. Lengths count in cells, and the inlet blows at 1.
"""

import numpy as np
from numpy.typing import NDArray

from swarm_fcm.compiled import compiled

f32 = np.float32
STEPS, AVERAGED_STEPS = 900, 300
EDDY_VISCOSITY = 0.012
UPWIND_SHARE = 0.55  # less lets jets reach further, but oscillates
WALL_DRAG = 0.004
COURANT = 0.7


def solve_draught(air: NDArray, inlet: NDArray, outlet: NDArray, lift: NDArray) -> NDArray[np.float32]:
    """[axis, x, y, z]: the speed through each cell's lower face. No air is made or lost.

    The outermost cells are not air, and all air has a way to an outlet. `lift` pushes up, as warmth does.
    """
    strides = np.array([air.shape[1] * air.shape[2], air.shape[2], 1])
    # Flat, with a margin, so that every loop is one run over memory.
    air_, inlet_, outlet_, lift_ = (np.pad(a.ravel(), 2 * strides[0]) for a in (air, inlet, outlet, lift))
    passable, speed = np.zeros((2, 3, len(air_)), f32)
    for axis, stride in enumerate(strides):
        air_below, inlet_below, outlet_below = (np.roll(a, stride) for a in (air_, inlet_, outlet_))
        passable[axis] = (air_ & (air_below | outlet_below)) | (outlet_ & air_below)
        speed[axis] = (air_ & inlet_below).astype(f32) - (inlet_ & air_below)
    cells = air_.astype(f32)
    _project(speed, passable, cells, strides)
    speed = _settle(speed, passable, cells, strides, lift_.astype(f32))
    _project(speed, passable, cells, strides)
    return speed[:, 2 * strides[0] : -2 * strides[0]].reshape(3, *air.shape)


@compiled
def _outflow(speed: NDArray, cells: NDArray, strides: NDArray, out: NDArray) -> None:
    u, v, w = speed[0], speed[1], speed[2]
    u_next, v_next, w_next = u[strides[0] :], v[strides[1] :], w[1:]
    for i in range(len(u_next)):
        out[i] = cells[i] * (u_next[i] - u[i] + v_next[i] - v[i] + w_next[i] - w[i])


@compiled
def _push(speed: NDArray, passable: NDArray, strides: NDArray, pressure: NDArray, gain: f32) -> None:
    """Add the gradient of `pressure`, times `gain`."""
    for axis in range(3):
        stride = strides[axis]
        faces, is_open, above = speed[axis, stride:], passable[axis, stride:], pressure[stride:]
        for i in range(len(faces)):
            faces[i] += gain * is_open[i] * (above[i] - pressure[i])


@compiled
def _project(speed: NDArray, passable: NDArray, cells: NDArray, strides: NDArray) -> None:
    """Take out all divergence, by conjugate gradients."""
    residual, change, slope = np.zeros_like(cells), np.zeros_like(cells), np.zeros_like(speed)
    _outflow(speed, cells, strides, residual)
    direction, size = residual.copy(), np.dot(residual, residual)
    for _ in range(3000):
        if size < 1e-9 * len(cells):
            return
        slope[:] = 0
        _push(slope, passable, strides, direction, f32(1))
        _outflow(slope, cells, strides, change)
        step = -size / np.dot(direction, change)
        _push(speed, passable, strides, direction, f32(step))
        for i in range(len(cells)):
            residual[i] += step * change[i]
        size, before = np.dot(residual, residual), size
        for i in range(len(cells)):
            direction[i] = residual[i] + size / before * direction[i]


@compiled
def _settle(speed: NDArray, passable: NDArray, cells: NDArray, strides: NDArray, lift: NDArray) -> NDArray:
    pressure, outflow, flux = np.zeros_like(cells), np.zeros_like(cells), np.zeros_like(cells)
    force, mean, dt = np.zeros_like(speed), np.zeros_like(speed), f32(0)
    for step in range(STEPS):
        if step % 10 == 0:
            fastest = (np.abs(speed[0]) + np.abs(speed[1]) + np.abs(speed[2])).max()
            dt = f32(COURANT / max(fastest, 1.0))
        force[:2], force[2] = 0, lift
        for axis in range(3):
            for across in range(3):
                _carry(speed, passable, strides, axis, across, flux, force[axis])
        for axis in range(3):
            faces, is_open, pushed = speed[axis], passable[axis], force[axis]
            for i in range(len(faces)):
                faces[i] += dt * is_open[i] * pushed[i]
        # The pressure is kept from step to step, so a little relaxation keeps up with it.
        _push(speed, passable, strides, pressure, -dt)
        for _ in range(3):
            _outflow(speed, cells, strides, outflow)
            _push(speed, passable, strides, outflow, f32(0.14))
            for i in range(len(cells)):
                pressure[i] -= f32(0.07) / dt * outflow[i]
        if step >= STEPS - AVERAGED_STEPS:
            mean += speed
    return mean / f32(AVERAGED_STEPS)


@compiled
def _carry(
    speed: NDArray, passable: NDArray, strides: NDArray, axis: int, across: int, flux: NDArray, force: NDArray
) -> None:
    """Add to `force` the momentum along `axis` that flow and eddies move in the direction `across`."""
    first, back, aside = strides[0], strides[0] - strides[axis], strides[0] - strides[across]
    upper, lower, out = speed[axis, first:], speed[axis, aside:], flux[first:]
    carrier, carrier_behind = speed[across, first:], speed[across, back:]
    upper_open, lower_open = passable[axis, first:], passable[axis, aside:]
    for i in range(len(upper)):
        through = f32(0.5) * (carrier[i] + carrier_behind[i])
        mixing = f32(WALL_DRAG) + f32(EDDY_VISCOSITY) * upper_open[i] * lower_open[i]
        mixing += f32(UPWIND_SHARE / 2) * abs(through)
        out[i] = through * f32(0.5) * (upper[i] + lower[i]) - mixing * (upper[i] - lower[i])
    onward = flux[strides[across] :]
    for i in range(len(onward)):
        force[i] += flux[i] - onward[i]
