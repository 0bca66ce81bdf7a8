// Package testkit holds what the tests of several packages share.
//
// It has small seeded graphs, the outputs of reference implementations (Golden), and comparisons. A test that
// needs what a machine may lack, such as XLA or a benchmark, skips through Missing, which fails in CI.
package testkit
