package main

import (
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

// These include formats that we cannot read, so that they are reported and not passed over.
var pictureExtensions = strings.Fields(".jpg .jpeg .jfif .png .webp .bmp .tif .tiff .gif .heic .heif .avif .pdf .jp2 .jxl .ppm .pgm .pbm .djvu")

var pictureStart = regexp.MustCompile(`(?s)^(%PDF-|GIF8|.PNG|II[*+]\x00|MM\x00[*+]|RIFF.{1,4}WEBP|BM.{1,4}\x00{4}|.{1,4}ftyp(hei|avi|mif))`)

// whyNotPicture gives nothing for a file that is to be read.
func whyNotPicture(path string) string {
	if info, err := os.Stat(path); err != nil {
		return "a broken link"
	} else if info.IsDir() {
		return "a link to a folder"
	} else if !info.Mode().IsRegular() {
		return "not a regular file"
	} else if slices.Contains(pictureExtensions, strings.ToLower(filepath.Ext(path))) {
		return ""
	}
	file, err := os.Open(path)
	if err != nil {
		return "unreadable"
	}
	defer file.Close()
	if start, _ := io.ReadAll(io.LimitReader(file, 16)); pictureStart.Match(start) || strings.HasPrefix(string(start), "\xff\xd8\xff") {
		return ""
	}
	return "not a picture or PDF"
}

func sameFile(a, b string) bool {
	first, aErr := os.Stat(a)
	second, bErr := os.Stat(b)
	return aErr == nil && bErr == nil && os.SameFile(first, second)
}

// walk gives the pictures in and below a folder, and the other entries by the reason for which they are skipped.
func walk(folder string, outputFolders []string) (files []string, skipped map[string][]string) {
	skipped = map[string][]string{}
	isOutput := func(path string) bool {
		return slices.ContainsFunc(outputFolders, func(output string) bool { return sameFile(path, output) })
	}
	_ = fs.WalkDir(os.DirFS(folder), ".", func(name string, entry fs.DirEntry, err error) error {
		path, reason := filepath.Join(folder, name), ""
		switch {
		case err != nil: // which is said in its turn
		case name == ".":
			return nil
		case entry.Name()[0] == '.':
			reason = "hidden"
		case !entry.IsDir() && isOutput(filepath.Dir(path)) && isOurs(path):
			reason = "an earlier result"
		case !entry.IsDir():
			reason = whyNotPicture(path)
		case isOutput(path):
			reason = "the folder of the results"
		default:
			return nil
		}
		if reason == "" {
			files = append(files, path)
		} else if skipped[reason] = append(skipped[reason], printable(name)); entry.IsDir() {
			return fs.SkipDir
		}
		return nil
	})
	return files, skipped
}

// listPictures replaces each folder by the pictures in and below it, and says what it skips.
func listPictures(command *cobra.Command, arguments []string, outputFolders ...string) (files []string, err error) {
	const mostNamed = 10
	if len(arguments) == 0 && isTerminal(command.InOrStdin()) {
		return nil, errArguments
	} else if len(arguments) == 0 {
		return []string{"-"}, nil
	}
	for _, argument := range arguments {
		var found []string
		var skipped map[string][]string
		if info, err := os.Stat(argument); err == nil && info.IsDir() {
			found, skipped = walk(argument, outputFolders)
		}
		for _, reason := range slices.Sorted(maps.Keys(skipped)) {
			names := strings.Join(skipped[reason][:min(len(skipped[reason]), mostNamed)], ", ")
			if more := len(skipped[reason]) - mostNamed; more > 0 {
				names += fmt.Sprintf(" and %d more", more)
			}
			warn(command, "%s: skipped as %s: %s", printable(argument), reason, names)
		}
		if files = append(files, found...); found == nil { // what is wrong with it is said in its turn
			files = append(files, argument)
		}
	}
	return files, nil
}
