package geometry

import (
	"cmp"
	"slices"
)

// Sets are disjoint sets of the numbers below their count (union-find).
type Sets []int32

// Add gives a new number a set of its own.
func (s *Sets) Add() int {
	*s = append(*s, int32(len(*s)))
	return len(*s) - 1
}

// Find gives the least number of a set.
func (s Sets) Find(number int) int {
	for int(s[number]) != number {
		s[number] = s[s[number]]
		number = int(s[number])
	}
	return number
}

// Join makes one set of two.
func (s Sets) Join(a, b int) {
	a, b = s.Find(a), s.Find(b)
	s[max(a, b)] = int32(min(a, b))
}

// ByTop orders boxes from the top.
func ByTop[T Boxed](a, b T) int { return cmp.Compare(a.Bounds().Top, b.Bounds().Top) }

// ByLeft orders boxes from the left.
func ByLeft[T Boxed](a, b T) int { return cmp.Compare(a.Bounds().Left, b.Bounds().Left) }

// Cluster groups the things that are linked, directly or through others. It asks only about pairs that are at most `reach`
// apart, the higher one first. The groups, and the things in each, come from the top.
func Cluster[T Boxed](things []T, reach float64, linked func(a, b T) bool) (groups [][]T) {
	sorted := slices.SortedStableFunc(slices.Values(things), ByTop)
	boxes := make([]Box, len(sorted))
	var sets Sets
	for i, thing := range sorted {
		boxes[i] = thing.Bounds()
		sets.Add()
	}
	for i, a := range boxes {
		for j := i + 1; j < len(boxes) && boxes[j].Top <= a.Bottom+reach; j++ {
			if a.OverlapX(boxes[j]) >= -reach && linked(sorted[i], sorted[j]) {
				sets.Join(i, j)
			}
		}
	}
	groupOf := make([]int, len(sorted))
	for i, thing := range sorted {
		if root := sets.Find(i); root == i {
			groupOf[i], groups = len(groups), append(groups, []T{thing})
		} else {
			groups[groupOf[root]] = append(groups[groupOf[root]], thing)
		}
	}
	return groups
}

// Near links every pair that [Cluster] asks about.
func Near[T any](_, _ T) bool { return true }

// Partition keeps the order of both parts.
func Partition[T any](things []T, chosen func(T) bool) (yes, no []T) {
	for _, thing := range things {
		if chosen(thing) {
			yes = append(yes, thing)
		} else {
			no = append(no, thing)
		}
	}
	return yes, no
}

// Count is how many things are chosen.
func Count[T any](things []T, chosen func(T) bool) (count int) {
	for _, thing := range things {
		if chosen(thing) {
			count++
		}
	}
	return count
}
