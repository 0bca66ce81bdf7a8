package experiment

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/gauntlet/gauntlet/attacks"
	"github.com/gauntlet/gauntlet/gnn"
	"github.com/gauntlet/gauntlet/internal/options"
)

// ParseModel reads a model as the command line takes it: a base and its defences joined by "+", with
// options after ":", as in "gin+noisy:beta=0.05". A defence alone wraps a GCN. An option that a
// defence lacks goes to what it wraps. The value "tune", values joined by "|", or the option
// "restarts" give a Tuned model.
//
// An option that holds a model or an attack takes it in brackets, as in "advtrain:attack=(pgd:loss=cw,steps=9)".
func ParseModel(text string) (gnn.Model, error) {
	model, err := parseModel(text)
	if err != nil {
		return nil, fmt.Errorf("model %q: %w", text, err)
	}
	return model, nil
}

func parseModel(text string) (gnn.Model, error) {
	var model gnn.Model = gnn.GCN{}
	var tuned []string
	var restarts int
	for i, part := range options.Parts(text) {
		name, settings, err := options.Split(part)
		if err != nil {
			return nil, err
		}
		zero, kind, err := lookUp(name, Base, Defence)
		switch {
		case err != nil:
			return nil, err
		case kind == Defence:
			model = options.WithBase(zero.(gnn.Model), model)
		case i > 0:
			return nil, fmt.Errorf("%s is a base, so it must come first", name)
		default:
			model = zero.(gnn.Model)
		}
		for _, option := range options.Of(zero) {
			if slices.ContainsFunc(tuned, func(inner string) bool { return strings.HasPrefix(inner+"=", option.Name+"=") }) {
				return nil, fmt.Errorf("option %s can be tuned only on the last part that has it", option.Name)
			}
		}
		for _, setting := range settings {
			switch {
			case setting.Name == "restarts":
				if restarts, err = strconv.Atoi(setting.Value); err != nil || restarts < 1 {
					return nil, fmt.Errorf("restarts must be a whole number from 1, not %q", setting.Value)
				}
			case setting.Value == "tune":
				tuned = append(tuned, setting.Name)
			case strings.Contains(setting.Value, "|"):
				tuned = append(tuned, setting.Name+"="+setting.Value)
			default:
				if model, err = set(model, setting); err != nil {
					return nil, err
				}
			}
		}
	}
	if tuned != nil || restarts > 0 {
		model = Tuned{Model: model, Options: tuned, Restarts: restarts}
	}
	_, err := trialsOf(model)
	return model, err
}

// ParseAttack reads an attack as the command line takes it: a name, with options after ":". Attacks
// joined by "+" combine. A defence after "+" belongs to the model before it, as in "pgd:surrogate=gin+noisy".
func ParseAttack(text string) (attacks.Attack, error) {
	var parts []string
	for i, part := range options.Parts(text) {
		name, _, _ := strings.Cut(strings.Split(part, ",")[0], ":")
		if _, _, err := lookUp(strings.ToLower(strings.TrimSpace(name)), Defence); err == nil && i > 0 {
			parts[len(parts)-1] += "+" + part // It belongs to a surrogate.
		} else {
			parts = append(parts, part)
		}
	}
	var all attacks.Combined
	for _, part := range parts {
		attack, err := parseAttack(part)
		if err != nil {
			return nil, fmt.Errorf("attack %q: %w", text, err)
		}
		all = append(all, attack)
	}
	if len(all) == 1 {
		return all[0], nil
	}
	return all, nil
}

func parseAttack(text string) (attacks.Attack, error) {
	name, settings, err := options.Split(text)
	if err != nil {
		return nil, err
	}
	attack, _, err := lookUp(name, Attack)
	if err != nil {
		return nil, err
	}
	for _, setting := range settings {
		if attack, err = set(attack, setting); err != nil {
			return nil, err
		}
	}
	return attack.(attacks.Attack), nil
}

// set reads one option. The type of its field says whether the value is a model, an attack or plain.
func set[T any](method T, setting options.Setting) (T, error) {
	var value any
	var err error
	switch text := options.Unnest(setting.Value); {
	case options.Holds[gnn.Model](method, setting.Name):
		value, err = ParseModel(text)
	case options.Holds[gnn.Adversary](method, setting.Name):
		var adversary attacks.Adversary
		adversary.Attack, err = ParseAttack(text)
		value = adversary
	default:
		return options.Set(method, setting.Name, setting.Value)
	}
	if err != nil {
		return method, err
	}
	return options.SetMethod(method, setting.Name, value)
}
