package fingerprint

import (
	"cmp"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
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
type cell struct {
	files        [][]byte
	declarations []*declaration
}

// CellSource returns the files of this program if it is a notebook's cell, and otherwise nil.
func CellSource() [][]byte { return cmp.Or(runningCell, &cell{}).files }

// A declaration is a top-level function, method, type, variable, block of constants or import.
type declaration struct {
	// names are those by which code reaches it. A method is reached through its type.
	names []string
	// method is a method's own name.
	method string
	// isVariable marks a var, and isLiteral one that starts as a number or string, which only assignment changes.
	isVariable, isLiteral bool
	importPath            string
	// mentions holds all its identifiers, and assigns those that it assigns to or takes the address of.
	mentions, assigns map[string]bool
	code              string
}

func parseCell(files ...[]byte) *cell {
	c := &cell{files: files}
	for _, content := range files {
		positions := token.NewFileSet()
		file, err := parser.ParseFile(positions, "", content, parser.SkipObjectResolution)
		if err != nil {
			return nil
		}
		add := func(node ast.Node, d declaration) {
			d.code = tokens(content[positions.Position(node.Pos()).Offset:positions.Position(node.End()).Offset])
			d.mentions, d.assigns = identifiers(node), assigned(node)
			c.declarations = append(c.declarations, &d)
		}
		for _, decl := range file.Decls {
			switch decl := decl.(type) {
			case *ast.FuncDecl:
				if decl.Recv == nil {
					add(decl, declaration{names: []string{decl.Name.Name}})
				} else {
					add(decl, declaration{names: []string{firstName(decl.Recv.List[0].Type)}, method: decl.Name.Name})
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
			d := declaration{isVariable: decl.Tok == token.VAR, isLiteral: spec.Type == nil}
			for _, value := range spec.Values {
				_, isBasic := value.(*ast.BasicLit)
				d.isLiteral = d.isLiteral && isBasic
			}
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

func firstName(expr ast.Expr) string {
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

func assigned(root ast.Node) map[string]bool {
	found := map[string]bool{}
	for node := range ast.Preorder(root) {
		var targets []ast.Expr
		switch node := node.(type) {
		case *ast.AssignStmt:
			targets = node.Lhs
		case *ast.IncDecStmt:
			targets = []ast.Expr{node.X}
		case *ast.RangeStmt:
			targets = []ast.Expr{node.Key, node.Value}
		case *ast.UnaryExpr:
			if node.Op == token.AND {
				targets = []ast.Expr{node.X}
			}
		}
		for _, target := range targets {
			if target != nil {
				found[firstName(target)] = true
			}
		}
	}
	return found
}
