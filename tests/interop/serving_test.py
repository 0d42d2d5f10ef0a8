"""Holds `coracle serve` to real clients, and its manifests to KServe's models:  python serving_test.py CORACLE

It serves the fixtures, and the real models too if CORACLE_CORPUS names them."""

import asyncio
import json
import os
import re
import sys
from pathlib import Path

import kserve
import numpy as np
import tritonclient.http as triton
import yaml
from server import serving
from tritonclient.utils import InferenceServerException, np_to_triton_dtype

ROOT = Path(__file__).resolve().parents[2]
FIXTURES, CORPUS = ROOT / "tests/fixtures/models", os.environ.get("CORACLE_CORPUS")


def cases():
    yield FIXTURES / "linear", {"x": np.float32([[1, 0]])}, [np.float32([[11, 22, 33]])]
    for name in ["PP-OCRv6_tiny_det", "PP-HumanSegV2_lite", "text-encoder-6x768", "MTCNN_pnet"] if CORPUS else []:
        case = min(Path(CORPUS, "cases", name).iterdir())
        inputs = {path.stem: np.load(path) for path in (case / "in").iterdir()}
        yield Path(CORPUS, "models", name), inputs, [np.load(path) for path in sorted((case / "out").iterdir())]


def assert_paddles(got, want):
    for a, b in zip(got, want, strict=True):
        assert a.shape == b.shape
        assert np.abs(a - b).max() <= 2e-3 * np.abs(b).max()


def ask_triton(address, inputs, want):
    client = triton.InferenceServerClient(address)
    assert client.is_server_live()
    assert client.is_server_ready()
    assert client.is_model_ready("m")
    names = [output["name"] for output in client.get_model_metadata("m")["outputs"]]
    for binary, compression in ((False, None), (True, None), (True, "gzip"), (False, "deflate")):
        given = [triton.InferInput(n, list(x.shape), np_to_triton_dtype(x.dtype)) for n, x in inputs.items()]
        for port, array in zip(given, inputs.values(), strict=True):
            port.set_data_from_numpy(array, binary_data=binary)
        outputs = None if binary else [triton.InferRequestedOutput(name, binary_data=False) for name in names]
        result = client.infer("m", given, outputs=outputs, request_compression_algorithm=compression)
        assert_paddles([result.as_numpy(name) for name in names], want)
    try:
        client.infer("absent", given)
        raise AssertionError("a model that is not there answered")
    except InferenceServerException as error:
        assert 'no model "absent"' in str(error)


async def ask_kserve(address, inputs, want):
    url, client = f"http://{address}", kserve.InferenceRESTClient(kserve.RESTConfig(protocol="v2"))
    assert await client.is_server_ready(url)
    assert await client.is_server_live(url)
    assert await client.is_model_ready(url, "m")
    for binary in (False, True):
        given = [kserve.InferInput(n, list(x.shape), np_to_triton_dtype(x.dtype)) for n, x in inputs.items()]
        for port, array in zip(given, inputs.values(), strict=True):
            port.set_data_from_numpy(array, binary_data=binary)
        request = kserve.InferRequest("m", given, parameters={"binary_data_output": binary})
        assert_paddles([output.as_numpy() for output in (await client.infer(url, request, "m")).outputs], want)
    if len(inputs) == 1:
        client = kserve.InferenceRESTClient(kserve.RESTConfig(protocol="v1"))
        answer = await client.infer(url, {"instances": next(iter(inputs.values())).tolist()}, "m")
        assert await client.is_model_ready(url, "m")
        assert_paddles([np.array(answer["predictions"])], want[:1])


def assert_known(value, kind):
    """Every key is one of the SDK's model, and no required one is missing."""
    if kind.lower().startswith("list["):
        for item in value:
            assert_known(item, kind[5:-1])
    elif model := getattr(kserve.models, kind, None) or getattr(sys.modules["kubernetes.client"], kind, None):
        fields = {key: field for field, key in model.attribute_map.items()}
        model(**{fields[key]: item for key, item in value.items()})
        for key, item in value.items():
            assert_known(item, model.openapi_types[fields[key]])
    else:
        assert kind.lower().startswith(("dict", "object")) or type(value).__name__ == kind, (value, kind)


def check_manifests():
    runtime, service = (
        yaml.safe_load((ROOT / "deploy" / name).read_text())
        for name in ("serving-runtime.yaml", "inference-service.yaml")
    )
    assert_known(runtime, "V1alpha1ServingRuntime")
    assert_known(service, "V1beta1InferenceService")
    entry = json.loads(re.search(r"ENTRYPOINT (.*)", (ROOT / "deploy/Dockerfile").read_text())[1])
    arguments = " ".join(entry[1:] + runtime["spec"]["containers"][0]["args"]).replace("{{.Name}}", "m")
    if not os.environ.get("CORACLE_TEST_EXACT_MANIFEST"):  # which needs a model at /mnt/models, and port 8080
        arguments = arguments.replace("/mnt/models", str(FIXTURES / "linear")).replace("8080", "0")
        arguments = arguments.replace("0.0.0.0", "127.0.0.1")
    with serving(*arguments.split()) as address:
        ask_triton(address, *next(cases())[1:])


for model, inputs, want in cases():
    with serving("serve", "--model_dir", model, "--model_name=m", "--http_port=0", "--drain-delay=0s") as address:
        ask_triton(address, inputs, want)
        asyncio.run(ask_kserve(address, inputs, want))
    print(f"{model.name}: Triton's and KServe's clients get Paddle's outputs")
check_manifests()
print("The manifests hold")
