package source

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"
)

// Ranges are pages, given like 1,3-5,9-. Without any it has every page. It is a flag's value too.
type Ranges struct {
	text   string
	ranges [][2]int
}

func (p *Ranges) String() string { return p.text }
func (p *Ranges) Type() string   { return "string" }

// Set adds pages to those that it has.
func (p *Ranges) Set(text string) error {
	p.text = strings.TrimPrefix(p.text+","+text, ",")
	for part := range strings.SplitSeq(strings.ReplaceAll(strings.ReplaceAll(text, "–", "-"), " ", ""), ",") {
		from, to, isRange := strings.Cut(part, "-")
		if !isRange {
			to = from
		}
		first, firstErr := strconv.Atoi(cmp.Or(from, "1"))
		last, lastErr := strconv.Atoi(cmp.Or(to, strconv.Itoa(math.MaxInt)))
		if firstErr != nil || lastErr != nil || first < 1 || last < first || from+to == "" {
			return errors.New("pages count from 1, and are given like 2-5 or 1,3,7-")
		}
		p.ranges = append(p.ranges, [2]int{first, last})
	}
	return nil
}

// Indexes count from 0. `beyond` is whether a page was named that the file does not have.
func (p *Ranges) Indexes(count int) (chosen []int, beyond bool) {
	for number := 1; number <= count; number++ {
		if p.ranges == nil || slices.ContainsFunc(p.ranges, func(r [2]int) bool { return r[0] <= number && number <= r[1] }) {
			chosen = append(chosen, number-1)
		}
	}
	return chosen, slices.ContainsFunc(p.ranges, func(r [2]int) bool { return r[0] > count || r[1] > count && r[1] != math.MaxInt })
}
