"""Exports a ResNet50 and a text encoder with random weights, each in float32 and calibrated to int8, for compare.sh.

    python export_quantized.py FOLDER

Run it with paddlepaddle==2.6.2, which writes the .pdmodel files that its calibration reads, and paddle2onnx==1.3.1,
which can convert the result for the peers.
"""

import sys
from pathlib import Path
from typing import Any

import numpy as np
import paddle
import paddle2onnx
from numpy.typing import NDArray
from paddle.static import InputSpec
from paddle.static.quantization import PostTrainingQuantization


def text_encoder() -> paddle.nn.Layer:
    layer = paddle.nn.TransformerEncoderLayer(768, 12, 3072, dropout=0, activation="gelu")
    return paddle.nn.Sequential(paddle.nn.Embedding(1000, 768), paddle.nn.TransformerEncoder(layer, 6))


def resnet50(sample: NDArray[Any]) -> paddle.nn.Layer:
    """Its batch norms see the sample, or the values would grow with each block."""
    network = paddle.vision.models.resnet50()
    for layer in network.sublayers():
        if isinstance(layer, paddle.nn.BatchNorm2D):
            layer._momentum = 0.0
    with paddle.no_grad():
        network(paddle.to_tensor(sample))
    return network


def export(network: paddle.nn.Layer, spec: InputSpec, sample: NDArray[Any], folder: Path) -> None:
    network.eval()
    paddle.jit.save(network, str(folder / "inference"), [spec])

    paddle.enable_static()
    loader = paddle.io.DataLoader(
        [{spec.name: row} for row in sample], batch_size=len(sample), places=paddle.CPUPlace()
    )
    files = {"model_filename": "inference.pdmodel", "params_filename": "inference.pdiparams"}
    calibration = PostTrainingQuantization(
        paddle.static.Executor(paddle.CPUPlace()),
        str(folder),
        data_loader=loader,
        algo="abs_max",
        quantizable_op_type=["conv2d", "matmul_v2"],
        onnx_format=True,
        **files,
    )
    calibration.quantize()
    calibration.save_quantized_model(f"{folder}_int8", **files)
    paddle.disable_static()
    paths = [f"{folder}_int8/{name}" for name in (*files.values(), "model.onnx")]
    paddle2onnx.export(*paths, opset_version=13, deploy_backend="onnxruntime")


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    root, random = Path(sys.argv[1]), np.random.default_rng(0)
    paddle.seed(0)
    pictures = random.random((2, 3, 224, 224), "float32")
    export(resnet50(pictures), InputSpec([None, 3, 224, 224], "float32", "x"), pictures, root / "resnet50")
    words = random.integers(0, 1000, (2, 128))
    export(text_encoder(), InputSpec([None, None], "int64", "ids"), words, root / "encoder")


if __name__ == "__main__":
    main()
