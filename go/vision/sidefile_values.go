package vision

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

func items(node *yaml.Node) []*yaml.Node {
	if node.Kind == yaml.SequenceNode {
		return node.Content
	}
	return []*yaml.Node{node}
}

// texts keeps entries as they are written, even those that YAML would take for a null or a number.
type texts []string

func (t *texts) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.MappingNode || node.Value != "" {
		return fmt.Errorf("line %d: labels and characters must be a list", node.Line)
	}
	for _, item := range node.Content {
		*t = append(*t, or(item.Alias, *item).Value)
	}
	return nil
}

// extent is a length in pixels.
type extent int

func (e *extent) UnmarshalYAML(node *yaml.Node) error {
	const longest = 1 << 14
	if node.Value == "-1" { // a size that is left open
		return nil
	}
	number, err := strconv.ParseFloat(node.Value, 64)
	if err != nil || !(number >= 0 && number <= longest) {
		return fmt.Errorf("line %d: %q is not a size from 0 to %d", node.Line, node.Value, longest)
	}
	*e = extent(number)
	return nil
}

// extents is a list, or one alone.
type extents []extent

func (e *extents) UnmarshalYAML(node *yaml.Node) error {
	return (&yaml.Node{Kind: yaml.SequenceNode, Content: items(node)}).Decode((*[]extent)(e))
}

// quotient is a number, or text such as 1./255.
type quotient float64

func (q *quotient) UnmarshalYAML(node *yaml.Node) error {
	above, below, divided := strings.Cut(node.Value, "/")
	if !divided {
		below = "1"
	}
	a, aErr := strconv.ParseFloat(strings.TrimSpace(above), 64)
	b, bErr := strconv.ParseFloat(strings.TrimSpace(below), 64)
	if aErr != nil || bErr != nil || math.IsNaN(a/b) || math.IsInf(a/b, 0) {
		return fmt.Errorf("line %d: %q is not a number or a quotient of two", node.Line, node.Value)
	}
	*q = quotient(a / b)
	return nil
}

// triple has a number for each channel, or one for all.
type triple [3]float64

func (t *triple) UnmarshalYAML(node *yaml.Node) error {
	list := items(node)
	if len(list) != 1 && len(list) != 3 {
		return fmt.Errorf("line %d: there are %d numbers for three channels", node.Line, len(list))
	}
	for c := range t {
		if err := list[c%len(list)].Decode((*quotient)(&t[c])); err != nil {
			return err
		}
	}
	return nil
}

// byClass is one value for all classes, or a map from class numbers, and "default", to values.
type byClass[T any] struct {
	fallback *T
	own      map[int]T
}

func (b *byClass[T]) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind != yaml.MappingNode {
		return node.Decode(&b.fallback)
	}
	b.own = map[int]T{}
	for pair := range slices.Chunk(node.Content, 2) {
		var value T
		if err := pair[1].Decode(&value); err != nil {
			return err
		}
		if class, err := strconv.Atoi(pair[0].Value); err == nil {
			b.own[class] = value
		} else if pair[0].Value == "default" {
			b.fallback = &value
		} else {
			return fmt.Errorf("line %d: %q is not the number of a class", pair[0].Line, pair[0].Value)
		}
	}
	return nil
}

func (b *byClass[T]) of(class int, fallback T) T {
	if value, found := b.own[class]; found {
		return value
	}
	return or(b.fallback, fallback)
}

// thresholds may also be a list, with one for each class.
type thresholds struct{ byClass[float32] }

func (t *thresholds) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind != yaml.SequenceNode {
		return t.byClass.UnmarshalYAML(node)
	}
	var list []float32
	err := node.Decode(&list)
	t.own = maps.Collect(slices.All(list))
	return err
}

// ratios has one for the width and one for the height, or one for both.
type ratios [2]float32

func (r *ratios) UnmarshalYAML(node *yaml.Node) error {
	list := items(node)
	if len(list) != 1 && len(list) != 2 {
		return fmt.Errorf("line %d: there are %d numbers for a width and a height", node.Line, len(list))
	}
	return errors.Join(list[0].Decode(&r[0]), list[len(list)-1].Decode(&r[1]))
}
