"""Each engine, set to a precision and a number of threads, as a function from named inputs to outputs."""

import ctypes
import itertools
import os
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Feed = dict[str, NDArray[Any]]
Run = Callable[[Feed], list[NDArray[Any]]]

DTYPES = ["", "float32", "float64", "int64", "int32", "int8", "uint8", "bool"]  # as coracle.h numbers them
FLOAT32, REDUCED = 1, 2


@dataclass
class Files:
    program: Path
    weights: Path | None  # without it, `program` is the model's folder
    inputs: list[str] = field(default_factory=list)
    outputs: list[str] = field(default_factory=list)
    onnx: Path | None = None
    mnn: Path | None = None
    ncnn: Path | None = None


class Tensor(ctypes.Structure):
    _fields_ = [
        ("name", ctypes.c_char_p),
        ("dtype", ctypes.c_int),
        ("rank", ctypes.c_int32),
        ("shape", ctypes.c_int64 * 9),
        ("data", ctypes.c_void_p),
        ("size", ctypes.c_size_t),
        ("lod", ctypes.c_void_p),
        ("lod_levels", ctypes.c_size_t),
    ]


class LodLevel(ctypes.Structure):
    _fields_ = [("offsets", ctypes.c_void_p), ("count", ctypes.c_size_t)]


class StepProfile(ctypes.Structure):
    _fields_ = [
        ("description", ctypes.c_char_p),
        ("calls", ctypes.c_uint64),
        ("seconds", ctypes.c_double),
        ("flops", ctypes.c_double),
        ("bytes", ctypes.c_double),
    ]


@dataclass
class Step:
    """Its cost in one run."""

    description: str
    seconds: float
    flops: float


class Options(ctypes.Structure):
    _fields_ = [
        ("struct_size", ctypes.c_size_t),
        ("threads", ctypes.c_int32),
        ("optimization", ctypes.c_int),
        ("memory_limit", ctypes.c_size_t),
        ("instruction_set", ctypes.c_char_p),
        ("describe_only", ctypes.c_bool),
        ("backend", ctypes.c_char_p),
        ("precision", ctypes.c_int),
        ("reserved", ctypes.c_int32),
    ]


class Failure(ctypes.Structure):
    _fields_ = [("status", ctypes.c_int), ("message", ctypes.c_char * 1020)]


@cache
def library() -> ctypes.CDLL:
    return ctypes.CDLL(str(next(Path(__file__).parents[1].glob("build/libcoracle.[sd][oy]*"))))


class Coracle:
    def __init__(self, files: Files, threads: int, reduced: bool = False, backend: str = "cpu") -> None:
        self.c = library()
        self.c.coracle_model_open_files.restype = self.c.coracle_session_create.restype = ctypes.c_void_p
        self.c.coracle_model_input.restype = self.c.coracle_session_output.restype = ctypes.POINTER(Tensor)
        self.c.coracle_model_open.restype = ctypes.c_void_p
        self.c.coracle_session_profile.restype = ctypes.POINTER(StepProfile)
        self.c.coracle_model_output.restype = ctypes.POINTER(Tensor)
        self.failure = ctypes.pointer(Failure())
        precision = REDUCED if reduced else FLOAT32
        options = ctypes.pointer(
            Options(ctypes.sizeof(Options), threads, backend=backend.encode(), precision=precision)
        )
        if files.weights:
            model = self.c.coracle_model_open_files(bytes(files.program), bytes(files.weights), options, self.failure)
        else:
            model = self.c.coracle_model_open(bytes(files.program), options, self.failure)
        self.model = ctypes.c_void_p(model)
        self.session = ctypes.c_void_p(self.model.value and self.c.coracle_session_create(self.model, self.failure))
        if not self.session:
            raise RuntimeError(self.failure[0].message.decode())

    def close(self) -> None:
        self.c.coracle_session_destroy(self.session)
        self.c.coracle_model_close(self.model)

    def declared_inputs(self) -> dict[str, tuple[str, list[int]]]:
        inputs: dict[str, tuple[str, list[int]]] = {}
        while found := self.c.coracle_model_input(self.model, ctypes.c_size_t(len(inputs))):
            inputs[found[0].name.decode()] = DTYPES[found[0].dtype], found[0].shape[: found[0].rank]
        return inputs

    def output_names(self) -> list[str]:
        names: list[str] = []
        while found := self.c.coracle_model_output(self.model, ctypes.c_size_t(len(names))):
            names.append(found[0].name.decode())
        return names

    def run(self, feed: Feed) -> None:
        """Leaves the outputs in the session. NAME.lod in the feed is the sequence offsets of NAME."""
        offsets = {name.removesuffix(".lod"): x.astype(np.uintp) for name, x in feed.items() if name.endswith(".lod")}
        levels = {name: LodLevel(x.ctypes.data, x.size) for name, x in offsets.items()}
        inputs = []
        for name, x in feed.items():
            if not name.endswith(".lod"):
                lod = (ctypes.addressof(levels[name]), 1) if name in levels else (None, 0)
                inputs.append(
                    Tensor(name.encode(), DTYPES.index(x.dtype.name), x.ndim, x.shape, x.ctypes.data, x.nbytes, *lod)
                )
        if self.c.coracle_session_run(
            self.session, (Tensor * len(inputs))(*inputs), ctypes.c_size_t(len(inputs)), self.failure
        ):
            raise RuntimeError(self.failure[0].message.decode())

    def profile(self, feed: Feed, runs: int) -> list[Step]:
        self.run(feed)
        self.c.coracle_session_set_profiling(self.session, True)
        for _ in range(runs):
            self.run(feed)
        steps = []
        for index in itertools.count():
            if not (found := self.c.coracle_session_profile(self.session, ctypes.c_size_t(index))):
                break
            if found[0].calls:
                steps.append(Step(found[0].description.decode(), found[0].seconds / runs, found[0].flops / runs))
        self.c.coracle_session_set_profiling(self.session, False)
        return steps

    def __call__(self, feed: Feed) -> list[NDArray[Any]]:
        self.run(feed)
        outputs: list[NDArray[Any]] = []
        while found := self.c.coracle_session_output(self.session, ctypes.c_size_t(len(outputs))):
            outputs.append(np.empty(found[0].shape[: found[0].rank], DTYPES[found[0].dtype]))
            ctypes.memmove(outputs[-1].ctypes.data, found[0].data, found[0].size)
        return outputs


