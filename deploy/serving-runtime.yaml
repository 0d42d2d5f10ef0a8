apiVersion: serving.kserve.io/v1alpha1
kind: ServingRuntime
metadata:
  name: coracle
spec:
  annotations:
    prometheus.kserve.io/path: /metrics
    prometheus.kserve.io/port: "8080"
  supportedModelFormats:
    - name: paddle
      version: "2"
      autoSelect: true
      priority: 2 # above KServe's own Paddle runtime
  protocolVersions: [v1, v2]
  containers:
    - name: kserve-container
      image: coracle:0.1.0 # what you built from the Dockerfile, under its name in your registry
      args:
        - --model_name={{.Name}}
        - --model_dir=/mnt/models
        - --http_port=8080
        - --drain-delay=5s
      ports:
        - containerPort: 8080
          protocol: TCP
      readinessProbe:
        httpGet: {path: /v2/health/ready, port: 8080}
      livenessProbe:
        httpGet: {path: /v2/health/live, port: 8080}
        timeoutSeconds: 5
      resources:
        requests: {cpu: "1", memory: 2Gi}
        limits: {cpu: "1", memory: 2Gi}
      securityContext:
        runAsNonRoot: true
        readOnlyRootFilesystem: true
        allowPrivilegeEscalation: false
        capabilities: {drop: [ALL]}
