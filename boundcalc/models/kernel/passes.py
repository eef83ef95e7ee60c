"""Code that takes a tile of trajectories through all of time: Heun's method forward, its adjoint back."""

from collections.abc import Iterator
from typing import NamedTuple

from llvmlite import ir

from boundcalc.models.architecture import Architecture
from boundcalc.models.kernel.network import Frame, Network
from boundcalc.models.kernel.vectors import INDEX, Code, Index, Pointer, Target, Value

GATHERED_STEPS = 8  # the backward pass keeps this many steps' frames, then updates the weights' gradients


class Job(NamedTuple):
    """What one call works on, as 64-bit words. Arrays are given by address, and 0 is none."""

    samples: int
    steps: int
    dt: int  # the bits of a double
    weights: int
    u: int  # (samples, steps, p)
    y: int  # (samples, steps, q): the outputs going forward, their adjoints going back
    tape: int  # (tiles, steps, 3 r, lanes): x, x' and the predictor's x'
    u_adjoint: int  # like u, and zero to start with
    gradients: int  # (tiles, weights)
    scratch: int  # (workers, Scratch.rows, lanes)
    next_worker: int = 0
    next_tile: int = 0


class Scratch:
    """Where a worker keeps its rows."""

    def __init__(self, architecture: Architecture, target: Target, *, backward: bool) -> None:
        field, readout = Frame(architecture.field).rows, Frame(architecture.readout).rows
        steps = GATHERED_STEPS if backward else 1
        sizes = {
            "field_frames": 2 * steps * field,
            "readout_frames": steps * readout,
            "carried": 2 * architecture.r + architecture.p + architecture.q,
            "field_slopes": backward * field,
            "readout_slopes": backward * readout,
            "sums": backward * -(-architecture.size // target.registers_per_row),
        }
        self.starts, self.rows = {}, 0
        for name, rows in sizes.items():
            self.starts[name] = self.rows
            self.rows += rows
        self.rows += 64  # keeps one worker's prefetches out of the next one's rows


class Tile:
    """What both passes need to know about the tile in hand."""

    def __init__(
        self,
        code: Code,
        architecture: Architecture,
        job: dict[str, Value],
        number: Value,
        scratch: dict[str, Pointer],
    ) -> None:
        self.code, self.architecture, self.job, self.number = code, architecture, job, number
        self.scratch, self.steps = scratch, job["steps"]
        self.filled = (job["samples"] - number * code.lanes).at_most(code.lanes)
        self.dt = code.broadcast(code.to_number(job["dt"]))
        self.half_dt = self.dt * 0.5
        weights = code.array(job["weights"], code.number)
        self.field = Network(code, architecture.field, weights)
        self.readout = Network(code, architecture.readout, weights)

    def tape(self, step: Value) -> Pointer:
        record = self.number * self.steps + step
        return self.code.array(self.job["tape"], self.code.row) + record * (3 * self.architecture.r)

    def _cells(
        self, name: str, step: Index, rows: Pointer, lanes: Index
    ) -> Iterator[tuple[Pointer, Pointer]]:
        """Pair the numbers of one step in one of the caller's arrays with their places in `rows`."""
        code = self.code
        channels = self.architecture.q if name == "y" else self.architecture.p
        with code.loop(channels) as channel, code.loop(lanes) as lane:
            sample = self.number * code.lanes + lane.at_most(self.filled - 1)
            cell = code.array(self.job[name], code.number) + (
                (sample * self.steps + step) * channels + channel
            )
            yield cell, (rows + channel).view(code.number) + lane

    def read_u(self, step: Index, rows: Pointer) -> None:
        # Spare lanes repeat the last sample, so that they cannot overflow unless it does.
        for cell, lane in self._cells("u", step, rows, self.code.lanes):
            lane[0] = cell[0]

    def read_y(self, step: Index, rows: Pointer) -> None:
        for cell, lane in self._cells("y", step, rows, self.filled):
            lane[0] = cell[0]

    def write_y(self, step: Index, rows: Pointer) -> None:
        for cell, lane in self._cells("y", step, rows, self.filled):
            cell[0] = lane[0]

    def add_to_u_adjoint(self, step: Index, rows: Pointer) -> None:
        for cell, lane in self._cells("u_adjoint", step, rows, self.filled):
            cell[0] += lane[0]

    def copy(self, source: Pointer, destination: Pointer, rows: int) -> None:
        with self.code.loop(rows) as j:
            destination[j] = source[j]

    def set_readout_input(self, frame: Pointer, x: Pointer, step: Value) -> None:
        """Set x and t. The rows between them hold u(0) throughout."""
        r, p = self.architecture.r, self.architecture.p
        self.copy(x, frame, r)
        frame[r + p] = self.dt * self.code.broadcast(self.code.to_number(step))


def forward(tile: Tile) -> None:
    """Write y, and the tape if the job has one."""
    code, dt, half_dt = tile.code, tile.dt, tile.half_dt
    r, p = tile.architecture.r, tile.architecture.p
    now, readout = tile.scratch["field_frames"], tile.scratch["readout_frames"]
    predicted = now + tile.field.layout.rows
    x, v, x_predicted, v_predicted = now, now + r, predicted, predicted + r
    k1, y = tile.scratch["carried"], tile.scratch["carried"] + r
    taping = tile.job["tape"] > 0

    def predict(j: Value, slope: Value) -> None:
        k1[j] = slope
        x_predicted[j] = code.multiply_add(dt, v[j], x[j])
        v_predicted[j] = code.multiply_add(dt, slope, v[j])

    def correct(j: Value, k2: Value) -> None:
        x[j] = code.multiply_add(half_dt, v[j] + v_predicted[j], x[j])
        v[j] = code.multiply_add(half_dt, k1[j] + k2, v[j])

    tile.read_u(0, predicted + 2 * r)
    tile.read_u(0, readout + r)
    with code.loop(tile.steps) as step:
        tile.copy(predicted + 2 * r, now + 2 * r, p)
        tile.set_readout_input(readout, x, step)
        tile.readout.evaluate(readout, y.__setitem__)
        tile.write_y(step, y)
        with code.when(taping):
            tile.copy(now, tile.tape(step), 2 * r)
        with code.when(step + 1 < tile.steps):
            tile.read_u(step + 1, predicted + 2 * r)
            tile.field.evaluate(now, predict)
            with code.when(taping):
                tile.copy(v_predicted, tile.tape(step) + 2 * r, r)
            tile.field.evaluate(predicted, correct)


def backward(tile: Tile) -> None:
    """From the adjoint of y and the tape, write the tile's gradient, and u's if the job asks."""
    code, field, readout = tile.code, tile.field, tile.readout
    field_frames, readout_frames = tile.scratch["field_frames"], tile.scratch["readout_frames"]
    field.prepare(field_frames, 2 * GATHERED_STEPS)
    readout.prepare(readout_frames, GATHERED_STEPS)
    with code.loop(GATHERED_STEPS) as slot:
        tile.read_u(0, readout_frames + (slot * readout.layout.rows + tile.architecture.r))

    sums = tile.scratch["sums"].view(code.register)
    with code.loop(tile.steps, step=GATHERED_STEPS) as done:
        left = tile.steps - done
        with code.loop(left.at_most(GATHERED_STEPS)) as slot:
            step = left - slot - 1
            _readout_adjoint(tile, readout_frames + slot * readout.layout.rows, step)
            with code.when(step > 0):
                _heun_adjoint(tile, field_frames + slot * (2 * field.layout.rows), step - 1)
        field.add_weight_gradients(sums, field_frames, (left - 1).at_most(GATHERED_STEPS) * 2)
        readout.add_weight_gradients(sums, readout_frames, left.at_most(GATHERED_STEPS))

    gradient = code.array(tile.job["gradients"], code.number) + tile.number * tile.architecture.size
    field.write_gradient(gradient, sums, tile.scratch["field_slopes"])
    readout.write_gradient(gradient, sums, tile.scratch["readout_slopes"])


def _readout_adjoint(tile: Tile, frame: Pointer, step: Value) -> None:
    x_bar, r = tile.scratch["carried"], tile.architecture.r

    def add(j: Value, adjoint: Value) -> None:
        x_bar[j] += adjoint

    tile.read_y(step, tile.readout.output_adjoint(frame))  # spare lanes stay 0
    tile.set_readout_input(frame, tile.tape(step), step)
    tile.readout.evaluate(frame)
    tile.readout.pull_back(frame, tile.scratch["readout_slopes"])
    tile.readout.input_adjoint(frame, range(r), add)
    _u_adjoint(tile, tile.readout, frame, r, 0)


def _heun_adjoint(tile: Tile, frames: Pointer, step: Value) -> None:
    """Carry the adjoints of x and x' from step + 1 back to step. docs/kernel.md derives this."""
    code, field, dt, half_dt = tile.code, tile.field, tile.dt, tile.half_dt
    r = tile.architecture.r
    now, predicted = frames, frames + field.layout.rows
    x_bar, v_bar, tape = tile.scratch["carried"], tile.scratch["carried"] + r, tile.tape(step)
    k1_bar, k2_bar = field.output_adjoint(now), field.output_adjoint(predicted)

    tile.read_u(step, now + 2 * r)
    tile.read_u(step + 1, predicted + 2 * r)
    with code.loop(r) as j:
        now[j], now[j + r] = tape[j], tape[j + r]
        predicted[j], predicted[j + r] = code.multiply_add(dt, tape[j + r], tape[j]), tape[j + 2 * r]
        k2_bar[j] = half_dt * v_bar[j]
        k1_bar[j] = k2_bar[j] + dt * half_dt * x_bar[j]
        v_bar[j] += dt * x_bar[j]

    def through_x_predicted(j: Value, adjoint: Value) -> None:
        x_bar[j] += adjoint
        v_bar[j] += dt * adjoint

    def through_v_predicted(j: Value, adjoint: Value) -> None:
        v_bar[j] += adjoint
        k1_bar[j] += dt * adjoint

    def through_state(j: Value, adjoint: Value) -> None:
        x_bar[j] += adjoint  # v_bar follows x_bar in memory, as x' follows x

    field.evaluate(predicted)
    field.pull_back(predicted, tile.scratch["field_slopes"])
    field.input_adjoint(predicted, range(r), through_x_predicted)
    field.input_adjoint(predicted, range(r, 2 * r), through_v_predicted)
    _u_adjoint(tile, field, predicted, 2 * r, step + 1)
    field.evaluate(now)
    field.pull_back(now, tile.scratch["field_slopes"])
    field.input_adjoint(now, range(2 * r), through_state)
    _u_adjoint(tile, field, now, 2 * r, step)


def _u_adjoint(tile: Tile, network: Network, frame: Pointer, first_input: int, step: Index) -> None:
    rows = tile.scratch["carried"] + 2 * tile.architecture.r
    with tile.code.when(tile.job["u_adjoint"] > 0):
        network.input_adjoint(frame, range(first_input, first_input + tile.architecture.p), rows.__setitem__)
        tile.add_to_u_adjoint(step, rows)


def emit_worker(code: Code, architecture: Architecture, job_address: ir.Value, *, is_backward: bool) -> None:
    """The body of a function that takes tiles from a job until none is left. Any thread may call it."""
    words = Pointer(code.builder, job_address, INDEX)
    place = {name: words + k for k, name in enumerate(Job._fields)}
    job = {name: place[name][0] for name in Job._fields if name not in Job._field_defaults}
    job["dt"] = place["dt"].view(ir.DoubleType())[0]
    layout = Scratch(architecture, code.target, backward=is_backward)
    rows = code.array(job["scratch"], code.row) + code.take_next(place["next_worker"]) * layout.rows
    scratch = {name: rows + start for name, start in layout.starts.items()}

    with code.flushing_denormals(), code.loop(job["samples"], step=code.lanes):
        number = code.take_next(place["next_tile"])
        with code.when(number * code.lanes < job["samples"]):
            with code.loop(layout.rows) as j:
                rows[j] = 0
            (backward if is_backward else forward)(Tile(code, architecture, job, number, scratch))
