package fingerprint

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// runningCell is the source of this program if GoNB is running it. It is read at once, because GoNB
// rewrites it whenever the user asks for a completion.
var runningCell = readRunningCell()

func readRunningCell() *cell {
	dir := os.Getenv("GONB_TMP_DIR")
	if dir == "" || filepath.Dir(os.Args[0]) != filepath.Clean(dir) {
		return nil
	}
	program, err := os.Stat(os.Args[0])
	paths, _ := filepath.Glob(filepath.Join(dir, "*.go"))
	if err != nil || len(paths) == 0 {
		return nil
	}
	var files [][]byte
	for _, path := range paths {
		content, readErr := os.ReadFile(path)
		info, statErr := os.Stat(path)
		if readErr != nil || statErr != nil || info.ModTime().After(program.ModTime()) {
			return nil
		}
		files = append(files, content)
	}
	return parseCell(files...)
}

// A cell is a notebook's program: every declaration made so far, and the current cell's main.
type cell struct{ declarations []*declaration }

// A declaration is a top-level function, method, type, variable, block of constants or import.
type declaration struct {
	// names are those by which code reaches it. A method is reached through its type.
	names []string
	// method is a method's own name.
	method     string
	isVariable bool
	importPath string
	mentions   map[string]bool
	code       string
}

func parseCell(files ...[]byte) *cell {
	c := &cell{}
	for _, content := range files {
		positions := token.NewFileSet()
		file, err := parser.ParseFile(positions, "", content, parser.SkipObjectResolution)
		if err != nil {
			return nil
		}
		add := func(node ast.Node, d declaration) {
			d.code = tokens(content[positions.Position(node.Pos()).Offset:positions.Position(node.End()).Offset])
			d.mentions = identifiers(node)
			c.declarations = append(c.declarations, &d)
		}
		for _, decl := range file.Decls {
			switch decl := decl.(type) {
			case *ast.FuncDecl:
				if decl.Recv == nil {
					add(decl, declaration{names: []string{decl.Name.Name}})
				} else {
					add(decl, declaration{names: []string{receiverType(decl.Recv.List[0].Type)}, method: decl.Name.Name})
				}
			case *ast.GenDecl:
				addSpecs(decl, add)
			}
		}
	}
	return c
}

func addSpecs(decl *ast.GenDecl, add func(ast.Node, declaration)) {
	for _, spec := range decl.Specs {
		switch spec := spec.(type) {
		case *ast.ImportSpec:
			path, _ := strconv.Unquote(spec.Path.Value)
			name := path[strings.LastIndex(strings.TrimRight(path, "/v0123456789"), "/")+1:]
			if name, _, _ = strings.Cut(name, "/"); spec.Name != nil {
				name = spec.Name.Name
			}
			add(spec.Path, declaration{names: []string{name}, importPath: path})
		case *ast.TypeSpec:
			add(spec, declaration{names: []string{spec.Name.Name}})
		case *ast.ValueSpec:
			d := declaration{isVariable: decl.Tok == token.VAR}
			for _, name := range spec.Names {
				d.names = append(d.names, name.Name)
			}
			if decl.Tok == token.CONST && (len(spec.Values) == 0 || identifiers(spec)["iota"]) {
				add(decl, d) // Its value depends on its place in the block.
			} else {
				add(spec, d)
			}
		}
	}
}

func receiverType(expr ast.Expr) string {
	for node := range ast.Preorder(expr) {
		if name, ok := node.(*ast.Ident); ok {
			return name.Name
		}
	}
	return ""
}

func identifiers(root ast.Node) map[string]bool {
	found := map[string]bool{}
	for node := range ast.Preorder(root) {
		if name, ok := node.(*ast.Ident); ok && name.Name != "_" {
			found[name.Name] = true
		}
	}
	return found
}

func (d *declaration) uses(other *declaration) bool {
	return slices.ContainsFunc(other.names, func(name string) bool { return d.mentions[name] })
}

// reach returns the code that the named declarations depend on, and the packages that it imports.
// Names are matched without regard to scope, which can only include too much. ok is false if that
// code can read from outside the program.
func (c *cell) reach(roots []string) (code string, imports []string, ok bool) {
	reached := map[*declaration]bool{}
	// writers may change a variable that the method reads, or call something that does.
	writers := map[*declaration]bool{}
	var visit func(d *declaration, writes bool)
	visit = func(d *declaration, writes bool) {
		if writes = writes || d.isVariable; reached[d] && (writers[d] || !writes) {
			return
		}
		reached[d], writers[d] = true, writes
		for _, other := range c.declarations {
			if d.uses(other) {
				visit(other, false)
			}
			if writes && (other.uses(d) || other.mentions[d.method]) {
				visit(other, true)
			}
		}
	}
	for _, root := range roots {
		if !slices.ContainsFunc(c.declarations, func(d *declaration) bool { return slices.Contains(d.names, root) }) {
			root = "main" // The type is declared inside a function.
		}
		visit(&declaration{mentions: map[string]bool{root: true}}, false)
	}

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
