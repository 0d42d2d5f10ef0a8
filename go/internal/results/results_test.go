package results

import (
	"testing"

	"github.com/coracle-engine/coracle/go/internal/fixture"
)

func TestRunsBeginOutsideTheMask(t *testing.T) {
	fixture.Equal(t, runLengths([]uint8{9, 9, 0, 9}), []int{0, 2, 1, 1})
}
