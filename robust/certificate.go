package robust

import (
	"context"
	"slices"

	"github.com/gauntlet/gauntlet/internal/options"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/gauntlet/gauntlet/gnn"
	"github.com/gauntlet/gauntlet/graphs"
)

// A Certifier certifies the majority vote of a model under noise. The vote, not the model on the clean
// graph, is the classifier that a certificate speaks of.
type Certifier struct {
	Noise
	// Samples bound each node's vote. A further PreSamples choose its class first.
	Samples    int `option:"samples" default:"10000" in:"[1,100000000]" help:"samples that bound the vote"`
	PreSamples int `option:"pre-samples" default:"100" in:"[1,1000000]" help:"samples that choose the class"`
	// Alpha is the chance, for each node, that its certificate is wrong.
	Alpha float64 `option:"alpha" default:"0.05" in:"(0,0.5)" help:"one minus the confidence"`
	Seed  int
}

// A Certificate holds each node's smoothed class, and a lower bound on the chance of a vote for it.
type Certificate struct {
	Add, Delete float64
	Classes     []int
	Lower       []float64
}

// Certify samples the model on the graph.
func (c Certifier) Certify(ctx context.Context, b *gnn.Backend, run *gnn.Trained, g *graphs.Graph) (cert Certificate, err error) {
	if c, err = options.Resolve(c); err != nil {
		return cert, err
	}
	s, err := c.sampling(g, true)
	if err != nil {
		return cert, err
	}
	cert.Add, cert.Delete, _ = c.Chances() // Checked by sampling.
	s.Seed, s.Count = c.Seed, c.PreSamples
	early, err := b.Votes(ctx, run, g, s)
	if err != nil {
		return cert, err
	}
	s.First, s.Count = c.PreSamples, c.Samples
	votes, err := b.Votes(ctx, run, g, s)
	if err != nil {
		return cert, err
	}
	bounds := map[int]float64{}
	for node, row := range early {
		class := slices.Index(row, slices.Max(row))
		count := votes[node][class]
		if _, known := bounds[count]; !known {
			bounds[count] = clopperPearson(count, c.Samples, c.Alpha)
		}
		cert.Classes, cert.Lower = append(cert.Classes, class), append(cert.Lower, bounds[count])
	}
	return cert, nil
}

// clopperPearson returns the one-sided lower bound on a chance, after k successes in n trials.
func clopperPearson(k, n int, alpha float64) float64 {
	if k == 0 {
		return 0
	}
	return distuv.Beta{Alpha: float64(k), Beta: float64(n - k + 1)}.Quantile(alpha)
}

// Abstains reports whether the votes are too close to give the node any class.
func (c Certificate) Abstains(node int) bool { return c.Lower[node] <= 0.5 }

// Holds reports whether no change of up to so many additions and deletions can alter the node's class.
func (c Certificate) Holds(node, additions, deletions int) bool {
	return c.regions(additions, deletions).certify(c.Lower[node])
}

// Accuracy returns the share of the nodes that are both right and certified at the radius.
func (c Certificate) Accuracy(truth graphs.Labelled, additions, deletions int) float64 {
	r, count := c.regions(additions, deletions), 0.0
	for i, node := range truth.Nodes {
		if c.Classes[node] == truth.Labels[i] && r.certify(c.Lower[node]) {
			count++
		}
	}
	return count / float64(len(truth.Nodes))
}

// regions holds, for q = 0, 1, …, the chance that the noise leaves q of the attacked positions unlike
// the clean graph: when it starts from the clean graph, and from the attacked one. Their ratio falls with q.
type regions struct{ clean, attacked []float64 }

func (c Certificate) regions(additions, deletions int) regions {
	return regions{binomialSum(additions, c.Add, deletions, c.Delete), binomialSum(additions, 1-c.Delete, deletions, 1-c.Add)}
}

// binomialSum returns the distribution of Bin(m, p) + Bin(n, q).
func binomialSum(m int, p float64, n int, q float64) []float64 {
	masses := make([]float64, m+n+1)
	masses[0] = 1
	for trial, chance := range slices.Concat(slices.Repeat([]float64{p}, m), slices.Repeat([]float64{q}, n)) {
		for k := trial + 1; k > 0; k-- {
			masses[k] = masses[k]*(1-chance) + masses[k-1]*chance
		}
		masses[0] *= 1 - chance
	}
	return masses
}

// certify reports whether a class with chance p on the clean graph keeps its majority under attack.
func (r regions) certify(p float64) bool { return r.worstCase(p) > 0.5 }

// worstCase returns ρ, the least chance of a vote under attack for a class with chance p on the clean
// graph. The worst classifier spends p on the regions that the attacked graph visits least.
func (r regions) worstCase(p float64) (rho float64) {
	for q, mass := range r.clean {
		if mass > 0 {
			spent := min(p, mass)
			rho, p = rho+r.attacked[q]*spent/mass, p-spent
		}
	}
	return rho
}
