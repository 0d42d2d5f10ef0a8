package vision

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/coracle-engine/coracle/go/internal/archive"
	"github.com/coracle-engine/coracle/go/internal/native"
	"github.com/coracle-engine/coracle/go/paddle"
	"go.yaml.in/yaml/v3"
)

// WithFS makes the paths of models and dictionaries lie in a file system, such as an [embed.FS].
func WithFS(fsys fs.FS) paddle.Option { return func(s *native.Settings) { s.FS = fsys } }

// folder is the files beside a model.
type folder struct {
	fsys    fs.FS  // nil for the operating system's
	model   string // as paddle.Open takes it
	path    string
	archive bool // then fsys has its files, and path is only for messages
	names   []string

	yamlName string // empty if it has no YAML
	yaml     sideFile
}

func readFile(fsys fs.FS, name string) (data []byte, err error) {
	if fsys == nil {
		data, err = os.ReadFile(name)
	} else {
		data, err = fs.ReadFile(fsys, name)
	}
	if err != nil {
		return nil, errorf(paddle.ErrIO, "%v", err)
	}
	return data, nil
}

func (f *folder) join(name string) string {
	if f.fsys != nil {
		return path.Join(f.model, name)
	}
	return filepath.Join(f.path, name)
}

// openFolder takes a model's folder, an archive of that, or its program file.
func openFolder(model string, options []paddle.Option) (_ *folder, err error) {
	f := &folder{fsys: native.Apply(options).FS, model: model, path: model}
	if f.fsys == nil && archive.Is(model) {
		if f.fsys, err = archive.Read(model); err != nil {
			return nil, errorf(paddle.ErrBadModel, "%v", err)
		}
		f.model, f.archive = ".", true
	}
	list := os.ReadDir
	if f.fsys != nil {
		list = func(string) ([]fs.DirEntry, error) { return fs.ReadDir(f.fsys, f.model) }
	} else if info, err := os.Stat(model); err == nil && !info.IsDir() {
		f.path = filepath.Dir(model)
	}
	entries, err := list(f.path)
	if err != nil {
		return nil, errorf(paddle.ErrIO, "%v", err)
	}
	for _, entry := range entries {
		f.names = append(f.names, entry.Name())
	}
	for _, name := range []string{"inference.yml", "infer_cfg.yml", "deploy.yaml", "inference.yaml", "inference_cls.yaml"} {
		if slices.Contains(f.names, name) {
			return f, f.readYAML(f.join(name))
		}
	}
	return f, nil
}

func (f *folder) readYAML(name string) error {
	data, err := readFile(f.fsys, name)
	if err != nil {
		return err
	}
	if f.archive {
		name = f.path + ": " + name
	}
	f.yamlName = name
	if err := yaml.Unmarshal(data, &f.yaml); err != nil {
		var mistyped *yaml.TypeError
		if errors.As(err, &mistyped) {
			err = errors.New(mistyped.Errors[0])
		}
		return errorf(paddle.ErrBadModel, "%s: %s", name, strings.TrimPrefix(err.Error(), "yaml: "))
	}
	return nil
}

// expect checks the task for which the YAML was written.
func (f *folder) expect(task string) error {
	if f.yamlName == "" {
		return errorf(paddle.ErrBadModel, "%s has no inference.yml, infer_cfg.yml or deploy.yaml, which %s needs", f.path, task)
	}
	if found := f.yaml.task(); found != task {
		return errorf(paddle.ErrBadModel, "%s is for %s, not %s", f.yamlName, found, task)
	}
	return nil
}

// soleList gives the path of the folder's one text file that could be a dictionary or a list of labels.
func (f *folder) soleList() (string, bool) {
	lists := slices.DeleteFunc(slices.Clone(f.names), func(name string) bool {
		stem, isText := strings.CutSuffix(strings.ToLower(name), ".txt")
		return !isText || name[0] == '.' || slices.Contains([]string{"readme", "license", "licence", "notice", "requirements"}, stem)
	})
	if len(lists) != 1 {
		return "", false
	}
	return f.join(lists[0]), true
}

// readLines keeps every line as it is, less its ending. Empty lines at the end are left out.
func readLines(fsys fs.FS, name string) ([]string, error) {
	data, err := readFile(fsys, name)
	if err != nil {
		return nil, err
	}
	if !utf8.Valid(data) || bytes.IndexByte(data, 0) >= 0 {
		return nil, errorf(paddle.ErrBadModel, "%s is not UTF-8 text; save it as that", name)
	}
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimPrefix(string(data), "\ufeff"))
	if text = strings.TrimRight(text, "\n"); text == "" {
		return nil, errorf(paddle.ErrBadModel, "%s is empty", name)
	}
	return strings.Split(text, "\n"), nil
}
