# From the root of a clone:  docker build -f deploy/Dockerfile -t coracle .
FROM golang:1.26-alpine AS build
RUN apk add --no-cache gcc musl-dev
WORKDIR /src
COPY . .
RUN CGO_ENABLED=1 go build -trimpath -tags netgo,osusergo,nodynamic -ldflags '-s -w -linkmode external -extldflags -static' -o /coracle ./go/cmd/coracle

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /coracle /coracle
USER 65532:65532
EXPOSE 8080
ENTRYPOINT ["/coracle", "serve", "--host=0.0.0.0"]
CMD ["--model_dir=/mnt/models"]
