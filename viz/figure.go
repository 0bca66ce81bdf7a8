package viz

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"image/color"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/google/renameio/v2/maybe"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	// The formats that Save writes register themselves.
	_ "gonum.org/v1/plot/vg/vgimg"
	_ "gonum.org/v1/plot/vg/vgpdf"
	_ "gonum.org/v1/plot/vg/vgsvg"
)

// A Figure is one or more gonum plots side by side, with one legend beside them.
type Figure struct {
	Title  string
	Panels []*plot.Plot
	// Columns is how many panels stand in a row, 2 by default.
	Columns int
	legend  []legendEntry
	// err is the first thing that went wrong in making it. PNG and Save return it.
	err error
}

type legendEntry struct {
	label      string
	thumbnails []plot.Thumbnailer
}

// palette is Okabe and Ito's, which stays distinct under colour blindness, with grey for its faint yellow.
var palette = []color.NRGBA{
	{0x00, 0x72, 0xb2, 0xff}, {0xe6, 0x9f, 0x00, 0xff}, {0x00, 0x9e, 0x73, 0xff}, {0xd5, 0x5e, 0x00, 0xff},
	{0xcc, 0x79, 0xa7, 0xff}, {0x56, 0xb4, 0xe9, 0xff}, {0x00, 0x00, 0x00, 0xff}, {0x88, 0x88, 0x88, 0xff},
}

func colour(series int) color.NRGBA { return palette[series%len(palette)] }

// roundTicks labels about six multiples of 1, 2 or 5 times a power of ten.
var roundTicks = plot.TickerFunc(func(low, high float64) (ticks []plot.Tick) {
	step := math.Pow(10, math.Floor(math.Log10((high-low)/7)))
	for _, factor := range []float64{2, 2.5, 2} {
		if (high-low)/step > 7 {
			step *= factor
		}
	}
	for k := math.Ceil(low / step); k*step <= high; k++ {
		ticks = append(ticks, plot.Tick{Value: k * step, Label: strconv.FormatFloat(k*step+0, 'g', 7, 64)})
	}
	return ticks
})

// addPanel starts a plot in the house style.
func (f *Figure) addPanel(title, xLabel, yLabel string) *plot.Plot {
	p := plot.New()
	p.Title.Text, p.X.Label.Text, p.Y.Label.Text = title, xLabel, yLabel
	p.Title.Padding, p.X.Label.Padding, p.Y.Label.Padding = vg.Points(8), vg.Points(4), vg.Points(4)
	for _, style := range []*draw.TextStyle{&p.Title.TextStyle, &p.X.Label.TextStyle, &p.Y.Label.TextStyle, &p.X.Tick.Label, &p.Y.Tick.Label} {
		style.Font.Variant = "Sans"
	}
	f.Panels = append(f.Panels, p)
	return p
}

// explain adds a series to the legend, once.
func (f *Figure) explain(label string, thumbnails ...plot.Thumbnailer) {
	for _, entry := range f.legend {
		if entry.label == label {
			return
		}
	}
	f.legend = append(f.legend, legendEntry{label, thumbnails})
}

// With returns the figure with another's panels and legend added.
func (f Figure) With(other Figure) Figure {
	f.Panels, f.legend, f.err = slices.Concat(f.Panels, other.Panels), slices.Clone(f.legend), cmp.Or(f.err, other.err)
	for _, entry := range other.legend {
		f.explain(entry.label, entry.thumbnails...)
	}
	return f
}

// PNG renders the figure.
func (f Figure) PNG() ([]byte, error) { return f.render("png") }

// Save writes the figure in the format that the file's name ends in: .png, .svg or .pdf.
func (f Figure) Save(path string) error {
	content, err := f.render(strings.ToLower(strings.TrimPrefix(filepath.Ext(path), ".")))
	if err != nil {
		return fmt.Errorf("saving %s: %w", path, err)
	}
	return maybe.WriteFile(path, content, 0o644)
}

func (f Figure) render(format string) ([]byte, error) {
	if f.err != nil {
		return nil, f.err
	}
	if len(f.Panels) == 0 {
		return nil, errors.New("the figure has nothing to show")
	}
	legend := plot.NewLegend()
	legend.Top, legend.Left, legend.YOffs, legend.Padding = true, true, -vg.Points(32), vg.Points(4)
	legend.TextStyle.Font.Variant, legend.TextStyle.Font.Size, legend.ThumbnailWidth = "Sans", vg.Points(11), vg.Points(26)
	var legendWidth vg.Length
	for _, entry := range f.legend {
		legend.Add(entry.label, entry.thumbnails...)
		legendWidth = max(legendWidth, legend.TextStyle.Width(entry.label)+vg.Points(44))
	}

	cols, panelWidth := 1, 5.8*vg.Inch
	if len(f.Panels) > 1 {
		cols = cmp.Or(f.Columns, 2)
		panelWidth = min(4.4*vg.Inch, 11*vg.Inch/vg.Length(cols))
	}
	rows, margin := (len(f.Panels)+cols-1)/cols, vg.Points(10)
	width := vg.Length(cols) * panelWidth
	canvas, err := draw.NewFormattedCanvas(width+legendWidth, vg.Length(rows)*max(panelWidth*0.7, 3*vg.Inch), format)
	if err != nil {
		return nil, err
	}
	whole := draw.New(canvas)
	tiles := draw.Tiles{Rows: rows, Cols: cols, PadX: 2 * margin, PadY: 2 * margin, PadTop: margin, PadBottom: margin, PadLeft: margin, PadRight: margin}
	for i, panel := range f.Panels {
		panel.Draw(tiles.At(draw.Crop(whole, 0, -legendWidth, 0, 0), i%cols, i/cols))
	}
	legend.Draw(draw.Crop(whole, width, 0, 0, 0))
	var content bytes.Buffer
	_, err = canvas.WriteTo(&content)
	return content.Bytes(), err
}
