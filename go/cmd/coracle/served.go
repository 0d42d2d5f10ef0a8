package main

import (
	"cmp"
	"errors"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/coracle-engine/coracle/go/document"
	"github.com/coracle-engine/coracle/go/paddle"
	"github.com/coracle-engine/coracle/go/server"
	"github.com/coracle-engine/coracle/go/vision"
	"github.com/spf13/cobra"
)

var modelFile = regexp.MustCompile(`\.(pdmodel|pdiparams|pdparams)$|^(inference|model)\.json$|^__(model|params)__$`)

// holdsModel is true of a folder with any part of one.
func holdsModel(folder string) bool {
	entries, _ := os.ReadDir(folder)
	_, err := paddle.Inspect(folder)
	return !errors.Is(err, paddle.ErrIO) || slices.ContainsFunc(entries, func(e os.DirEntry) bool { return modelFile.MatchString(e.Name()) })
}

// modelsIn gives the path of each model by its name.
func modelsIn(path, name string, log *slog.Logger) (map[string]string, error) {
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
			if holdsModel(inner) {
				models[entry.Name()], last = inner, inner
			} else {
				log.Warn("skipped a folder that has no model", "path", inner)
			}
		}
	}
	if len(models) == 0 {
		return nil, whyNot
	} else if len(models) == 1 && name != "" {
		return map[string]string{name: last}, nil
	} else if name != "" {
		log.Warn("--model_name has no effect on a folder of several models")
	}
	return models, nil
}

// loadFolder serves the models that open, and shows the others as not ready. It fails only if none opens.
func (f *serveFlags) loadFolder(command *cobra.Command, s *server.Server, options []paddle.Option) error {
	folder, err := locate(command, f.folder)
	if err != nil {
		return err
	}
	paths, err := modelsIn(folder, f.name, f.config.Logger)
	var failures []error
	for _, name := range slices.Sorted(maps.Keys(paths)) {
		model, err := paddle.Open(paths[name], options...)
		if err == nil {
			err = s.AddModel(name, model)
		}
		if err == nil {
			f.config.Logger.Info("loaded", "model", name, "path", paths[name])
			continue
		}
		failures, _ = append(failures, err), s.AddFailure(name, err)
		f.config.Logger.Error("not loaded", "model", name, "path", paths[name], "error", message(err))
	}
	if len(failures) == len(paths) {
		return cmp.Or(err, errors.Join(failures...))
	}
	return nil
}

// loadInto does nothing if no model is named.
func loadInto[Model any](command *cobra.Command, name string, open func(string, ...paddle.Option) (Model, error), options []paddle.Option, set func(Model)) error {
	if name == "" {
		return nil
	}
	model, err := openLocated(command, name, open, options)
	if err == nil {
		set(model)
	}
	return err
}

// load leaves the models open for as long as the process lasts.
func (f *serveFlags) load(command *cobra.Command, s *server.Server) error {
	options := append(f.options(), paddle.WithMemoryLimit(f.memoryLimit))
	var converter document.Converter
	if err := cmp.Or(
		loadInto(command, f.classifier, vision.OpenClassifier, options, s.SetClassifier),
		loadInto(command, f.detector, vision.OpenDetector, options, s.SetDetector),
		loadInto(command, f.segmenter, vision.OpenSegmenter, options, s.SetSegmenter),
		loadInto(command, f.structure.table, vision.OpenTableRecognizer, options, func(m *vision.TableRecognizer) { converter.Tables = m }),
		loadInto(command, f.structure.layout, vision.OpenDetector, options, func(m *vision.Detector) { converter.Layout = m }),
	); err != nil {
		return err
	}
	if s.SetConverter(converter); f.pipeline.Detector != "" {
		ocr, err := f.pipeline.open(command, options)
		if err != nil {
			return err
		}
		s.SetOCR(ocr)
	}
	if f.folder == "" {
		return nil
	}
	return f.loadFolder(command, s, options)
}
