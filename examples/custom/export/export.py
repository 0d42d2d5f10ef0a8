"""Exports a model that uses clipped_sum, with Paddle's own answers. Run it with Paddle 3 and again with Paddle 2."""

import tempfile
from pathlib import Path

import numpy as np
import paddle
from paddle import static
from paddle.utils import cpp_extension

HERE = Path(__file__).parent
OLD = paddle.__version__.startswith("2.")
folder = HERE.parent / ("model-protobuf" if OLD else "model-json")
with tempfile.TemporaryDirectory() as build:
    operators = cpp_extension.load("clipped", [str(HERE / "clipped_sum.cc")], build_directory=build)

    paddle.enable_static()
    x = static.data("x", [-1, 4])
    weights = paddle.nn.initializer.Assign(np.linspace(-1, 1, 16, dtype="float32").reshape(4, 4))
    hidden = paddle.nn.functional.relu(x @ static.create_parameter([4, 4], "float32", default_initializer=weights))
    out, clipped = operators.clipped_sum(hidden, [x, x * x], None, 0.25, 2.0)
    results = [out * 2, clipped]

    executor = static.Executor(paddle.CPUPlace())
    executor.run(static.default_startup_program())
    static.save_inference_model(str(folder / "inference"), [x], results, executor)
    given = np.linspace(-1.5, 1.5, 12, dtype="float32").reshape(3, 4)
    np.save(folder / "x.npy", given)
    for position, answer in enumerate(executor.run(feed={"x": given}, fetch_list=results)):
        np.save(folder / f"answer-{position}.npy", answer)

if OLD:  # call stacks are paths on the machine that made the file
    path = folder / "inference.pdmodel"
    program = paddle.base.proto.framework_pb2.ProgramDesc.FromString(path.read_bytes())
    for attribute in (a for op in program.blocks[0].ops for a in op.attrs if a.name == "op_callstack"):
        del attribute.strings[:]
    path.write_bytes(program.SerializeToString())
