package main

import (
	"fmt"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const openCLFolder = root + "/backends/opencl"

var (
	comment = regexp.MustCompile(`(?s)/\*.*?\*/`)
	include = regexp.MustCompile(`(?m)^#include "(.*)"$`)
)

// embedOpenCL writes the files of the kernels' folder as the records that sources.h describes.
func embedOpenCL() error {
	entries, err := os.ReadDir(path.Join(openCLFolder, "kernels"))
	if err != nil {
		return err
	}
	records := map[string]string{}
	for _, entry := range entries {
		if extension := path.Ext(entry.Name()); extension != ".cl" && extension != ".h" {
			continue
		}
		source, err := os.ReadFile(path.Join(openCLFolder, "kernels", entry.Name()))
		if err != nil {
			return err
		}
		records[recordName(entry.Name())] = record(entry.Name(), string(source))
	}

	var out strings.Builder
	out.WriteString(generatedNotice + "// clang-format off\n#include \"backends/opencl/sources.h\"\n\n#include <stddef.h>\n\n")
	names := slices.Sorted(maps.Keys(records))
	for _, name := range names {
		fmt.Fprintf(&out, "extern const cr_cl_source %s; // NOLINT(readability-redundant-declaration)\n", name)
	}
	for _, name := range names {
		fmt.Fprintf(&out, "\nconst cr_cl_source %s = %s;\n", name, records[name])
	}
	return os.WriteFile(path.Join(openCLFolder, "sources.c"), []byte(out.String()), 0o644)
}

func recordName(file string) string {
	return "cr_cl_" + strings.TrimSuffix(file, path.Ext(file)) + "_source"
}

// record leaves out comments and spacing, so that editing them does not outdate the programs that users have cached.
func record(file, source string) string {
	var includes, text strings.Builder
	for _, match := range include.FindAllStringSubmatch(source, -1) {
		includes.WriteString("&" + recordName(match[1]) + ", ")
	}
	code := include.ReplaceAllString(comment.ReplaceAllString(source, " "), "")
	for line := range strings.Lines(code) {
		if words := strings.Fields(line); len(words) > 0 {
			text.WriteString("\n    " + strconv.Quote(strings.Join(words, " ")+"\n"))
		}
	}
	return fmt.Sprintf("{\n    %q,\n    (const cr_cl_source *const[]){%sNULL},%s}", file, &includes, &text)
}
