"""Has the installed Paddle save a one-line layer for each call, and run it.

A call's folder gets `stage`, whose first word says how far it came, and the rest why:

    miswritten     it fails even eagerly, so the table is at fault
    lacking        Paddle's build for the CPU has no kernel for it
    unexportable   paddle.jit.save fails
    exported       the folder has the model, with inputs.npz and outputs.npz

The outputs are those of Paddle's predictor, or where that fails on the saved model, the eager ones.
"""

import dataclasses
import importlib
import itertools
import json
import multiprocessing
import os
import re
import shutil
from pathlib import Path
from typing import Any

import numpy as np
import paddle
from calls import Array, Call, evaluate, read_table

PATIENCE_SECONDS = 30  # some of Paddle's loops never end
NO_KERNEL = re.compile(
    r"not registered|kernel with key|only supports? (on )?(GPU|CUDA)"
    r"|does not have kernel|FLAGS_cudnn|legacy. has no attribute",
    re.I,
)


class OneLine(paddle.nn.Layer):
    """Its first call is eager, and makes the inputs, weights and layers. A later one, which is traced, finds them."""

    def __init__(self, call: Call) -> None:
        super().__init__()
        self.call = call
        self.arrays: list[Array] = []
        self.layers = paddle.nn.LayerList()
        self.eager_outputs = [y.numpy() for y in evaluate(call, self.make_input, self.make_weight, self.make_layer)]

    def make_input(self, array: Array) -> Any:
        self.arrays.append(array)
        return paddle.to_tensor(array)

    def make_weight(self, array: Array) -> Any:
        weight = self.create_parameter(array.shape, default_initializer=paddle.nn.initializer.Assign(array))
        return self.add_parameter(f"weight{len(self.parameters(include_sublayers=False))}", weight)

    def make_layer(self, kind: type, *args: Any, **kwargs: Any) -> Any:
        self.layers.append(kind(*args, **kwargs))
        self.layers.eval()
        return self.layers[len(self.layers) - 1]

    @paddle.jit.not_to_static
    def replay(self, tensors: list[Any]) -> list[Any]:
        inputs = (tensor.clone() for tensor in tensors)  # Paddle 3 cannot run a model that returns its input
        layers = iter(self.layers)
        weights = (getattr(self, f"weight{number}") for number in itertools.count())
        return evaluate(self.call, lambda _: next(inputs), lambda _: next(weights), lambda *_, **__: next(layers))

    def forward(self, tensors: list[Any]) -> list[Any]:
        return self.replay(tensors)


def paddle_config(folder: Path) -> Any:
    program = next(path for path in (folder / "model.json", folder / "model.pdmodel") if path.exists())
    weights = folder / "model.pdiparams"
    config = paddle.inference.Config(str(program), str(weights) if weights.exists() else "")
    config.disable_glog_info()
    return config


def predict(folder: Path, arrays: dict[str, Array]) -> None:
    config = paddle_config(folder)
    config.disable_mkldnn()
    config.switch_ir_optim(False)
    predictor = paddle.inference.create_predictor(config)
    for name in predictor.get_input_names():
        predictor.get_input_handle(name).copy_from_cpu(arrays[name])
    predictor.run()
    outputs = [predictor.get_output_handle(name).copy_to_cpu() for name in predictor.get_output_names()]
    np.savez(folder / "outputs.npz", *outputs)


def export_call(call: Call, folder: Path) -> None:
    """The stage is written before each step, since Paddle may end the process."""
    with open(os.devnull, "w") as nowhere:
        os.dup2(nowhere.fileno(), 1)
        os.dup2(nowhere.fileno(), 2)
    stage = folder / "stage"
    try:
        stage.write_text("miswritten")
        paddle.seed(1)
        layer = OneLine(call)
        layer.eval()
        stage.write_text("unexportable")
        arrays = {f"x{number}": array for number, array in enumerate(layer.arrays)}
        specs = [paddle.static.InputSpec(array.shape, array.dtype.name, name) for name, array in arrays.items()]
        paddle.jit.save(paddle.jit.to_static(layer, input_spec=[specs], full_graph=True), str(folder / "model"))
        np.savez(folder / "inputs.npz", **arrays)  # type: ignore[arg-type]
        np.savez(folder / "outputs.npz", *layer.eager_outputs)
        stage.write_text("exported")
        predict(folder, arrays)
    except Exception as error:  # Paddle raises many kinds
        reason = " ".join(str(error).split())
        lacking = stage.read_text() == "miswritten" and NO_KERNEL.search(reason)
        stage.write_text(f"{'lacking' if lacking else stage.read_text()} {reason[-400:]}")


def export_once(call: Call, folder: Path) -> None:
    """Keeps what an earlier export left."""
    if not (folder / "stage").exists():
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        process = multiprocessing.get_context("fork").Process(target=export_call, args=(call, folder))
        process.start()
        process.join(PATIENCE_SECONDS)
        process.kill()


def calls_of_installed_paddle() -> tuple[list[Call], dict[str, str]]:
    """Also each public function, with the reason that it is left out, or "" if it is not."""
    table, left_out = read_table(Path(__file__).with_name("functions.txt"))
    calls, functions = [], {}
    for module in dict.fromkeys(call.module for call in table):
        for name in importlib.import_module(module).__all__:
            function = f"{module}.{name}"
            functions[function] = left_out.get(function, "")
            own = [call for call in table if call.function == function]
            if not own and name.endswith("_"):
                first = next((call for call in table if call.function == function[:-1]), None)
                own = [dataclasses.replace(first, name=name)] if first else []
            calls += own
    return list(dict.fromkeys(calls)), functions


def export_all(root: Path) -> None:
    calls, functions = calls_of_installed_paddle()
    root.mkdir(parents=True, exist_ok=True)
    for call in calls:
        export_once(call, root / call.key)
    index = {"version": paddle.__version__, "functions": functions, "calls": [dataclasses.asdict(c) for c in calls]}
    (root / "index.json").write_text(json.dumps(index))
