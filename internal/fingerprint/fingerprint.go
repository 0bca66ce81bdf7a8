// Package fingerprint hashes a method: its fields, and the code that can run when it does.
//
// Code is identified as narrowly as is safe. For Gauntlet's own types that is the source of the packages
// that they import. For a type declared in a notebook it is the declarations that the type reaches, so
// that restarting the kernel or editing another cell changes nothing. For any other it is the executable.
package fingerprint

import (
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"os"
	"reflect"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
)

// Of returns the hash, or "" if the method can depend on something that cannot be seen, such as a
// closure's variables or a file that a cell's code reads.
func Of(method any) string { return of(method, runningCell) }

func of(method any, notebook *cell) string {
	w := walker{packages: map[string]bool{}, seen: map[uintptr]bool{}}
	w.value(reflect.ValueOf(method))
	if w.opaque {
		return ""
	}
	if w.packages["main"] && notebook != nil {
		code, imports, ok := notebook.reach(w.mainNames)
		if !ok {
			return ""
		}
		w.text.WriteString(code)
		delete(w.packages, "main")
		for _, path := range imports {
			w.packages[path] = true
		}
	}
	for _, path := range slices.Sorted(maps.Keys(w.packages)) {
		code := Package(path)
		if code == "" {
			return ""
		}
		fmt.Fprintln(&w.text, path, code)
	}
	return hash(w.text.String())
}

func hash(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

// executable identifies the whole program, with the arguments that may have set its variables.
var executable = sync.OnceValue(func() string {
	path, err := os.Executable()
	if err != nil {
		return ""
	}
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	sum := sha256.New()
	if _, err := io.Copy(sum, file); err != nil {
		return ""
	}
	return fmt.Sprintf("%x %q", sum.Sum(nil), os.Args[1:])
})

// A walker writes out a value, and notes the packages of its types and functions.
type walker struct {
	text      strings.Builder
	packages  map[string]bool
	mainNames []string
	// seen holds the pointers being followed, to stop at a cycle.
	seen   map[uintptr]bool
	opaque bool
}

// qualified matches "path/to/package.Name", also among a generic type's arguments.
var qualified = regexp.MustCompile(`([\pL\d_./~%-]+)\.([\pL\d_]+)`)

func (w *walker) note(name string) {
	w.text.WriteString(name)
	for _, match := range qualified.FindAllStringSubmatch(name, -1) {
		w.packages[match[1]] = true
		if match[1] == "main" {
			w.mainNames = append(w.mainNames, match[2])
		}
	}
}

// closure matches the runtime's names for function literals and bound methods.
var closure = regexp.MustCompile(`\.func\d+|-fm$|\[\.\.\.\]|^reflect\.`)

func (w *walker) value(v reflect.Value) {
	if !v.IsValid() {
		w.text.WriteString("nil;")
		return
	}
	if t := v.Type(); t.PkgPath() != "" {
		w.note(t.PkgPath() + "." + t.Name())
	}
	fmt.Fprintf(&w.text, " %s{", v.Kind())
	defer w.text.WriteString("}")
	switch v.Kind() {
	case reflect.Pointer:
		if address := v.Pointer(); w.seen[address] {
			w.opaque = true
		} else {
			w.seen[address] = true
			w.value(v.Elem())
			delete(w.seen, address)
		}
	case reflect.Interface:
		w.value(v.Elem())
	case reflect.Struct:
		for i := range v.NumField() {
			if field := v.Type().Field(i); field.Tag.Get("fingerprint") != "-" {
				w.text.WriteString(field.Name)
				w.value(v.Field(i))
			}
		}
	case reflect.Slice, reflect.Array:
		for i := range v.Len() {
			w.value(v.Index(i))
		}
	case reflect.Map:
		w.unordered(v)
	case reflect.Func:
		if !v.IsNil() {
			name := runtime.FuncForPC(v.Pointer()).Name()
			w.opaque = w.opaque || closure.MatchString(name)
			w.note(name)
		}
	case reflect.Chan, reflect.UnsafePointer:
		w.opaque = true
	default:
		fmt.Fprintf(&w.text, "%#v", v)
	}
}

func (w *walker) unordered(m reflect.Value) {
	var entries []string
	for key, value := range m.Seq2() {
		entry := walker{packages: w.packages, seen: w.seen}
		entry.value(key)
		entry.value(value)
		entries = append(entries, entry.text.String())
		w.mainNames, w.opaque = append(w.mainNames, entry.mainNames...), w.opaque || entry.opaque
	}
	slices.Sort(entries)
	w.text.WriteString(strings.Join(entries, ""))
}
