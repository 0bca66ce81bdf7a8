package sparse

import "github.com/gomlx/gomlx/core/graph"

// A Host adds [size, 1] inputs to a computation. At each run they hold the list as it then is, and zeros after it.
type Host interface {
	Ints(list *[]int32, size int) *graph.Node
	Floats(list *[]float32, size int) *graph.Node
}

// listInputs are a List inside one computation, where all its products share them.
type listInputs struct {
	row, col, value *graph.Node
	position        *graph.Node
	// sources and values have a node for each tile.
	sources, values []*graph.Node
}

func (l *List) inputsOf(g *graph.Graph, host Host) listInputs {
	if l.inputs.row != nil && l.inputs.row.Graph() == g {
		return l.inputs
	}
	in := listInputs{row: host.Ints(&l.spill.row, l.capacity), col: host.Ints(&l.spill.col, l.capacity), value: host.Floats(&l.spill.value, l.capacity)}
	if l.tiles != nil {
		sources, values, first := host.Ints(&l.sources, len(l.sources)), host.Floats(&l.values, len(l.values)), 0
		for _, t := range l.tiles {
			slots := graph.AxisRange(first, first+t.length*t.rows)
			in.sources = append(in.sources, graph.Reshape(graph.Slice(sources, slots), t.length, t.rows, 1))
			in.values = append(in.values, graph.Reshape(graph.Slice(values, slots), t.length, t.rows, 1))
			first += t.length * t.rows
		}
		in.position = host.Ints(&l.position, l.rows)
	}
	l.inputs = in
	return in
}

// AddProduct returns y + (list ∘ weights)·x, for x of [cols, width] and y of [rows, width]. Only a list
// without tiles may have weights, which turn [entries, 1] rows and columns into as many factors.
func (l *List) AddProduct(host Host, y, x *graph.Node, weights ...func(row, col *graph.Node) *graph.Node) *graph.Node {
	in := l.inputsOf(x.Graph(), host)
	addSpill := func(y, x *graph.Node) *graph.Node {
		messages := graph.Mul(graph.Gather(x, in.col), in.value)
		for _, weight := range weights {
			messages = graph.Mul(messages, weight(in.row, in.col))
		}
		return graph.ScatterSum(y, in.row, messages, false, false)
	}
	if !l.tiled {
		return addSpill(y, x)
	}

	// The gradients are hooked on as in tiledProduct.
	var adjoint *graph.Node
	source, xLink := hook(x, func() *graph.Node { return l.transpose().AddProduct(host, graph.ZerosLike(x), adjoint) })
	sum, yLink := hook(y, func() *graph.Node { return adjoint })
	if l.tiles != nil {
		both, sums := graph.Concatenate([]*graph.Node{graph.ZerosLike(graph.Slice(source, graph.AxisElem(0))), source, sum}, 0), []*graph.Node{sum}
		for t := range l.tiles {
			messages := graph.Gather(both, in.sources[t])
			if !l.unit {
				messages = graph.Mul(messages, in.values[t])
			}
			sums = append(sums, graph.ReduceSum(messages, 0))
		}
		sum = graph.Gather(graph.Concatenate(sums, 0), in.position)
	}
	return RecordAdjoint(graph.Add(addSpill(sum, source), graph.Reshape(graph.Add(xLink, yLink))), &adjoint)
}
