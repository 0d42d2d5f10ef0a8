apiVersion: serving.kserve.io/v1beta1
kind: InferenceService
metadata:
  name: text-detector
spec:
  predictor:
    minReplicas: 1
    maxReplicas: 10
    scaleMetric: concurrency # with Knative; without it, scale on cpu
    scaleTarget: 4
    model:
      modelFormat: {name: paddle}
      runtime: coracle
      protocolVersion: v2
      storageUri: pvc://models/PP-OCRv6_tiny_det
