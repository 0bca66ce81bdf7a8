package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/gauntlet/gauntlet/experiment"
	"github.com/gauntlet/gauntlet/internal/options"
	"github.com/gauntlet/gauntlet/loaders"
	"github.com/gauntlet/gauntlet/viz"
)

func (a *app) certifyCommand() *cobra.Command {
	var c experiment.Certification
	var curves, heatMap string
	var cmd *cobra.Command
	cmd = a.dataCommand("certify DATA --model M", "Certify a model's accuracy by radius, through randomised smoothing",
		"  gauntlet certify cora --model gcn --model gcn+noisy\n  gauntlet certify cora --on features --samples 1000",
		func(ctx context.Context, source loaders.Source) (err error) {
			c.Backend, c.NoCache = a.backend, a.noCache
			if c.Models, err = parseAll(c.Labels, experiment.ParseModel); err != nil {
				return usageError{err}
			}
			for _, option := range options.Of(c.Certifier) {
				if flag := cmd.Flag(option.Name); flag.Changed {
					if c.Certifier, err = options.Set(c.Certifier, option.Name, flag.Value.String()); err != nil {
						return usageError{err}
					}
				}
			}
			if _, _, err := c.Chances(); err != nil {
				return usageError{err}
			}
			if c.Data, err = a.preload(ctx, source); err != nil {
				return err
			}
			certificates, err := c.Run(ctx)
			if err != nil {
				return err
			}
			return errors.Join(a.printCertificates(certificates), save(viz.RadiusCurves, certificates, curves), save(viz.RadiusMap, certificates, heatMap))
		})
	addModelFlag(cmd, &c.Labels)
	flags := cmd.Flags()
	for _, option := range options.Of(c.Certifier) {
		flags.String(option.Name, option.Default, option.Help)
	}
	flags.IntVar(&c.Seed, "seed", 0, "the seed of the training and of the samples")
	flags.BoolVar(&c.CleanTraining, "clean-training", false, "train without the noise")
	flags.StringVar(&curves, "plot", "", "draw the curves into this .png, .svg or .pdf file")
	flags.StringVar(&heatMap, "heat-map", "", "draw accuracy over additions and deletions into this file")
	return cmd
}

func save(draw func(*experiment.Certificates) viz.Figure, c *experiment.Certificates, path string) error {
	if path == "" {
		return nil
	}
	return draw(c).Save(path)
}

func (a *app) printCertificates(c *experiment.Certificates) error {
	var results []map[string]any
	for _, model := range c.Models {
		results = append(results, map[string]any{"model": model.Model, "abstained": c.Abstained(model), "certified_accuracy": c.Radii(model)})
	}
	return a.print(map[string]any{
		"data": c.Data, "split": c.Split, "backend": c.Backend, "on": c.Certifier.On, "add": c.Models[0].Add, "delete": c.Models[0].Delete,
		"samples": c.Certifier.Samples, "alpha": c.Certifier.Alpha, "results": results,
	}, viz.Radii(c))
}
