package gnn

import (
	"math"
	"slices"

	"github.com/gomlx/gomlx/core/tensors"
)

// A selection decides which epoch each seed keeps, and holds those epochs' weights on the device.
type selection struct {
	rule      string
	records   []Epoch
	snapshots map[int]map[*param]*tensors.Tensor
}

func newSelection(rule string, validates bool, seeds int) *selection {
	if !validates {
		rule = "last"
	}
	worst := Epoch{ValidationLoss: math.Inf(1), ValidationAccuracy: -1}
	return &selection{rule, slices.Repeat([]Epoch{worst}, seeds), map[int]map[*param]*tensors.Tensor{}}
}

// offer reports whether replica r keeps the epoch with these scores. The records for loss and
// accuracy are independent, and only a strict improvement counts.
func (s *selection) offer(r int, scores Epoch) bool {
	record := &s.records[r]
	lower, higher := scores.ValidationLoss < record.ValidationLoss, scores.ValidationAccuracy > record.ValidationAccuracy
	record.ValidationLoss = min(record.ValidationLoss, scores.ValidationLoss)
	record.ValidationAccuracy = max(record.ValidationAccuracy, scores.ValidationAccuracy)
	return s.rule == "last" || lower && s.rule != "accuracy" || higher && s.rule != "loss"
}

// retire takes over an epoch's weights, and frees those that no run has selected.
func (s *selection) retire(weights map[*param]*tensors.Tensor, epoch int, runs []*Trained) {
	s.snapshots[epoch] = weights
	for epoch, snapshot := range s.snapshots {
		if !slices.ContainsFunc(runs, func(run *Trained) bool { return run.Selected == epoch }) {
			for _, tensor := range snapshot {
				tensor.MustFinalizeAll()
			}
			delete(s.snapshots, epoch)
		}
	}
}
