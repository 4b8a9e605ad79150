package summary

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestEachOnceWithoutRecursion(t *testing.T) {
	graph := map[string][]string{"main": {"a", "b"}, "a": {"leaf"}, "b": {"a", "leaf"}}
	var order []string
	CalleesFirst([]string{"main", "leaf"}, func(n string) []string { return graph[n] }, func(n string) bool {
		order = append(order, n)
		return true
	})
	if want := []string{"leaf", "a", "b", "main"}; !slices.Equal(order, want) {
		t.Errorf("got %v, want %v", order, want)
	}
}

// TestFixpoint has each node of a random graph collect the nodes that it leads to.
func TestFixpoint(t *testing.T) {
	const size = 30
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 1))
		var graph [size][]int
		for range 45 {
			from := random.IntN(size)
			graph[from] = append(graph[from], random.IntN(size))
		}
		var reached [size]uint64
		update := func(n int) bool {
			old := reached[n]
			for _, callee := range graph[n] {
				reached[n] |= 1<<callee | reached[callee]
			}
			return reached[n] != old
		}
		CalleesFirst(random.Perm(size), func(n int) []int { return graph[n] }, update)
		for n := range size {
			if update(n) {
				t.Fatalf("seed %d: node %d has not settled", seed, n)
			}
		}
	}
}
