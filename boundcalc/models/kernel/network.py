"""Code for one MLP on a tile: its value, its adjoint, and the gradient of its weights."""

from collections.abc import Sequence
from functools import partial

from boundcalc.models.architecture import Layer
from boundcalc.models.kernel.products import Finish, add_outer_products, matrix_times_rows
from boundcalc.models.kernel.vectors import Code, Index, Pointer, Value


class Frame:
    """Where one evaluation of an MLP keeps its rows, layer by layer."""

    def __init__(self, layers: Sequence[Layer]) -> None:
        self.rows = 0
        self.inputs = [self._take(layer.inputs + 1) for layer in layers]  # a row of ones meets the bias
        self.adjoints = [self._take(layer.outputs) for layer in layers]  # of W z + b
        # PReLU's output does not tell the sign of its input when the slope is 0 or less.
        self.before_slope = [self._take(0 if layer.slope is None else layer.outputs) for layer in layers]
        self.rows |= 1  # an odd stride spreads a run of frames over all of the cache's sets

    def _take(self, rows: int) -> int:
        self.rows += rows
        return self.rows - rows


class Network:
    """Emits an MLP's code. Each method works on a frame, which starts with the MLP's input."""

    def __init__(self, code: Code, layers: Sequence[Layer], weights: Pointer) -> None:
        self.code, self.layers, self.weights = code, layers, weights
        self.layout = Frame(layers)

    def prepare(self, frames: Pointer, count: int) -> None:
        with self.code.loop(count) as frame:
            for layer, start in zip(self.layers, self.layout.inputs, strict=True):
                frames[frame * self.layout.rows + start + layer.inputs] = 1

    def evaluate(self, frame: Pointer, finish: Finish | None = None) -> None:
        """Fill in the hidden layers, and pass the outputs to `finish` if there is one."""
        for k, layer in enumerate(self.layers):
            then = partial(self._activate, frame, k) if layer.hidden else finish
            if then is not None:
                matrix_times_rows(
                    self.code,
                    self.weights + layer.start,
                    frame + self.layout.inputs[k],
                    then,
                    shape=(layer.outputs, layer.inputs),
                    strides=(layer.inputs + 1, 1),
                    bias=True,
                )

    def _activate(self, frame: Pointer, k: int, unit: Value, z: Value) -> None:
        slope, negative = self.layers[k].slope, z < 0  # false for nan, which passes on as it does in torch
        if slope is None:
            frame[unit + self.layout.inputs[k + 1]] = negative.choose(0, z)
        else:
            frame[unit + self.layout.before_slope[k]] = z
            sloped = z * self.code.broadcast(self.weights[slope])
            frame[unit + self.layout.inputs[k + 1]] = negative.choose(sloped, z)

    def output_adjoint(self, frame: Pointer) -> Pointer:
        return frame + self.layout.adjoints[-1]

    def pull_back(self, frame: Pointer, slope_sums: Pointer) -> None:
        """From the output's adjoint, fill in the hidden layers' adjoints."""
        for k in range(len(self.layers) - 1, 0, -1):
            through_activation = partial(self._pull_back_activation, frame, slope_sums, k - 1)
            self._transposed(frame, k, range(self.layers[k].inputs), through_activation)

    def _pull_back_activation(
        self, frame: Pointer, slope_sums: Pointer, k: int, unit: Value, adjoint: Value
    ) -> None:
        slope = self.layers[k].slope
        if slope is None:
            active = frame[unit + self.layout.inputs[k + 1]] > 0
            frame[unit + self.layout.adjoints[k]] = active.choose(adjoint, 0)
        else:
            place = unit + self.layout.before_slope[k]
            z, sloped = frame[place], adjoint * self.code.broadcast(self.weights[slope])
            frame[unit + self.layout.adjoints[k]] = (z > 0).choose(adjoint, sloped)
            slope_sums[place] = self.code.multiply_add((z > 0).choose(0, z), adjoint, slope_sums[place])

    def input_adjoint(self, frame: Pointer, inputs: range, finish: Finish) -> None:
        """After `pull_back`, pass on the adjoints of some of the inputs, numbered from 0."""
        self._transposed(frame, 0, inputs, finish)

    def _transposed(self, frame: Pointer, k: int, inputs: range, finish: Finish) -> None:
        layer = self.layers[k]
        matrix_times_rows(
            self.code,
            self.weights + (layer.start + inputs.start),
            frame + self.layout.adjoints[k],
            finish,
            shape=(len(inputs), layer.outputs),
            strides=(1, layer.inputs + 1),
        )

    def add_weight_gradients(self, sums: Pointer, frames: Pointer, count: Index) -> None:
        for k, layer in enumerate(self.layers):
            add_outer_products(
                self.code,
                sums + layer.start,
                frames + self.layout.adjoints[k],
                frames + self.layout.inputs[k],
                shape=(layer.outputs, layer.inputs + 1),
                frames=count,
                stride=self.layout.rows,
            )

    def write_gradient(self, gradient: Pointer, sums: Pointer, slope_sums: Pointer) -> None:
        """Add up the lanes, into this MLP's part of the flat gradient."""
        first, stop = self.layers[0].start, self.layers[-1].stop
        with self.code.loop(stop - first) as offset:
            gradient[offset + first] = self._total(sums + (offset + first), self.code.register.count)
        for layer, start in zip(self.layers, self.layout.before_slope, strict=True):
            if layer.slope is not None:
                gradient[layer.slope] = self._total(slope_sums + start, layer.outputs * self.code.lanes)

    def _total(self, vectors: Pointer, numbers: int) -> Value:
        total = self.code.variable(self.code.number)
        with self.code.loop(numbers) as i:
            total[0] += vectors.view(self.code.number)[i]
        return total[0]
