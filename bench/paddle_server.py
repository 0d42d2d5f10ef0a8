"""Paddle Inference with oneDNN behind KServe's model server, as KServe's own Paddle runtime is built."""

import argparse
from typing import Any

import kserve
from paddle import inference


class PaddleModel(kserve.Model):
    def __init__(self, name: str, folder: str) -> None:
        super().__init__(name)
        config = inference.Config(f"{folder}/inference.json", f"{folder}/inference.pdiparams")
        config.disable_glog_info()
        config.enable_mkldnn()
        config.set_cpu_math_library_num_threads(1)
        self.predictor = inference.create_predictor(config)
        self.ready = True

    def predict(self, payload: kserve.InferRequest, headers: Any = None) -> kserve.InferResponse:
        (output,) = self.predictor.get_output_names()
        self.predictor.get_input_handle(payload.inputs[0].name).copy_from_cpu(payload.inputs[0].as_numpy())
        self.predictor.run()
        array = self.predictor.get_output_handle(output).copy_to_cpu()
        answer = kserve.InferOutput("output-0", list(array.shape), "FP32")
        answer.set_data_from_numpy(array, binary_data=True)
        return kserve.InferResponse(payload.id or "", self.name, [answer], use_binary_outputs=True)


parser = argparse.ArgumentParser(parents=[kserve.model_server.parser])
parser.add_argument("--model_dir", required=True)
arguments = parser.parse_args()
kserve.ModelServer(enable_grpc=False).start([PaddleModel(arguments.model_name, arguments.model_dir)])
