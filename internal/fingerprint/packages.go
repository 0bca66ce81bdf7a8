package fingerprint

import (
	"go/parser"
	"go/scanner"
	"go/token"
	"io/fs"
	"maps"
	"path"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/gauntlet/gauntlet"
)

// Package identifies the code of an imported package and of all that it imports.
func Package(importPath string) string {
	if first, _, _ := strings.Cut(importPath, "/"); isStandard(first) {
		return runtime.Version()
	}
	if dir, own := strings.CutPrefix(importPath, gauntlet.Module+"/"); own && sourceOf(dir).code != "" {
		reached := map[string]bool{}
		follow(dir, reached)
		var codes []string
		for _, dir := range slices.Sorted(maps.Keys(reached)) {
			codes = append(codes, OwnSource(dir))
		}
		return hash(strings.Join(codes, " ") + toolchain())
	}
	for _, module := range dependencies() {
		if strings.HasPrefix(importPath+"/", module.Path+"/") && module.Sum != "" && module.Replace == nil {
			return module.Path + module.Sum
		}
	}
	return executable()
}

// isStandard recognises the standard packages that methods use. A dotless path may also be a user's
// own module, so the rest fall back to the executable.
func isStandard(top string) bool {
	return slices.Contains(strings.Fields("bytes cmp container context crypto encoding errors flag fmt hash iter log maps math "+
		"reflect regexp slices sort strconv strings sync time unicode"), top)
}

// OwnSource identifies the files of one of Gauntlet's folders, without its imports.
func OwnSource(dir string) string { return sourceOf(dir).code }

func follow(dir string, reached map[string]bool) {
	if !reached[dir] {
		reached[dir] = true
		for _, imported := range sourceOf(dir).imports {
			follow(imported, reached)
		}
	}
}

type source struct {
	code string
	// imports lists the folders of Gauntlet that this one imports.
	imports []string
}

var sources sync.Map

func sourceOf(dir string) source {
	if known, found := sources.Load(dir); found {
		return known.(source)
	}
	var s source
	var text strings.Builder
	entries, _ := fs.ReadDir(gauntlet.Source, dir) // A folder that is not embedded has no code.
	for _, entry := range entries {
		content, err := fs.ReadFile(gauntlet.Source, path.Join(dir, entry.Name()))
		if err != nil || strings.HasSuffix(entry.Name(), "_test.go") {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), "", content, parser.ImportsOnly)
		if err != nil { // Not Go, so data that the package embeds.
			text.Write(content)
			continue
		}
		text.WriteString(tokens(content))
		for _, spec := range file.Imports {
			importPath, _ := strconv.Unquote(spec.Path.Value)
			if imported, own := strings.CutPrefix(importPath, gauntlet.Module+"/"); own {
				s.imports = append(s.imports, imported)
			}
		}
	}
	if text.Len() > 0 {
		s.code = hash(text.String())
	}
	sources.Store(dir, s)
	return s
}

// tokens returns Go source without its comments and layout.
func tokens(code []byte) string {
	var s scanner.Scanner
	var text strings.Builder
	s.Init(token.NewFileSet().AddFile("", -1, len(code)), code, nil, 0)
	for _, kind, literal := s.Scan(); kind != token.EOF; _, kind, literal = s.Scan() {
		if !kind.IsLiteral() {
			literal = kind.String()
		}
		text.WriteString(literal)
		text.WriteByte(' ')
	}
	return text.String()
}

var buildInfo = sync.OnceValue(func() *debug.BuildInfo {
	if info, ok := debug.ReadBuildInfo(); ok {
		return info
	}
	return &debug.BuildInfo{}
})

func dependencies() []*debug.Module { return buildInfo().Deps }

// toolchain names what else decides the rounding: the compiler, its experiments, the processor family and GoMLX.
func toolchain() string {
	parts := []string{runtime.Version(), runtime.GOARCH}
	for _, setting := range buildInfo().Settings {
		if setting.Key == "GOEXPERIMENT" || setting.Key == "GOAMD64" {
			parts = append(parts, setting.Value)
		}
	}
	for _, module := range dependencies() {
		if strings.HasPrefix(module.Path, "github.com/gomlx/") {
			parts = append(parts, module.Path, module.Version)
			if module.Replace != nil || module.Sum == "" {
				parts = append(parts, executable())
			}
		}
	}
	return strings.Join(parts, " ")
}
