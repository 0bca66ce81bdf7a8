package fingerprint

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
)

func (d *declaration) uses(other *declaration) bool { return other.isAmong(d.mentions) }

func (d *declaration) isAmong(names map[string]bool) bool {
	return slices.ContainsFunc(d.names, func(name string) bool { return names[name] })
}

// spread adds to a set every declaration that follows from one in it.
func (c *cell) spread(set map[*declaration]bool, follows func(from, to *declaration) bool) {
	for queue := slices.Collect(maps.Keys(set)); len(queue) > 0; queue = queue[1:] {
		for _, to := range c.declarations {
			if !set[to] && follows(queue[0], to) {
				set[to], queue = true, append(queue, to)
			}
		}
	}
}

// dependencies returns what the roots use, and all that may change a variable among that.
// Names are matched without regard to scope, which can only include too much.
func (c *cell) dependencies(roots []string) map[*declaration]bool {
	start := &declaration{mentions: map[string]bool{}}
	for _, root := range roots {
		if !slices.ContainsFunc(c.declarations, func(d *declaration) bool { return slices.Contains(d.names, root) }) {
			root = "main" // The type is declared inside a function.
		}
		start.mentions[root] = true
	}
	reached := map[*declaration]bool{start: true}
	for size := 0; size < len(reached); {
		c.spread(reached, (*declaration).uses)
		size = len(reached)
		writers := maps.Clone(reached)
		maps.DeleteFunc(writers, func(d *declaration, _ bool) bool { return !d.isVariable })
		c.spread(writers, func(from, to *declaration) bool {
			switch {
			case from.isVariable: // Anything but a literal can be changed through a copy of it.
				return from.isAmong(to.assigns) || !from.isLiteral && !reached[to] && to.uses(from)
			case from.method != "":
				return to.mentions[from.method]
			}
			return to.uses(from)
		})
		maps.Copy(reached, writers)
	}
	return reached
}

// reach returns the code that the named declarations depend on, and the packages that it imports.
// ok is false if that code can read from outside the program.
func (c *cell) reach(roots []string) (code string, imports []string, ok bool) {
	reached := c.dependencies(roots)
	var parts []string
	for _, d := range c.declarations {
		// An import that nothing seems to use is a dot or blank one, or its package has another name than its folder.
		hidden := d.importPath != "" && !slices.ContainsFunc(c.declarations, func(user *declaration) bool { return user.uses(d) })
		if !reached[d] && !hidden {
			continue
		}
		parts = append(parts, fmt.Sprintln(d.names, d.code))
		switch top, _, _ := strings.Cut(d.importPath, "/"); top {
		case "":
		case "os", "io", "net", "time", "embed", "syscall", "C":
			return "", nil, false
		case "flag":
			parts = append(parts, fmt.Sprintf("%q", os.Args[1:]))
		default:
			imports = append(imports, d.importPath)
		}
	}
	slices.Sort(parts)
	return strings.Join(parts, ""), imports, true
}
