"""Holds `coracle serve` to one client's every protocol:  python clients_test.py CORACLE kserve|triton|paddlex

KServe's and Triton's gRPC stubs have the same names, so one process cannot import both. PaddleX has no client, so its
own schemas make the requests and check the answers."""

import asyncio
import base64
import json
import subprocess
import sys
import urllib.request
from pathlib import Path
from typing import Any

import numpy as np

ROOT = Path(__file__).resolve().parents[2]
MODELS = ROOT / "tests/fixtures/models"
TYPES = {"FP32": "float32", "FP64": "float64", "FP16": "float16"}
INPUT, OUTPUT = [[1, 0], [0, 0]], [[11, 22, 33], [10, 20, 30]]


def expect(what: str, got: Any, wanted: Any) -> None:
    if np.asarray(got).tolist() != wanted:
        raise SystemExit(f"{what}: got {got}, and not {wanted}")
    print("ok:", what)


def triton(rest: str, grpc: str) -> None:
    import tritonclient.grpc
    import tritonclient.http

    for module, address, compression in [
        (tritonclient.http, rest, "request_compression_algorithm"),
        (tritonclient.grpc, grpc, "compression_algorithm"),
    ]:
        client = module.InferenceServerClient(address)
        expect(
            f"{module.__name__} health",
            [client.is_server_live(), client.is_server_ready(), client.is_model_ready("linear")],
            [True] * 3,
        )
        expect(
            "metadata",
            ["coracle" in str(client.get_server_metadata()), "FP32" in str(client.get_model_metadata("linear", "1"))],
            [True] * 2,
        )
        for (datatype, dtype), algorithm in zip(TYPES.items(), [None, "gzip", "deflate"], strict=True):
            tensor = module.InferInput("x", [2, 2], datatype).set_data_from_numpy(np.array(INPUT, dtype))
            answer = client.infer(
                "linear", [tensor], outputs=[module.InferRequestedOutput("fetch_name_0")], **{compression: algorithm}
            )
            expect(f"{datatype}, compressed by {algorithm}", answer.as_numpy("fetch_name_0"), OUTPUT)


async def kserve(rest: str, grpc: str) -> None:
    from kserve import InferenceGRPCClient, InferenceRESTClient, InferInput, InferRequest, RESTConfig

    url, v1, v2 = (
        f"http://{rest}",
        InferenceRESTClient(RESTConfig(protocol="v1")),
        InferenceRESTClient(RESTConfig(protocol="v2")),
    )
    client = InferenceGRPCClient(grpc)
    expect("v1", (await v1.infer(url, {"inputs": INPUT}, "linear"))["predictions"], OUTPUT)
    expect("v1 health", [await v1.is_server_live(url), await v1.is_model_ready(url, "linear")], [True] * 2)
    expect(
        "v2 health",
        [await v2.is_server_live(url), await v2.is_server_ready(url), await v2.is_model_ready(url, "linear")],
        [True] * 3,
    )
    expect(
        "gRPC health",
        [await client.is_server_live(), await client.is_server_ready(), await client.is_model_ready("linear")],
        [True] * 3,
    )
    for datatype, is_binary in [("FP32", False), ("FP32", True), ("FP64", False), ("FP64", True), ("FP16", True)]:
        for protocol in ["v2", "gRPC"]:
            tensor = InferInput("input-0", [2, 2], datatype)
            tensor.set_data_from_numpy(np.array(INPUT, TYPES[datatype]), binary_data=is_binary)
            request = InferRequest("linear", [tensor])
            answer = await (v2.infer(url, request, "linear") if protocol == "v2" else client.infer(request))
            expect(
                f"{protocol} {datatype}, binary {is_binary}", answer.get_output_by_name("output-0").as_numpy(), OUTPUT
            )


def paddlex(rest: str) -> None:
    from paddlex.inference.serving.infra.models import AIStudioResultResponse
    from paddlex.inference.serving.schemas import ocr, pp_structurev3

    for schema in [ocr, pp_structurev3]:
        for name, kind in [("three.pdf", 0), ("three.tiff", 1)]:
            file = base64.b64encode((ROOT / "tests/fixtures/pages" / name).read_bytes()).decode()
            body = schema.InferRequest(file=file, fileType=kind).model_dump_json().encode()
            with urllib.request.urlopen(f"http://{rest}{schema.INFER_ENDPOINT}", body) as response:
                answer = AIStudioResultResponse[schema.InferResult].model_validate_json(response.read())
            expect(f"{schema.INFER_ENDPOINT} {name}", answer.result.dataInfo.numPages, 3)


def main() -> None:
    command, which = sys.argv[1:]
    arguments = ["--http_port=0", "--grpc_port=0", f"--det={MODELS}/ink_finder", f"--rec={MODELS}/colour_reader"]
    with subprocess.Popen(
        [command, "serve", MODELS / "linear", *arguments], stderr=subprocess.PIPE, text=True
    ) as server:
        try:
            said: dict[str, str] = {}
            while server.stderr and said.get("msg") != "ready":
                said |= json.loads(server.stderr.readline())
            if which == "kserve":
                asyncio.run(kserve(said["address"], said["grpc_address"]))
            elif which == "triton":
                triton(said["address"], said["grpc_address"])
            else:
                paddlex(said["address"])
        finally:
            server.terminate()


main()
