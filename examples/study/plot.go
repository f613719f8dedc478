package main

import (
	"bytes"
	"fmt"
	"image/color"
	"math"
	"os"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"

	"github.com/otelmon/otelmon-go/examples/internal/study"
)

// styles has a line for each method, told apart by dashes as well as colour.
var styles = []draw.LineStyle{
	{Color: color.RGBA{0x00, 0x72, 0xb2, 0xff}, Width: 2.5},
	{Color: color.RGBA{0xe6, 0x9f, 0x00, 0xff}, Width: 1.5, Dashes: []vg.Length{6, 2}},
	{Color: color.RGBA{0x00, 0x9e, 0x73, 0xff}, Width: 1.5, Dashes: []vg.Length{6, 2, 1.5, 2}},
	{Color: color.RGBA{0xd5, 0x5e, 0x00, 0xff}, Width: 1.5},
}

// drawFairCoin draws how often each method has been wrong by each toss of a
// fair coin, beside what it pays in width.
func drawFairCoin(path string, options study.Options) error {
	font := font.Font{Typeface: "Liberation", Variant: "Sans"}
	plot.DefaultFont, plotter.DefaultFont = font, font
	coin := study.Scenarios()[0]
	wrong := newPanel("Runs in which the 95% interval has been wrong", "%g%%", 5, 20, 40, 60)
	width := newPanel("Width, as a multiple of the normal interval", "%g×", 1, 1.5, 2, 2.5)
	promise := plotter.NewFunction(func(float64) float64 { return 5 })
	promise.Color = color.Gray{0x60}
	wrong.Add(promise)
	for i, method := range methods {
		o, err := coin.Run(method, options)
		if err != nil {
			return err
		}
		shares, widths := &plotter.Line{LineStyle: styles[i]}, &plotter.Line{LineStyle: styles[i]}
		for j, n := range o.Looks {
			if n < 10 {
				continue
			}
			soFar, _ := slices.BinarySearch(o.FirstWrong, n+1)
			shares.XYs = append(shares.XYs, plotter.XY{X: float64(n), Y: 100 * float64(soFar) / float64(o.Runs)})
			widths.XYs = append(widths.XYs, plotter.XY{X: float64(n), Y: o.Widths[j] * math.Sqrt(float64(n)) / 1.96})
		}
		wrong.Add(shares)
		width.Add(widths)
		wrong.Legend.Add(method.String(), shares)
	}
	wrong.Y.Min, wrong.Y.Max, width.Y.Min, width.Y.Max = 0, max(wrong.Y.Max, 62), 0.75, 2.55
	wrong.Legend.Top, wrong.Legend.Left, wrong.Legend.XOffs, wrong.Legend.ThumbnailWidth = true, true, 8, 28
	return savePanels(path, wrong, width)
}

func newPanel(title, format string, ticks ...float64) *plot.Plot {
	p := plot.New()
	p.Title.Text, p.Title.Padding, p.X.Label.Text = title, 8, "tosses of a fair coin"
	p.X.Scale = plot.LogScale{}
	p.X.Tick.Marker = plot.ConstantTicks{
		{Value: 10, Label: "10"}, {Value: 100, Label: "100"}, {Value: 1e3, Label: "1,000"},
		{Value: 1e4, Label: "10,000"}, {Value: 1e5, Label: "100,000"},
	}
	var marks plot.ConstantTicks
	for _, y := range ticks {
		marks = append(marks, plot.Tick{Value: y, Label: fmt.Sprintf(format, y)})
	}
	p.Y.Tick.Marker = marks
	grid := plotter.NewGrid()
	grid.Horizontal.Color, grid.Vertical.Color = color.Gray{0xe4}, color.Gray{0xe4}
	p.Add(grid)
	return p
}

func savePanels(path string, panels ...*plot.Plot) error {
	image := vgimg.NewWith(vgimg.UseWH(10*vg.Inch, 3.8*vg.Inch), vgimg.UseDPI(144))
	tiles := draw.Tiles{Rows: 1, Cols: len(panels), PadX: 24, PadTop: 10, PadBottom: 8, PadLeft: 10, PadRight: 10}
	for i, canvas := range plot.Align([][]*plot.Plot{panels}, tiles, draw.New(image))[0] {
		panels[i].Draw(canvas)
	}
	var png bytes.Buffer
	if _, err := (vgimg.PngCanvas{Canvas: image}).WriteTo(&png); err != nil {
		return err
	}
	return os.WriteFile(path, png.Bytes(), 0o644)
}
