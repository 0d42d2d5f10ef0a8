package geometry

import (
	"math"
	"testing"

	"github.com/coracle-engine/coracle/go/internal/fixture"
)

func TestARotationIsCounterClockwiseAndCanBeUndone(t *testing.T) {
	fixture.Equal(t, Rotation(90, Point{10, 10}).Point(Point{20, 10}), Point{10, 0})
	there := Rotation(7, Point{3, 4}).Then(Scaling(-2, 3)).Then(Translation(5, 6))
	if back := there.Then(there.Inverse()).Point(Point{11, 13}); math.Hypot(back.X-11, back.Y-13) > 1e-9 {
		t.Errorf("it came back to %v", back)
	}
}

func TestClustersFormThroughOthers(t *testing.T) {
	a, b, c, far := Box{0, 0, 10, 10}, Box{12, 0, 20, 10}, Box{18, 12, 30, 20}, Box{40, 0, 50, 10}
	fixture.Equal(t, Cluster([]Box{c, a, far, b}, 2, Near), [][]Box{{a, b, c}, {far}})
}
