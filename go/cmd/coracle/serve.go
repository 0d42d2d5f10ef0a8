package main

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/coracle-engine/coracle/go/internal/native"
	"github.com/coracle-engine/coracle/go/internal/serving"
	"github.com/coracle-engine/coracle/go/server"
	"github.com/coracle-engine/coracle/go/server/grpcserver"
	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/sync/errgroup"
)

type serveFlags struct {
	engineFlags
	pipeline                        pipelineFlags
	structure                       structureFlags
	kserve                          kserveFlags
	config                          server.Config
	classifier, detector, segmenter string
	name, folder, host, tokenFile   string
	port                            uint16
	memoryLimit                     int64
	drainDelay                      time.Duration
}

func serveCommand() *cobra.Command {
	var f serveFlags
	command := &cobra.Command{
		Use:   "serve [MODEL]",
		Short: "Serve models over HTTP and gRPC",
		Long: "Serve a model, or a folder of models, over the Open Inference Protocol; and with --det and --rec, OCR and documents.\n\n" +
			"A bearer token is read from --token-file or from CORACLE_TOKEN. SIGTERM finishes the requests that have come.",
		RunE: f.serve,
	}
	f.engineFlags.register(command)
	f.pipeline.register(command, "", "")
	f.structure.register(command, "")
	flags := command.Flags()
	f.kserve.register(flags)
	flags.StringVar(&f.classifier, "classify", "", "the `MODEL` for /classify")
	flags.StringVar(&f.detector, "detect", "", "the `MODEL` for /detect")
	flags.StringVar(&f.segmenter, "segment", "", "the `MODEL` for /segment")
	flags.StringVar(&f.folder, "model_dir", "", "the `MODEL`, or a folder of them")
	flags.StringVar(&f.name, "model_name", "", "the `NAME` of a lone model (default: its folder's)")
	flags.Uint16Var(&f.port, "http_port", 8080, "the `PORT`, or 0 for any that is free")
	flags.Uint16Var(&f.port, "port", 8080, "the same as --http_port")
	flags.StringVar(&f.host, "host", "127.0.0.1", "the `ADDRESS` to listen on; 0.0.0.0 is all of them")
	flags.StringVar(&f.tokenFile, "token-file", "", "require the bearer token that is in `FILE`")
	flags.IntVar(&f.config.Workers, "workers", 0, "requests that run at once (default: one for each core)")
	flags.IntVar(&f.config.Queue, "queue", 128, "requests that may wait; 0 is the default too")
	flags.Int64Var(&f.config.MaxBodyBytes, "max-body", 64<<20, "the largest body, in `BYTES`")
	flags.IntVar(&f.config.MaxElements, "max-elements", 1<<24, "the most elements in a request's tensors")
	flags.IntVar(&f.config.MaxPixels, "max-pixels", 100_000_000, "the most pixels in a picture or page")
	flags.IntVar(&f.config.MaxPages, "max-pages", 1000, "the most pages in a request")
	flags.Var((*byteCount)(&f.config.MemoryBudget), "memory-budget", "the memory of the whole process, as a `SIZE` such as 2GiB (default: the container's limit, or the machine's memory)")
	flags.Int64Var(&f.memoryLimit, "memory-limit", 0, "the working memory of one run, in `BYTES`; 0 is three quarters of the machine's or container's memory")
	flags.DurationVar(&f.config.Timeout, "timeout", time.Minute, "for a request, or each of its pages, to wait and run")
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

// byteCount is a flag that takes a number, or one with a unit as Kubernetes writes it.
type byteCount int64

func (b *byteCount) String() string { return strconv.FormatInt(int64(*b), 10) }
func (b *byteCount) Type() string   { return "bytes" }

func (b *byteCount) Set(text string) error {
	bytes, err := humanize.ParseBytes(text)
	if *b = byteCount(bytes); err != nil || *b < 0 {
		return errors.New("it is not a size such as 2GiB or 512Mi")
	}
	return nil
}

func (f *serveFlags) check(command *cobra.Command, arguments []string) error {
	if err := f.pipeline.settle(command); err != nil {
		return err
	}
	if len(arguments) == 1 && f.folder == "" {
		f.folder, arguments = arguments[0], nil
	}
	switch {
	case (f.pipeline.Detector == "") != (f.pipeline.Recognizer == ""):
		return usageError{errors.New("--det and --rec are both needed")}
	case len(arguments) > 0 || f.folder+f.pipeline.Detector+f.classifier+f.detector+f.segmenter == "":
		return usageError{errors.New("give one MODEL or --model_dir, or --det and --rec, or --classify, --detect or --segment")}
	case f.pipeline.Detector == "" && f.structure != structureFlags{}:
		return usageError{errors.New("--table and --layout are for documents, which need --det and --rec")}
	case f.config.IOTimeout <= 0 || f.config.Timeout <= 0:
		return errors.New("--timeout and --io-timeout must be more than 0")
	}
	return nil
}

// fitRuntime holds Go to the container's processors, and its collector to a share of the budget, unless the environment says otherwise.
func (f *serveFlags) fitRuntime() {
	f.config.MemoryBudget = cmp.Or(f.config.MemoryBudget, native.UsableMemory())
	if os.Getenv("GOMAXPROCS") == "" {
		runtime.GOMAXPROCS(min(max(native.Cores(), 2), runtime.NumCPU())) // as Go itself would under a later go line
	}
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(f.config.MemoryBudget / 5 * 3)
	}
}