def prepare_coracle(reduced: bool = False) -> Callable[[Files, int], Run]:
    library()
    return partial(Coracle, reduced=reduced)


def run_of_paddle(predictor: Any) -> Run:
    def run(feed: Feed) -> list[NDArray[Any]]:
        for name, x in feed.items():
            predictor.get_input_handle(name).copy_from_cpu(x)
        predictor.run()
        return [predictor.get_output_handle(name).copy_to_cpu() for name in predictor.get_output_names()]

    return run


def prepare_paddle(int8: bool = False) -> Callable[[Files, int], Run]:
    import paddle.inference

    def load(files: Files, threads: int) -> Run:
        config = paddle.inference.Config(str(files.program), str(files.weights))
        config.enable_mkldnn()
        config.set_mkldnn_cache_capacity(10)  # as PaddleX sets it; without a cap, changing shapes grow it for ever
        if int8:
            config.enable_mkldnn_int8()
        config.set_cpu_math_library_num_threads(threads)
        config.disable_glog_info()
        return run_of_paddle(paddle.inference.create_predictor(config))

    return load


def prepare_onnxruntime() -> Callable[[Files, int], Run]:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    def load(files: Files, threads: int) -> Run:
        if not files.onnx:
            raise RuntimeError("paddle2onnx could not convert the model")
        settings = onnxruntime.SessionOptions()
        settings.intra_op_num_threads = threads
        session = onnxruntime.InferenceSession(str(files.onnx), settings, ["CPUExecutionProvider"])
        return lambda feed: session.run(None, feed)

    return load


def prepare_openvino(float32: bool = True) -> Callable[[Files, int], Run]:
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]  # so that it cannot report usage
    import openvino

    def load(files: Files, threads: int) -> Run:
        settings = {"PERFORMANCE_HINT": "LATENCY", "INFERENCE_NUM_THREADS": threads}
        if float32:
            settings["INFERENCE_PRECISION_HINT"] = "f32"
        readable = files.onnx or files.program
        request = openvino.Core().compile_model(readable, "CPU", settings).create_infer_request()
        return lambda feed: list(request.infer(feed, share_inputs=True).values())

    return load


def narrowed(x: NDArray[Any]) -> NDArray[Any]:
    """The mobile engines have no int64."""
    return x.astype("int32") if x.dtype.kind == "i" else x


def prepare_ncnn() -> Callable[[Files, int], Run]:
    import ncnn

    def load(files: Files, threads: int) -> Run:
        net = ncnn.Net()
        net.opt.num_threads = threads
        for option in "vulkan_compute", "fp16_packed", "fp16_storage", "fp16_arithmetic", "bf16_storage":
            setattr(net.opt, f"use_{option}", False)
        if not files.ncnn or net.load_param(str(files.ncnn)) or net.load_model(str(files.ncnn.with_suffix(".bin"))):
            raise RuntimeError("pnnx could not convert the model")

        def run(feed: Feed) -> list[NDArray[Any]]:
            if any(len(x) != 1 for x in feed.values()):
                raise RuntimeError("ncnn has no batches")
            inputs = [narrowed(x[0]) for x in feed.values()]  # which the extractor borrows
            extractor = net.create_extractor()
            for number, x in enumerate(inputs):
                extractor.input(f"in{number}", ncnn.Mat(x))
            return [np.array(extractor.extract(f"out{number}")[1]) for number in range(len(files.outputs))]

        return run

    return load


def prepare_mnn() -> Callable[[Files, int], Run]:
    from MNN import expr, nn

    def variable(x: NDArray[Any]) -> object:
        return expr.const(narrowed(x), list(x.shape), expr.NCHW, expr.int if x.dtype.kind == "i" else expr.float)

    def load(files: Files, threads: int) -> Run:
        if not files.mnn:
            raise RuntimeError("MNN could not convert the model")
        runtime = nn.create_runtime_manager(({"backend": 0, "numThread": threads, "precision": "high"},))
        module = nn.load_module_from_file(str(files.mnn), files.inputs, files.outputs, runtime_manager=runtime)

        def run(feed: Feed) -> list[NDArray[Any]]:
            outputs = module.forward([variable(x) for x in feed.values()])
            return [np.array(expr.convert(y, expr.NCHW).read()) for y in outputs]

        return run

    return load


# Each imports its engine, which is not timed, and returns the function that loads a model.
Preparation = Callable[[], Callable[[Files, int], Run]]
IN_FLOAT32: dict[str, Preparation] = {
    "Coracle": prepare_coracle,
    "Paddle": prepare_paddle,
    "ONNX Runtime": prepare_onnxruntime,
    "OpenVINO": prepare_openvino,
    "ncnn": prepare_ncnn,
    "MNN": prepare_mnn,
}
REDUCING: dict[str, Preparation] = {
    "Coracle reduced": partial(prepare_coracle, reduced=True),
    "OpenVINO default": partial(prepare_openvino, float32=False),
    "Paddle int8": partial(prepare_paddle, int8=True),
}
ENGINES = IN_FLOAT32 | REDUCING
