package param_test

import (
	"slices"
	"testing"

	"github.com/gpucheck/gpucheck/internal/base/param"
)

func TestASetHoldsWhatItIsMadeOf(t *testing.T) {
	const last = 62
	for _, indices := range [][]param.Index{nil, {param.Receiver}, {0}, {1, 3}, {param.Receiver, 0, last}} {
		set := param.SetOf(indices...)
		if got := slices.Collect(set.All()); !slices.Equal(got, indices) || set.Len() != len(indices) {
			t.Errorf("the set of %v yields %v, and has the length %d", indices, got, set.Len())
		}
		for i := param.Receiver; i <= last; i++ {
			if set.Has(i) != slices.Contains(indices, i) || !param.Every.Has(i) {
				t.Errorf("the set of %v has %d: %t; Every has it: %t", indices, i, set.Has(i), param.Every.Has(i))
			}
		}
	}
}

func TestAParameterWithoutRoomIsInNoSet(t *testing.T) {
	if set := param.SetOf(63); set != 0 || param.Every.Has(63) {
		t.Errorf("the set of 63 is %b; Every has 63: %t", set, param.Every.Has(63))
	}
}

func TestShifted(t *testing.T) {
	if got, want := param.SetOf(0, 2).Shifted(2), param.SetOf(2, 4); got != want {
		t.Errorf("got %b, want %b", got, want)
	}
}

func TestAllStopsWhenItIsTold(t *testing.T) {
	var got []param.Index
	param.SetOf(1, 2, 3).All()(func(i param.Index) bool {
		got = append(got, i)
		return i < 2
	})
	if want := []param.Index{1, 2}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
