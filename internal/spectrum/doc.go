// Package spectrum finds the extreme eigenvalues of large symmetric matrices, without any n×n array.
//
// A matrix is given only as its product with a vector, so a sparse adjacency stays sparse. The low-rank
// defence takes its factors from Largest, and the bounds their spectral norms from Norm.
package spectrum
