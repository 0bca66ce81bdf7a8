package loaders

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// An idIndex finds a node's row by its id.
type idIndex map[string]int

func indexOf(ids []string) idIndex {
	index := make(idIndex, len(ids))
	for row, id := range ids {
		index[id] = row
	}
	return index
}

// row also knows an id as pandas writes a whole number, and as our CSV files write text that looks like a formula.
func (x idIndex) row(id string) (row int, known bool) {
	if row, known = x[id]; !known {
		row, known = x[withoutFraction(strings.TrimPrefix(id, "'"))]
	}
	return row, known
}

// asFloat matches a whole number as pandas and NumPy write it. It leaves out 1.000, which may mean a thousand.
var asFloat = regexp.MustCompile(`^\d+(\.0|\.\d+[eE]\+\d+)$`)

// withoutFraction turns 7.0 and 7.00e+00 into 7, and leaves other text alone.
func withoutFraction(text string) string {
	if !strings.Contains(text, ".") || !asFloat.MatchString(text) {
		return text
	}
	number, _ := strconv.ParseFloat(text, 64)
	return strconv.FormatFloat(number, 'f', -1, 64)
}

func isDigits(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }

// plainForm is the same for spellings that no one means to differ: other Unicode forms, and 7.0 for 7.
func plainForm(name string) string { return withoutFraction(norm.NFKC.String(name)) }

// likeness is also the same for names that a spreadsheet or a typist confuses: by letter case, leading
// zeros or a full stop.
func likeness(name string) string {
	if name = strings.TrimSuffix(plainForm(name), "."); isDigits(name) {
		return cmp.Or(strings.TrimLeft(name, "0"), "0")
	}
	return strings.ToLower(name)
}

// compareNames puts whole numbers first, by value, and then other text.
func compareNames(a, b string) int {
	switch aNumber, bNumber := isDigits(a), isDigits(b); {
	case aNumber && bNumber:
		x, y := strings.TrimLeft(a, "0"), strings.TrimLeft(b, "0")
		return cmp.Or(cmp.Compare(len(x), len(y)), cmp.Compare(x, y), cmp.Compare(a, b))
	case aNumber:
		return -1
	case bNumber:
		return 1
	}
	return cmp.Compare(a, b)
}

// isTotal recognises the row of sums that ends many spreadsheets.
var isTotal = regexp.MustCompile(`(?i)^((grand )?totals?|sum):?$`).MatchString

// isMissing recognises what R, pandas, spreadsheets and people write for no value.
var isMissing = regexp.MustCompile(`(?i)^(n/?a|#n/a|<na>|nan|null|none|inf|\?|-|#[a-z/0]+[!?])$`).MatchString
