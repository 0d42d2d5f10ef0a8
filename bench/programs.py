"""Programs for operators.py that do not fit on a line: whole networks, and operators that only Paddle 2 can write."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import paddle
from paddle import nn

sys.path.append(str(Path(__file__).parents[1] / "tests/fixtures/make"))
from recorder import OLD, export  # noqa: E402

Program = Callable[[Any], Any]  # from a recorder.Draw to its outputs
OFFSETS = list(range(0, 2049, 64))


def video_network(c: Any) -> Any:
    """An 18-layer residual network of 3-D convolutions, on a clip of 16 frames."""

    def convolve(x: Any, channels: int, kernel: Any = 3, stride: Any = 1) -> Any:
        padding = (np.broadcast_to(kernel, 3) // 2).tolist()
        convolution = nn.Conv3D(x.shape[1], channels, kernel, stride, padding, bias_attr=False)
        layers = nn.Sequential(convolution, nn.BatchNorm3D(channels))
        layers.eval()
        return layers(x)

    x = nn.functional.relu(convolve(c.x(1, 3, 16, 112, 112), 64, [3, 7, 7], [1, 2, 2]))
    for channels in (64, 64, 128, 128, 256, 256, 512, 512):
        stride = 1 if channels == x.shape[1] else 2
        shortcut = x if stride == 1 else convolve(x, channels, 1, stride)
        x = nn.functional.relu(shortcut + convolve(nn.functional.relu(convolve(x, channels, 3, stride)), channels))
    return nn.Linear(512, 400)(nn.functional.adaptive_avg_pool3d(x, 1).flatten(1))


def decoder_loop(c: Any) -> Any:
    """Samples 50 tokens, each after attending to an encoder's states."""
    width, vocabulary = 384, 8000
    states, masked = c.x(1, 196, width), c.x(1, 1, 196, dtype="bool")
    embedding, mix, classify = (
        nn.Embedding(vocabulary, width),
        nn.Linear(2 * width, width),
        nn.Linear(width, vocabulary),
    )
    widen, narrow, norm = nn.Linear(width, 4 * width), nn.Linear(4 * width, width), nn.LayerNorm(width)

    def step(count: Any, token: Any, tokens: Any) -> list[Any]:
        query = embedding(token)
        scores = paddle.masked_fill(paddle.matmul(query, states, transpose_y=True) / width**0.5, masked, -1e4)
        hidden = mix(paddle.concat([query, paddle.matmul(nn.functional.softmax(scores), states)], -1))
        hidden = norm(hidden + narrow(nn.functional.gelu(widen(hidden))))
        token = paddle.multinomial(nn.functional.softmax(classify(hidden))[:, 0])
        return [count + 1, token, paddle.concat([tokens[:, 1:], token], 1)]

    start = [paddle.zeros([1], "int64"), c.ints(1, 1, low=0), paddle.zeros([1, 50], "int64")]
    return paddle.static.nn.while_loop(lambda count, *_: count < 50, step, start)[2]


def steps(c: Any, width: int = 256) -> Any:
    return c.x(OFFSETS[-1], width, lod=OFFSETS)


def words(c: Any) -> Any:
    return c.ints(OFFSETS[-1], 1, low=0, high=30, lod=OFFSETS)


def boxes(c: Any, count: int) -> Any:
    corners = c.random.uniform(0, 600, (count, 2))
    return c.feed(np.hstack([corners, corners + c.random.uniform(20, 200, (count, 2))]), "float32")


def proposals(c: Any) -> Any:
    options = {
        "anchor_sizes": [32.0, 64.0, 128.0, 256.0, 512.0],
        "aspect_ratios": [0.5, 1.0, 2.0],
        "stride": [16.0, 16.0],
    }
    scores = c.x(1, 15, 50, 84, low=0, high=1)
    anchors, variances = c.op(
        "anchor_generator", {"Input": scores}, "Anchors Variances", variances=[1.0] * 4, **options
    )
    inputs = {"Scores": scores, "BboxDeltas": c.x(1, 60, 50, 84) * 0.1, "ImInfo": c.feed([[800, 1333, 1]], "float32")}
    limits = {"pre_nms_topN": 6000, "post_nms_topN": 1000, "nms_thresh": 0.7, "min_size": 0.0, "eta": 1.0}
    return c.op(
        "generate_proposals", inputs | {"Anchors": anchors, "Variances": variances}, "RpnRois RpnRoiProbs", **limits
    )


