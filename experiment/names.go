package experiment

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gauntlet/gauntlet/attacks"
	"github.com/gauntlet/gauntlet/gnn"
	"github.com/gauntlet/gauntlet/internal/options"
	"github.com/gauntlet/gauntlet/loaders"
	"github.com/gauntlet/gauntlet/robust"
)

// Kind is the role that a method plays.
type Kind string

// A model is a base, then any defences, joined by "+".
const (
	Data    Kind = "data"
	Base    Kind = "base"
	Defence Kind = "defence"
	Attack  Kind = "attack"
)

// registry lists the built-in methods. Names and options come from the types themselves, so a line here
// is all that puts a method on the command line, into sweeps and through its conformance suite.
var registry = []struct {
	kind    Kind
	zero    any
	summary string
}{
	{Data, loaders.Cora, "citations among machine-learning papers; binary features"},
	{Data, loaders.CiteSeer, "citations among computer-science papers; binary features"},
	{Data, loaders.CoraML, "another extract of Cora; real features"},
	{Data, loaders.PolBlogs, "links among political blogs; no features"},
	{Data, loaders.PubMed, "citations among papers on diabetes; real features"},
	{Data, loaders.Arxiv, "citations among arXiv's computer-science papers, split by year; real features"},
	{Data, loaders.Arxiv2013, "its papers up to 2013, with a random split"},
	{Data, loaders.File{}, "the path of a graph of your own, as in my_graph:label=topic"},
	{Data, loaders.Synthetic{}, "a generated graph, by default about as large and as hard as Cora"},
	{Base, gnn.GCN{}, "graph convolutional network"},
	{Base, gnn.GIN{}, "graph isomorphism network"},
	{Base, gnn.MLP{}, "ignores the edges: the floor for any defence"},
	{Base, robust.RGCN{}, "hidden states are Gaussians, and uncertain ones count less"},
	{Base, robust.GCNK{}, "averages a GCN layer with one weighted by a feature kernel"},
	{Base, robust.AirGNN{}, "smooths an MLP's logits, with an adaptive residual"},
	{Base, robust.APPNP{}, "smooths an MLP's logits by personalised PageRank"},
	{Base, robust.MidGCN{}, "a GCN with a mid-pass filter"},
	{Base, robust.SoftMedian{}, "a soft median over each node's diffusion neighbours"},
	{Base, robust.RUNG{}, "smooths an MLP's logits, and cuts edges whose ends disagree"},
	{Defence, robust.Jaccard{}, "prunes edges between dissimilar nodes"},
	{Defence, robust.SVD{}, "replaces the adjacency by a low-rank approximation"},
	{Defence, robust.Guard{}, "GNNGuard: prunes and weights edges by each layer's similarities"},
	{Defence, robust.Lipschitz{}, "penalises an estimate of the Lipschitz constant (RCNLip)"},
	{Defence, robust.AdvTrain{Attack: attacks.Adversary{Attack: attacks.PRBCD{Nodes: "train", Steps: 20}}}, "also trains on the graph as an attack leaves it"},
	{Defence, robust.Smoothed{}, "trains under the noise that certify uses"},
	{Defence, robust.Noisy{}, "NoisyGNN: Gaussian noise on the first hidden state"},
	{Defence, robust.AARS{}, "AARS: similarity pruning, top-K attention and a random second view"},
	{Defence, robust.SelfTrain{}, "learns from a teacher's pseudo-labels, with edges between similar nodes"},
	{Attack, attacks.Published{}, "Pro-GNN's Metattack graphs of the benchmarks, at 5 to 25%"},
	{Attack, attacks.Metattack{}, "poisons by exact meta-gradients"},
	{Attack, attacks.PGD{}, "projected gradient ascent on all pairs"},
	{Attack, attacks.MinMax{}, "PGD against a model that keeps learning"},
	{Attack, attacks.PRBCD{}, "PGD on a random block of pairs, for large graphs"},
	{Attack, attacks.GRBCD{}, "greedy flips from random blocks, for large graphs"},
	{Attack, attacks.Scout{}, "greedy flips through the defence itself, as an audit makes them"},
	{Attack, attacks.Mole{}, "scout for poisoning: retrains the model as it goes, and attacks its teacher too"},
	{Attack, attacks.Pole{}, "steers one degree of a low-rank adjacency to zero; only against svd"},
	{Attack, attacks.DICE{}, "deletes edges within classes and adds edges between them; reads all labels"},
	{Attack, attacks.Random{}, "flips uniform pairs"},
	{Attack, attacks.Nettack{}, "targeted: exact greedy changes against a linear surrogate; the budget is per target"},
	{Attack, attacks.FGA{}, "targeted: greedy flips by gradient; the budget is per target"},
	{Attack, attacks.FeatureFlip{}, "flips uniform bits of the features; a share is of all entries"},
	{Attack, attacks.FeatureNoise{}, "adds Gaussian noise to the features; takes no budget"},
	{Attack, attacks.FeaturePGD{}, "projected gradient ascent on the features; takes no budget"},
}

// An Option describes one setting of a method.
type Option = options.Option

// A Method describes a built-in data set, model, defence or attack.
type Method struct {
	Name    string   `json:"name"`
	Kind    Kind     `json:"kind"`
	Summary string   `json:"summary"`
	Options []Option `json:"options"`
}

// Methods lists what loaders.Parse, ParseModel and ParseAttack know.
func Methods() (methods []Method) {
	for _, entry := range registry {
		methods = append(methods, Method{options.Name(entry.zero), entry.kind, entry.summary, append([]Option{}, options.Of(entry.zero)...)})
	}
	return methods
}

func lookUp(name string, kinds ...Kind) (any, Kind, error) {
	if strings.ReplaceAll(name, "-", "") == "l2mgcn" {
		return nil, "", errors.New("L2M-GCN has no public description or code, so nothing here bears its name")
	}
	var known []string
	for _, entry := range registry {
		if !slices.Contains(kinds, entry.kind) {
			continue
		}
		if options.Name(entry.zero) == name {
			return entry.zero, entry.kind, nil
		}
		known = append(known, options.Name(entry.zero))
	}
	return nil, "", fmt.Errorf("unknown name %q: choose from %s", name, strings.Join(known, ", "))
}
