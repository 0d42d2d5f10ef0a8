"""Makes the files that the peers need: ONNX by paddle2onnx, and from that ncnn's and MNN's."""

import importlib.util
import subprocess
import sys
from pathlib import Path

from runners import Feed, Files


def succeeds(command: list[str | Path], folder: Path) -> bool:
    """The converters leave temporary files where they run."""
    return subprocess.run(command, capture_output=True, check=False, cwd=folder).returncode == 0


def pnnx_shapes(feed: Feed) -> str:
    return ",".join(f"[{','.join(map(str, x.shape))}]{'i64' if x.dtype.kind == 'i' else 'f32'}" for x in feed.values())


def convert_to_onnx(files: Files, folder: Path) -> None:
    """Sets its path if it can be made. A model.onnx beside the program is taken as it is."""
    onnx, tool = folder / "model.onnx", Path(sys.executable).with_name("paddle2onnx")
    if (given := files.program.with_name("model.onnx")).exists():
        files.onnx = given
    elif files.weights and tool.exists():
        command: list[str | Path] = [tool, "--save_file", onnx, "--model_dir", files.program.parent.resolve()]
        command += ["--model_filename", files.program.name, "--params_filename", files.weights.name]
        files.onnx = onnx if succeeds(command, folder) else None


def convert(files: Files, feeds: tuple[Feed, Feed], folder: Path) -> None:
    """Sets the paths of those that can be made. From the two feeds pnnx learns which dimensions vary.

    No more are made from a model.onnx that was given.
    """
    onnx, mnn, ncnn = folder / "model.onnx", folder / "model.mnn", folder / "model.ncnn.param"
    convert_to_onnx(files, folder)
    if files.onnx != onnx:
        return

    # MNN's own command reports its use; the extension module behind it does not.
    mnnconvert: list[str | Path] = [sys.executable, "-c", "import sys, _tools; _tools.mnnconvert(sys.argv)"]
    if succeeds([*mnnconvert, "--framework", "ONNX", "--modelFile", onnx, "--MNNModel", mnn], folder):
        files.mnn = mnn

    package = importlib.util.find_spec("pnnx")  # importing it would need PyTorch
    if package and package.origin:
        shapes = [f"inputshape={pnnx_shapes(feeds[0])}", f"inputshape2={pnnx_shapes(feeds[1])}"]
        if succeeds([Path(package.origin).with_name("pnnx"), onnx, *shapes, "fp16=0"], folder):
            files.ncnn = ncnn
