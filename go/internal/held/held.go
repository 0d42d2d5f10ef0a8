// Package held keeps the lists of what users may rely on in the command line and the server. A list only grows.
package held

import (
	"flag"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/coracle-engine/coracle/go/internal/fixture"
)

// Update is the tests' flag -update, which scripts/compatibility.sh --update sets.
var Update = flag.Bool("update", false, "add what is new to the lists in go/internal/api")

// A List is the name of a file in go/internal/api that has one fact on each line.
type List string

func (l List) path() string { return fixture.Path("go", "internal", "api", string(l)) }

func (l List) lines(t testing.TB) []string {
	text := string(fixture.Must(os.ReadFile(l.path()))(t))
	return strings.FieldsFunc(text, func(r rune) bool { return r == '\n' || r == '\r' })
}

func without(lines, unwanted []string) []string {
	return slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return slices.Contains(unwanted, line) })
}

// broken gives the listed lines that are not among the facts.
func (l List) broken(t testing.TB, facts []string) []string { return without(l.lines(t), facts) }

// Check fails for a listed line that is no longer a fact, even with -update, and for a fact that is not yet listed.
func (l List) Check(t testing.TB, facts []string) {
	t.Helper()
	for _, line := range l.broken(t, facts) {
		t.Errorf("%s promises what is no longer so: %s", l, line)
	}
	listed := l.lines(t)
	added := without(facts, listed)
	if !*Update {
		for _, line := range added {
			t.Errorf("%s lacks this, which scripts/compatibility.sh --update adds: %s", l, line)
		}
	} else if !t.Failed() {
		all := slices.Compact(slices.Sorted(slices.Values(append(listed, added...))))
		fixture.Write(t, strings.Join(all, "\n")+"\n", l.path())
	}
}

// Notices fails unless the facts, which come from something broken on purpose, break a line that has the given part.
func (l List) Notices(t testing.TB, facts []string, part string) {
	t.Helper()
	missed := l.broken(t, facts)
	if !slices.ContainsFunc(missed, func(line string) bool { return strings.Contains(line, part) }) {
		t.Errorf("%s should have missed %q, and missed %q", l, part, missed)
	}
}
