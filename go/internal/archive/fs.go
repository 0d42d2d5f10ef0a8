package archive

import (
	"bytes"
	"io/fs"
	"maps"
	"slices"
)

type file struct {
	info fs.FileInfo
	data []byte
}

// flatFS is one folder of files, which is listed by ReadDir(".") and cannot itself be opened.
type flatFS map[string]*file

type openFile struct {
	*bytes.Reader
	info fs.FileInfo
}

func (f openFile) Stat() (fs.FileInfo, error) { return f.info, nil }
func (f openFile) Close() error               { return nil }

func absent(name string) error { return &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist} }

func (f flatFS) Open(name string) (fs.File, error) {
	if f[name] == nil {
		return nil, absent(name)
	}
	return openFile{bytes.NewReader(f[name].data), f[name].info}, nil
}

// ReadFile spares the weights a copy, so the caller must not change what it gets.
func (f flatFS) ReadFile(name string) ([]byte, error) {
	if f[name] == nil {
		return nil, absent(name)
	}
	return f[name].data, nil
}

func (f flatFS) ReadDir(name string) (entries []fs.DirEntry, err error) {
	if name != "." {
		return nil, absent(name)
	}
	for _, name := range slices.Sorted(maps.Keys(f)) {
		entries = append(entries, fs.FileInfoToDirEntry(f[name].info))
	}
	return entries, nil
}
