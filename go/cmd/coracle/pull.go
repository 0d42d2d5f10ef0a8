package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/coracle-engine/coracle/go/hub"
	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"
)

func pullCommand() *cobra.Command {
	var source string
	command := &cobra.Command{
		Use:   "pull NAME...",
		Short: "Download official models, and print their folders",
		Long: "Download official models from huggingface.co/PaddlePaddle, or else from PaddleX's archives on BOS, and print\n" +
			"their folders. A model that is in ~/.paddlex/official_models is used where it lies.\n\n" +
			"CORACLE_CACHE moves the cache, HF_ENDPOINT or CORACLE_BOS_ENDPOINT names a mirror that is then the only source,\n" +
			"and HF_HUB_OFFLINE=1 forbids downloads.",
		Example: "  coracle pull PP-OCRv6_small_det PP-OCRv6_small_rec",
		Args:    atLeastOne,
		RunE: func(command *cobra.Command, names []string) error {
			for _, name := range names {
				folder, err := pull(command, name, hub.Source(source))
				if err != nil {
					return err
				}
				fmt.Fprintln(command.OutOrStdout(), folder)
			}
			return nil
		},
	}
	command.Flags().StringVar(&source, "source", "", "ask only this `SOURCE`: huggingface or bos (default: CORACLE_MODEL_SOURCE, or both)")
	return command
}

func pull(command *cobra.Command, name string, source hub.Source) (string, error) {
	var bar *progressbar.ProgressBar
	client := hub.Client{Source: source, Progress: func(done, total int64) {
		if bar == nil {
			fmt.Fprintf(command.ErrOrStderr(), "Downloading %s (%.1f MB)\n", name, float64(total)/1e6)
			bar = newBar(command.ErrOrStderr(), total, progressbar.OptionShowBytes(true), progressbar.OptionThrottle(time.Second/10))
		}
		_ = bar.Set64(done)
	}}
	client.Notify = func(message string) { fmt.Fprintln(command.ErrOrStderr(), message) }
	folder, err := client.Pull(command.Context(), name)
	if bar != nil {
		_ = bar.Clear()
	}
	return folder, err
}

var modelExtensions = []string{".json", ".pdmodel", ".pdiparams", ".tar", ".tgz", ".gz"}

// locate gives the path of a MODEL argument. Only what cannot be meant as a path goes to the hub.
func locate(command *cobra.Command, model string) (string, error) {
	name := strings.TrimPrefix(model, "PaddlePaddle/")
	extension := strings.ToLower(filepath.Ext(name))
	isFileName := slices.Contains(modelExtensions, extension) || slices.Contains(pictureExtensions, extension)
	if _, err := os.Stat(model); !errors.Is(err, fs.ErrNotExist) || name == "" || strings.ContainsAny(name, `/\ `) || isFileName {
		return model, nil
	}
	folder, err := pull(command, name, "")
	if err != nil {
		return "", fmt.Errorf("there is no folder %s, and %w", printable(model), err)
	}
	return folder, nil
}