def rotated_suppression(c: Any) -> Any:
    angles = c.random.uniform(0, np.pi, (1, 2000, 1)) + np.arange(4) * np.pi / 2
    outlines = c.random.uniform(0, 1000, (1, 2000, 1, 2)) + 30 * np.stack([np.cos(angles), np.sin(angles)], -1)
    inputs = {"BBoxes": c.feed(outlines.reshape(1, -1, 8), "float32"), "Scores": c.x(1, 15, 2000, low=-1, high=0.2)}
    options = {"score_threshold": 0.1, "nms_top_k": 2000, "keep_top_k": -1, "nms_threshold": 0.1, "normalized": False}
    return c.op("multiclass_nms3", inputs, "Out Index:int32 NmsRoisNum:int32", background_label=-1, **options)[0]


def density_prior_box(c: Any) -> Any:
    options = {"fixed_sizes": [32.0, 64.0], "fixed_ratios": [1.0], "densities": [4, 2], "variances": [0.1] * 4}
    return c.op(
        "density_prior_box", {"Input": c.x(1, 1, 32, 32), "Image": c.x(1, 1, 64, 64)}, "Boxes Variances", **options
    )


PROGRAMS: dict[str, Program] = {
    "video_network": video_network,
    "decoder_loop": decoder_loop,
    "viterbi_decode": lambda c: paddle.text.viterbi_decode(c.x(32, 64, 57), c.x(57, 57), c.feed([64] * 32, "int64")),
}
if OLD:
    PROGRAMS |= {
        "lrn": lambda c: c.op("lrn", {"X": c.x(1, 96, 55, 55)}, "Out MidOut:unused"),
        "pad2d": lambda c: nn.functional.pad(c.x(1, 64, 112, 112), [1, 1, 1, 1], "reflect"),
        "generate_proposals": proposals,
        "rotated_suppression": rotated_suppression,
        "density_prior_box": density_prior_box,
        "iou_similarity": lambda c: c.op("iou_similarity", {"X": boxes(c, 500), "Y": boxes(c, 500)}),
        "sequence_conv": lambda c: c.op("sequence_conv", {"X": steps(c), "Filter": c.w(768, 256)}, contextLength=3),
        "sequence_softmax": lambda c: c.op("sequence_softmax", {"X": steps(c, 1)}),
        "sequence_reverse": lambda c: c.op("sequence_reverse", {"X": steps(c)}, "Y"),
        "sequence_concat": lambda c: c.op("sequence_concat", {"X": [steps(c), steps(c)]}),
        "sequence_expand": lambda c: c.op("sequence_expand", {"X": c.x(32, 256), "Y": words(c)}),
        "sequence_pad": lambda c: c.op("sequence_pad", {"X": steps(c), "PadValue": c.x(1)}, "Out Length:int64"),
        "sequence_enumerate": lambda c: c.op("sequence_enumerate", {"X": words(c)}, "Out:int64", win_size=3),
        "row_conv": lambda c: c.op("row_conv", {"X": steps(c), "Filter": c.w(8, 256)}),
        "add_position_encoding": lambda c: c.op("add_position_encoding", {"X": steps(c)}),
        "im2sequence": lambda c: c.op("im2sequence", {"X": c.x(8, 128, 6, 80)}, kernels=[6, 1]),
        "ctc_align": lambda c: c.op("ctc_align", {"Input": words(c)}, "Output:int64"),
    }


def export_program(name: str, folder: Path) -> None:
    """Leaves the files that scripts/coverage/export.py would."""
    paddle.enable_static()
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "stage").write_text("unexportable")
    feeds, lods, _, _ = export([(name, PROGRAMS[name], None)], 0, folder / "model")
    offsets = {f"{name}.lod": np.array(lod[0]) for name, lod in lods.items() if lod}
    np.savez(folder / "inputs.npz", allow_pickle=False, **feeds, **offsets)
    (folder / "stage").write_text("exported")
