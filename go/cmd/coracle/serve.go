package main

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/signal"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/coracle-engine/coracle/go/paddle"
	"github.com/coracle-engine/coracle/go/server"
	"github.com/spf13/cobra"
)

type serveFlags struct {
	engineFlags
	pipeline                      pipelineFlags
	config                        server.Config
	name, folder, host, tokenFile string
	port                          uint16
	memoryLimit                   int64
	drainDelay                    time.Duration
}

func serveCommand() *cobra.Command {
	var f serveFlags
	command := &cobra.Command{
		Use:   "serve [MODEL]",
		Short: "Serve models over HTTP",
		Long: "Serve a model, or a folder of models, over the Open Inference Protocol; and with --det and --rec, OCR.\n\n" +
			"A bearer token is read from --token-file or from CORACLE_TOKEN. SIGTERM finishes the requests that have come.",
		RunE: f.serve,
	}
	f.engineFlags.register(command)
	f.pipeline.register(command, "", "")
	flags := command.Flags()
	flags.StringVar(&f.folder, "model_dir", "", "the `MODEL`, or a folder of them")
	flags.StringVar(&f.name, "model_name", "", "the `NAME` of a lone model (default: its folder's)")
	flags.Uint16Var(&f.port, "http_port", 8080, "the `PORT`, or 0 for any that is free")
	flags.Uint16Var(&f.port, "port", 8080, "the same as --http_port")
	flags.StringVar(&f.host, "host", "127.0.0.1", "the `ADDRESS` to listen on; 0.0.0.0 is all of them")
	flags.StringVar(&f.tokenFile, "token-file", "", "require the bearer token that is in `FILE`")
	flags.IntVar(&f.config.Workers, "workers", 0, "requests that run at once (default: one for each core)")
	flags.IntVar(&f.config.Queue, "queue", 128, "requests that may wait")
	flags.Int64Var(&f.config.MaxBodyBytes, "max-body", 64<<20, "the largest body, in `BYTES`")
	flags.IntVar(&f.config.MaxElements, "max-elements", 1<<24, "the most elements in a request's tensors")
	flags.IntVar(&f.config.MaxPixels, "max-pixels", 32_000_000, "the most pixels in a picture")
	flags.Int64Var(&f.memoryLimit, "memory-limit", 1<<30, "the working memory of one run, in `BYTES`; 0 is three quarters of the machine's or container's memory")
	flags.DurationVar(&f.config.Timeout, "timeout", time.Minute, "for a request to wait and run")
	flags.DurationVar(&f.config.IOTimeout, "io-timeout", 30*time.Second, "for a client to send a request, and to take its answer")
	flags.DurationVar(&f.drainDelay, "drain-delay", time.Second, "how long to go on accepting after SIGTERM, while not ready")
	return command
}

func (f *serveFlags) token() (string, error) {
	if f.tokenFile == "" {
		return strings.TrimSpace(os.Getenv("CORACLE_TOKEN")), nil
	}
	text, err := os.ReadFile(f.tokenFile)
	token := strings.TrimSpace(strings.TrimPrefix(string(text), "\ufeff"))
	if err == nil && (token == "" || strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' })) {
		err = fmt.Errorf("%s must hold one token, of ASCII characters and without spaces", f.tokenFile)
	}
	return token, err
}

// modelsIn gives the path of each model by its name.
func modelsIn(path, name string) (map[string]string, error) {
	_, whyNot := paddle.Inspect(path)
	if !errors.Is(whyNot, paddle.ErrIO) {
		absolute, err := filepath.Abs(path)
		if info, _ := os.Stat(path); info != nil && !info.IsDir() {
			absolute = filepath.Dir(absolute)
		}
		return map[string]string{cmp.Or(name, filepath.Base(absolute)): path}, err
	}
	models, last := map[string]string{}, ""
	entries, _ := os.ReadDir(path)
	for _, entry := range entries {
		inner := filepath.Join(path, entry.Name())
		if info, err := os.Stat(inner); err == nil && info.IsDir() && entry.Name()[0] != '.' {
			if _, err := paddle.Inspect(inner); !errors.Is(err, paddle.ErrIO) {
				models[entry.Name()], last = inner, inner
			}
		}
	}
	if len(models) == 0 {
		return nil, whyNot
	} else if len(models) == 1 && name != "" {
		return map[string]string{name: last}, nil
	}
	return models, nil
}

// load leaves the models open for as long as the process lasts.
func (f *serveFlags) load(command *cobra.Command, s *server.Server) error {
	options := append(f.options(), paddle.WithMemoryLimit(f.memoryLimit))
	if f.pipeline.Detector != "" || f.pipeline.Recognizer != "" {
		ocr, err := f.pipeline.open(command, options)
		if err != nil {
			return err
		}
		s.SetOCR(ocr)
	}
	if f.folder == "" {
		return nil
	}
	folder, err := locate(command, f.folder)
	if err != nil {
		return err
	}
	paths, err := modelsIn(folder, f.name)
	for name, path := range paths {
		model, err := paddle.Open(path, options...)
		if err == nil {
			err = s.AddModel(name, model)
		}
		if err != nil {
			return err
		}
		f.config.Logger.Info("loaded", "model", name, "path", path)
	}
	return err
}

func (f *serveFlags) serve(command *cobra.Command, arguments []string) (err error) {
	signal.Ignore(syscall.SIGPIPE) // whoever reads the log may go away
	if err := f.pipeline.applyLanguage(command); err != nil {
		return err
	}
	if (f.pipeline.Detector == "") != (f.pipeline.Recognizer == "") {
		return usageError{errors.New("--det and --rec are both needed")}
	}
	if len(arguments) == 1 && f.folder == "" {
		f.folder = arguments[0]
	} else if len(arguments) > 0 || f.folder+f.pipeline.Detector+f.pipeline.Recognizer == "" {
		return usageError{errors.New("give one MODEL or --model_dir, or --det and --rec, or both")}
	}
	if f.config.IOTimeout <= 0 || f.config.Timeout <= 0 {
		return errors.New("--timeout and --io-timeout must be more than 0")
	}
	if f.config.Token, err = f.token(); err != nil {
		return err
	}
	log := slog.New(slog.NewJSONHandler(command.ErrOrStderr(), nil))
	f.config.Logger = log
	s := server.New(f.config)
	socket, err := net.Listen("tcp", net.JoinHostPort(f.host, strconv.Itoa(int(f.port))))
	if err != nil {
		return err
	}
	l := listen(socket, s, f.config.IOTimeout, log)
	defer l.Close()
	log.Info("listening", "address", socket.Addr().String())
	if err := f.load(command, s); err != nil {
		return err
	}
	s.SetReady(true)
	log.Info("ready")
	select {
	case err := <-l.stopped:
		return err
	case <-command.Context().Done():
	}
	s.SetReady(false)
	log.Info("draining")
	return l.drain(f.drainDelay, f.config.Timeout+2*f.config.IOTimeout)
}
