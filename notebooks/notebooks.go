// Package notebooks carries the walkthroughs, so that `gauntlet lab` can unpack them without a checkout.
// They are apart from the library's source, which saving a notebook must not force cells to recompile.
package notebooks

import "embed"

// Files holds the notebooks with their outputs.
//
//go:embed *.ipynb */*.ipynb
var Files embed.FS
