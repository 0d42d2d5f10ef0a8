package main

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/pflag"
)

// kserveFlags are the standard arguments of KServe's model servers, besides the model and the port.
type kserveFlags struct {
	grpcPort          uint16
	enableGRPC        string
	certFile, keyFile string
	keepAliveSeconds  uint
}

// These are for Python's servers or for transformers, or are covered by --max-body.
var unusedKServeFlags = strings.Fields(`max_threads max_asyncio_workers enable_docs_url enable_latency_logging configure_logging log_config_file
	access_log_format event-loop predictor_host protocol predictor_protocol predictor_use_ssl predictor_request_timeout_seconds
	predictor_request_retries enable_predictor_health_check grpc_max_send_message_length grpc_max_receive_message_length`)

func (f *kserveFlags) register(flags *pflag.FlagSet) {
	flags.Uint16Var(&f.grpcPort, "grpc_port", 0, "also serve gRPC on this `PORT`, or with 0 on any that is free")
	flags.StringVar(&f.enableGRPC, "enable_grpc", "true", "false overrides --grpc_port (`BOOL`)")
	flags.StringVar(&f.certFile, "ssl_certfile", "", "serve TLS with the certificates in this PEM `FILE` (default: $KSERVE_TLS_CERT_FILE)")
	flags.StringVar(&f.keyFile, "ssl_keyfile", "", "and the key in this `FILE` (default: $KSERVE_TLS_KEY_FILE)")
	flags.UintVar(&f.keepAliveSeconds, "timeout-keep-alive", 120, "close a connection that has been idle for so many `SECONDS`")
	for _, name := range unusedKServeFlags {
		flags.String(name, "", "has no effect")
		_ = flags.MarkHidden(name)
	}
	flags.Lookup("enable_predictor_health_check").NoOptDefVal = "true"
}

// wantsGRPC takes the spellings of Python's strtobool.
func (f *kserveFlags) wantsGRPC(flags *pflag.FlagSet) (bool, error) {
	isOn := slices.Contains(strings.Fields("y yes t true on 1"), strings.ToLower(f.enableGRPC))
	if !isOn && !slices.Contains(strings.Fields("n no f false off 0"), strings.ToLower(f.enableGRPC)) {
		return false, usageError{fmt.Errorf("--enable_grpc is %q, and not true or false", f.enableGRPC)}
	}
	return isOn && flags.Changed("grpc_port"), nil
}

// tls gives nil if no certificate is named.
func (f *kserveFlags) tls() (*tls.Config, error) {
	certFile, keyFile := cmp.Or(f.certFile, os.Getenv("KSERVE_TLS_CERT_FILE")), cmp.Or(f.keyFile, os.Getenv("KSERVE_TLS_KEY_FILE"))
	if certFile == "" && keyFile == "" {
		return nil, nil
	} else if certFile == "" || keyFile == "" {
		return nil, usageError{errors.New("--ssl_certfile and --ssl_keyfile are both needed")}
	}
	certificate, err := tls.LoadX509KeyPair(certFile, keyFile)
	if err != nil {
		return nil, fmt.Errorf("%s and %s: %w", printable(certFile), printable(keyFile), err)
	}
	return &tls.Config{Certificates: []tls.Certificate{certificate}}, nil
}
