package gnn

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/google/renameio/v2/maybe"

	"github.com/gauntlet/gauntlet/graphs"
	"github.com/gauntlet/gauntlet/internal/npz"
	"github.com/gauntlet/gauntlet/internal/options"
)

const (
	checkpointFormat = 1
	checkpointFile   = "model.npz"
	checkpointIndex  = "checkpoint.json"
)

// A Checkpoint is a trained model as it is stored: one .npz archive, which NumPy opens too.
type Checkpoint struct {
	// Model names the model with all its options, as the command line takes it.
	Model      string   `json:"model"`
	ClassNames []string `json:"class_names"`
	// FeatureNames is set if the data named its columns. Pass it to Dataset.WithFeatures before predicting on other data.
	FeatureNames []string `json:"feature_names,omitempty"`
	Seed         int      `json:"seed"`
	Selected     int      `json:"selected_epoch"`
	History      []Epoch  `json:"history"`
	Weights      Weights  `json:"-"`
}

type checkpointHeader struct {
	Format int `json:"format"`
	Checkpoint
	WeightNames []string `json:"weights"`
}

// Checkpoint returns the training in the form that is stored. It takes the names of classes and
// features from the data that the model learnt from.
func (t *Trained) Checkpoint(data *graphs.Dataset) Checkpoint {
	return Checkpoint{options.DescribeFully(t.Model), data.ClassNames, data.FeatureNames, t.Seed, t.Selected, t.History, t.Weights}
}

// Restore joins the weights to the model that they were trained with. Code cannot be stored, so pass
// that model; experiment.ParseModel(c.Model) gives it if it is built in.
func (c Checkpoint) Restore(model Model) (*Trained, error) {
	if !options.Matches(model, c.Model) {
		return nil, fmt.Errorf("the checkpoint holds %s, not %s", c.Model, options.DescribeFully(model))
	}
	return &Trained{Model: model, Weights: c.Weights, Classes: len(c.ClassNames), Seed: c.Seed, History: c.History, Selected: c.Selected}, nil
}

// Save writes the checkpoint into a folder, replacing an earlier one only once it is complete.
func (c Checkpoint) Save(dir string) error {
	content, err := c.MarshalBinary()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	return maybe.WriteFile(filepath.Join(dir, checkpointFile), content, 0o644)
}

// LoadCheckpoint reads what Save wrote.
func LoadCheckpoint(dir string) (c Checkpoint, err error) {
	path := filepath.Join(dir, checkpointFile)
	content, err := os.ReadFile(path)
	if err == nil {
		err = c.UnmarshalBinary(content)
	}
	if err != nil {
		return c, fmt.Errorf("%s holds no readable checkpoint: %w", dir, err)
	}
	return c, nil
}

// MarshalBinary implements encoding.BinaryMarshaler.
func (c Checkpoint) MarshalBinary() ([]byte, error) {
	index, err := json.Marshal(checkpointHeader{checkpointFormat, c, slices.Sorted(maps.Keys(c.Weights))})
	if err != nil {
		return nil, err
	}
	members := map[string][]byte{checkpointIndex: index}
	for name, t := range c.Weights {
		members[name+".npy"] = npz.Array(t.Values, t.Rows, t.Cols)
	}
	return npz.Encode(members)
}

// UnmarshalBinary implements encoding.BinaryUnmarshaler.
func (c *Checkpoint) UnmarshalBinary(content []byte) error {
	archive, err := npz.Open(content)
	if err != nil {
		return err
	}
	var header checkpointHeader
	index, err := archive.Bytes(checkpointIndex)
	if err == nil {
		err = json.Unmarshal(index, &header)
	}
	switch {
	case err != nil:
		return fmt.Errorf("%s: %w", checkpointIndex, err)
	case header.Format != checkpointFormat:
		return fmt.Errorf("it has format %d, and this version of Gauntlet reads format %d", header.Format, checkpointFormat)
	case len(header.ClassNames) == 0:
		return errors.New("it names no classes")
	}
	header.Weights = Weights{}
	for _, name := range header.WeightNames {
		values, shape, err := npz.Numbers[float32](archive, name)
		if err != nil {
			return err
		}
		if len(shape) != 2 {
			return fmt.Errorf("weights %q have the shape %v, not that of a matrix", name, shape)
		}
		header.Weights[name] = Tensor{shape[0], shape[1], values}
	}
	*c = header.Checkpoint
	return nil
}
