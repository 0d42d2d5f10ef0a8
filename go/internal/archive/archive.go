// Package archive reads a model that is packed in a tar file, which may be compressed with gzip.
package archive

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// The limits on what an archive may unpack to.
const (
	MaxBytes   = 8 << 30
	MaxEntries = 20_000
)

var gzipMagic = []byte{0x1f, 0x8b}

func headOf(file io.ReaderAt) []byte {
	head := make([]byte, 512)
	n, _ := file.ReadAt(head, 0)
	return head[:n]
}

// Is reports whether a file begins as a tar or gzip file does.
func Is(name string) bool {
	if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() {
		return false
	}
	file, err := os.Open(name)
	if err != nil {
		return false
	}
	defer file.Close()
	const tarMagicAt = 257
	head := headOf(file)
	return bytes.HasPrefix(head, gzipMagic) || len(head) > tarMagicAt && bytes.HasPrefix(head[tarMagicAt:], []byte("ustar"))
}

// walk visits each file, under a name that stays inside the archive, and returns the folder that holds the model.
func walk(name string, visit func(header *tar.Header, contents io.Reader) error) (folder string, err error) {
	file, err := os.Open(name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	var stream io.Reader = file
	if bytes.HasPrefix(headOf(file), gzipMagic) {
		if stream, err = gzip.NewReader(file); err != nil {
			return "", damaged(err)
		}
	}
	var names []string
	room := int64(MaxBytes)
	entries := tar.NewReader(stream)
	for count := 1; ; count++ {
		header, err := entries.Next()
		if err == io.EOF {
			break
		} else if err != nil {
			return "", damaged(err)
		}
		header.Name = path.Clean(header.Name)
		if count > MaxEntries || header.Size > room {
			return "", fmt.Errorf("the archive is over the limit of %d GiB or of %d entries", MaxBytes>>30, MaxEntries)
		}
		room -= max(header.Size, 0)
		if wanted, err := isWanted(header); err != nil {
			return "", err
		} else if wanted {
			if err := visit(header, entries); err != nil {
				return "", fmt.Errorf("%q in the archive: %w", header.Name, err)
			}
			names = append(names, header.Name)
		}
	}
	const mostPadding = 1 << 20 // gzip's checksum comes after it
	if _, err := io.Copy(io.Discard, io.LimitReader(stream, mostPadding)); err != nil {
		return "", damaged(err)
	}
	return modelFolder(names)
}

func damaged(err error) error { return fmt.Errorf("it is not a whole tar archive: %w", err) }

// isWanted passes over folders, and the "._" files in which macOS keeps attributes.
func isWanted(header *tar.Header) (bool, error) {
	if header.Typeflag == tar.TypeDir || header.Typeflag == tar.TypeXGlobalHeader || strings.HasPrefix(path.Base(header.Name), "._") {
		return false, nil
	}
	if _, err := filepath.Localize(header.Name); err != nil {
		return false, fmt.Errorf("the archive's entry %q would lie outside its folder", header.Name)
	}
	if header.Typeflag != tar.TypeReg {
		return false, fmt.Errorf("the archive's entry %q is a link or a device, and not a plain file", header.Name)
	}
	return true, nil
}

// modelFolder finds the outermost folder with a program or weights.
func modelFolder(names []string) (string, error) {
	var folders []string
	outermost := MaxEntries
	for _, name := range names {
		isModel := slices.Contains([]string{".pdiparams", ".pdmodel"}, path.Ext(name)) ||
			slices.Contains([]string{"inference.json", "__model__.json", "__model__", "model"}, path.Base(name))
		depth := strings.Count(name, "/")
		if !isModel || depth > outermost {
			continue
		}
		if depth < outermost {
			folders, outermost = nil, depth
		}
		folders = append(folders, path.Dir(name))
	}
	slices.Sort(folders)
	switch folders = slices.Compact(folders); len(folders) {
	case 0:
		return "", errors.New("the archive holds no inference model")
	case 1:
		return folders[0], nil
	}
	return "", fmt.Errorf("the archive holds several models, such as %q and %q; unpack it and name one", folders[0], folders[1])
}

// Unpack writes the files below an empty folder, and returns the path of the model's.
func Unpack(name, into string) (string, error) {
	folder, err := walk(name, func(header *tar.Header, contents io.Reader) error {
		target := filepath.Join(into, filepath.FromSlash(header.Name))
		if err := os.MkdirAll(filepath.Dir(target), 0o777); err != nil {
			return err
		}
		file, err := os.Create(target)
		if err != nil {
			return err
		}
		_, err = io.Copy(file, contents)
		return errors.Join(err, file.Sync(), file.Close())
	})
	return filepath.Join(into, filepath.FromSlash(folder)), err
}

// Read gives the model's folder, in memory, as the root of a file system.
func Read(name string) (fs.FS, error) {
	all := map[string]*file{}
	folder, err := walk(name, func(header *tar.Header, contents io.Reader) error {
		all[header.Name] = &file{header.FileInfo(), make([]byte, header.Size)}
		_, err := io.ReadFull(contents, all[header.Name].data)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	files := flatFS{}
	for name, file := range all {
		if path.Dir(name) == folder {
			files[path.Base(name)] = file
		}
	}
	return files, nil
}
