package gnn

import (
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"
)

// A kernel is a computation with large outputs that runs many times. The Go backend reuses only the
// buffers that are donated to it, and a fresh one is cold in the cache, so each run donates the last one's outputs.
type kernel struct {
	graph   *graph.Graph
	outputs []*tensors.Tensor
}

func newKernel(outputs ...*graph.Node) *kernel {
	k := &kernel{graph: outputs[0].Graph()}
	for _, output := range outputs {
		graph.Parameter(k.graph, k.graph.UniqueName("spent"), output.Shape())
		k.outputs = append(k.outputs, tensors.FromShape(output.Shape()))
	}
	must(k.graph.Compile(outputs...))
	return k
}

// run returns the outputs, which are valid until the next run.
func (k *kernel) run(inputs ...any) []*tensors.Tensor {
	for _, spent := range k.outputs {
		inputs = append(inputs, donate(spent, k.graph))
	}
	k.outputs = k.graph.Run(inputs...)
	return k.outputs
}

func (k *kernel) close() {
	k.graph.Finalize()
	for _, output := range k.outputs {
		output.MustFinalizeAll()
	}
}

// donate returns the tensor as an input whose memory the computation may take.
func donate(t *tensors.Tensor, to *graph.Graph) any {
	donated, err := graph.DonateTensorBuffer(t, to.Backend(), 0)
	must(err)
	return donated
}
