package vision

import (
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/coracle-engine/coracle/go/paddle"
)

// findLabels looks only in the model's folder, wherever the YAML says that the list once was.
func (c *Classifier) findLabels(f *folder, listed []string, oncePath string) (err error) {
	file, found := f.soleList()
	for _, name := range []string{"label_list.txt", "labels.txt", path.Base(oncePath)} {
		if slices.Contains(f.names, name) {
			file, found = f.join(name), true
		}
	}
	if c.labels, c.labelSource = listed, f.yamlName; listed == nil && found {
		c.labelSource = file
		c.labels, err = readLines(f.fsys, file)
	}
	return err
}

func isBlank(line string) bool { return strings.TrimSpace(line) == "" }

var numberedLabel = regexp.MustCompile(`^(\d+)[ \t,:]+(.*)`)

// byNumber reads lines that each begin with their class, in any order. It gives nil unless they name each class once.
func byNumber(lines []string) []string {
	labels, named := make([]string, len(lines)), make([]bool, len(lines))
	for _, line := range lines {
		parts := numberedLabel.FindStringSubmatch(line)
		if parts == nil {
			return nil
		}
		class, err := strconv.Atoi(parts[1])
		if err != nil || class >= len(lines) || named[class] {
			return nil
		}
		labels[class], named[class] = parts[2], true
	}
	return labels
}

// fitLabels takes a blank line for a label only if the number of classes calls for it. With too few lines, the last
// classes go by their numbers. With too many, nothing tells which are the labels.
func fitLabels(lines []string, classes int) ([]string, error) {
	labels := slices.Clone(lines)
	for len(labels) > classes && isBlank(labels[0]) {
		labels = labels[1:]
	}
	for len(labels) > classes && isBlank(labels[len(labels)-1]) {
		labels = labels[:len(labels)-1]
	}
	if len(labels) != classes {
		labels = slices.DeleteFunc(labels, isBlank)
	}
	if numbered := byNumber(labels); numbered != nil {
		return numbered, nil
	} else if len(labels) > classes {
		return nil, errorf(paddle.ErrBadModel, "there are %d labels, and the model has %d classes", len(labels), classes)
	}
	return labels, nil
}

func label(labels []string, class int) string {
	if class < len(labels) {
		return labels[class]
	}
	return strconv.Itoa(class)
}
