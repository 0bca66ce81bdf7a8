// Package sparse multiplies a sparse matrix by a dense GoMLX node, with gradients of every order.
//
// A Pattern holds the positions, which are fixed when the computation is built. The weights on them are a
// node, so an attack can differentiate through them. Time and memory follow the entries, never n×n.
package sparse