// open gives a listener for HTTP, and perhaps one for gRPC. It gives those that it has opened even if it fails.
func (f *serveFlags) open(command *cobra.Command, s *server.Server, stopped chan<- error) (listeners []*listener, err error) {
	wantsGRPC, grpcErr := f.kserve.wantsGRPC(command.Flags())
	secure, err := f.kserve.tls()
	add := func(port uint16, handler http.Handler, isGRPC bool) error {
		socket, err := net.Listen("tcp", net.JoinHostPort(f.host, strconv.Itoa(int(port))))
		if err != nil {
			return err
		}
		l := newListener(socket, handler, f.config.IOTimeout, f.config.Logger)
		l.TLSConfig, l.IdleTimeout = secure.Clone(), time.Duration(f.kserve.keepAliveSeconds)*time.Second
		if listeners = append(listeners, l); isGRPC {
			l.speakOnlyHTTP2()
			f.config.Logger.Info("listening for gRPC", "grpc_address", socket.Addr().String(), "tls", secure != nil)
		} else {
			f.config.Logger.Info("listening", "address", socket.Addr().String(), "tls", secure != nil)
		}
		go func() { stopped <- l.serve() }()
		return nil
	}
	if err = cmp.Or(grpcErr, err); err == nil {
		err = add(f.port, s, false)
	}
	if err == nil && wantsGRPC {
		err = add(f.kserve.grpcPort, grpcserver.New(s), true)
	}
	return listeners, err
}

// leastRoom is in bytes.
const leastRoom = 16 << 20

// noteUnused logs the flags that have no effect with the others.
func (f *serveFlags) noteUnused(flags *pflag.FlagSet) {
	unused := slices.Clone(unusedKServeFlags)
	if !flags.Changed("grpc_port") {
		unused = append(unused, "enable_grpc")
	}
	if f.pipeline.Detector == "" {
		unused = append(unused, strings.Fields("line-orientation page-orientation dictionary min-side max-side pixel-threshold box-threshold unclip-ratio min-score")...)
	}
	for _, name := range unused {
		if flags.Changed(name) {
			f.config.Logger.Warn("this flag has no effect here", "flag", "--"+name)
		}
	}
}

func (f *serveFlags) serve(command *cobra.Command, arguments []string) (err error) {
	signal.Ignore(syscall.SIGPIPE) // whoever reads the log may go away
	if err := f.check(command, arguments); err != nil {
		return err
	}
	if f.config.Token, err = f.token(); err != nil {
		return err
	}
	log := slog.New(slog.NewJSONHandler(command.ErrOrStderr(), nil))
	f.config.Logger = log
	f.fitRuntime()
	s, stopped := server.New(f.config), make(chan error, 2)
	listeners, err := f.open(command, s, stopped)
	for _, l := range listeners {
		defer l.Close()
	}
	if err != nil {
		return err
	}
	log.Info("limits", "memory_budget", f.config.MemoryBudget, "go_memory_limit", debug.SetMemoryLimit(-1), "gomaxprocs", runtime.GOMAXPROCS(0))
	f.noteUnused(command.Flags())
	if err := f.load(command, s); err != nil {
		return err
	}
	if room := serving.CoreOf(s).Room(); room < leastRoom {
		return fmt.Errorf("a memory budget of %s leaves no room for requests beside the program and its models; raise --memory-budget", humanize.IBytes(uint64(f.config.MemoryBudget)))
	}
	s.SetReady(true)
	log.Info("ready")
	select {
	case err := <-stopped:
		return err
	case <-command.Context().Done():
	}
	s.SetReady(false)
	log.Info("draining")
	var draining errgroup.Group
	for _, l := range listeners {
		draining.Go(func() error { return l.drain(f.drainDelay) })
	}
	return draining.Wait()
}
