"""The engines that gpu.py races, each in float32 without TF32. Those that are installed and find a GPU take part."""

import importlib.util
import os
import sys
from collections.abc import Callable

from runners import Files, Run, run_of_paddle

Load = Callable[[Files], Run]


def find_paddle() -> Load | None:
    import paddle.inference

    def load(files: Files) -> Run:
        config = paddle.inference.Config(str(files.program), str(files.weights))
        config.enable_use_gpu(256, 0)
        config.disable_glog_info()
        return run_of_paddle(paddle.inference.create_predictor(config))

    return load if paddle.is_compiled_with_cuda() and paddle.device.cuda.device_count() else None


def find_onnxruntime() -> Load | None:
    import onnxruntime

    providers = [name for name in onnxruntime.get_available_providers() if name.startswith(("CUDA", "ROCM"))]

    def load(files: Files) -> Run:
        session = onnxruntime.InferenceSession(str(files.onnx), providers=providers)
        if session.get_providers()[0] not in providers:
            raise RuntimeError("it fell back on the CPU")
        return lambda feed: session.run(None, feed)

    return load if providers else None


def find_openvino() -> Load | None:
    import openvino

    def load(files: Files) -> Run:
        settings = {"PERFORMANCE_HINT": "LATENCY", "INFERENCE_PRECISION_HINT": "f32"}
        request = openvino.Core().compile_model(files.onnx or files.program, "GPU", settings).create_infer_request()
        return lambda feed: list(request.infer(feed, share_inputs=True).values())

    return load if any(name.startswith("GPU") for name in openvino.Core().available_devices) else None


def find_gpu_peers() -> dict[str, Load]:
    os.environ.update(ORT_DISABLE_TELEMETRY="1", NVIDIA_TF32_OVERRIDE="0")
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]  # so that it cannot report usage
    candidates = [
        ("Paddle", "paddle", find_paddle),
        ("ONNX Runtime", "onnxruntime", find_onnxruntime),
        ("OpenVINO", "openvino", find_openvino),
    ]
    return {name: load for name, module, find in candidates if importlib.util.find_spec(module) and (load := find())}
